"""The history as a kind of cause. A cause is one item, with all of its events."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import numpy as np

from whyrec.causes._evidence import Evidence, Verdict
from whyrec.causes._influences import CauseInfluence, Influences
from whyrec.causes._kind import Kind
from whyrec.causes._setup import Setup
from whyrec.causes.history._bounds import is_at_bound
from whyrec.causes.history._held_back import held_back
from whyrec.causes.history._limits import history_too_long
from whyrec.causes.history._sufficient import SufficientCheck, without_history
from whyrec.core import (
    Cause,
    Edit,
    Edits,
    Explanation,
    Influence,
    Proposal,
    generator,
    history_addition,
    history_ids,
    history_removal,
    id_text,
)
from whyrec.data import Items
from whyrec.ranking import Model, Outcome, Pair, Request, User, ask
from whyrec.wording import (
    Deeds,
    history_asides,
    history_changes,
    history_reason,
    those,
    what_they_did,
)

_RANDOM_HISTORIES = 3


class HistoryKind(Kind):
    name, subject, edit_kinds = "history", "their history", ("history",)
    # To bring an item in, one purchase more reads better than as many fewer.
    method = ("history", {"prefer": "additions"})
    # Its search leaves each item out anyway.
    is_probed_first = False

    @cached_property
    def is_open(self) -> bool:
        constraints = self.setup.constraints
        return self.model.declares.reads_history and constraints.allows("history", "history")

    @cached_property
    def item_ids(self) -> list[str]:
        return [self.model.items.ids[item] for item in self.pair.user.items.tolist()]

    @cached_property
    def _unlocked(self) -> list[Edit]:
        locked = set(self.setup.constraints.locked_items)
        free = self.item_ids if self.is_open else []
        return [history_removal(item_id) for item_id in free if item_id not in locked]

    @property
    def removals(self) -> list[Edit]:
        """Oldest first. There are none for a history of one item, which has no smaller part."""
        return self._unlocked if len(self.item_ids) > 1 else []

    @property
    def whole(self) -> Edits:
        """The removal of every item, or nothing if any is locked."""
        return tuple(self._unlocked) if len(self._unlocked) == len(self.item_ids) else ()

    @property
    def causes(self) -> list[Cause]:
        return list(map(self._cause, self.removals))

    def _cause(self, removal: Edit) -> Cause:
        return Cause(self.names((removal,))[0], (removal,))

    def positions(self, edits: Iterable[Edit]) -> list[int]:
        items = self.model.items
        return [items.positions.get(one) or items.position(one) for one in history_ids(edits)]

    def apply(self, request: Request, edits: Edits) -> Request:
        removed = self.positions(edit for edit in edits if edit.before)
        added = self.positions(edit for edit in edits if not edit.before)
        return request._replace(user=request.asker.without(removed).adding(added))

    def names(self, edits: Edits) -> tuple[str, ...]:
        return tuple(map(self.model.items.cause, self.positions(edits)))

    @cached_property
    def _never_added(self) -> set[int]:
        """Adding a rival from the top K could free its place, and say nothing about the item."""
        pair = self.pair
        leaders = pair.ranking.leaders[: pair.goal.top_k]
        return {pair.item, *pair.user.owned, *pair.user.items, *leaders}

    def may_add(self, item: int) -> bool:
        return self.is_open and item not in self._never_added

    def is_whole(self, edits: Edits) -> bool:
        return 0 < len(edits) == len(self.whole) and set(edits) == set(self.whole)

    def violation(self, edits: Edits) -> str | None:
        if self.may_empty and self.is_whole(edits):
            return None
        removals, positions = set(self.removals), self.model.items.positions
        for edit in edits:
            added = positions.get(edit.after or "")
            is_addition = added is not None and edit == history_addition(edit.after or "")
            if edit not in removals and not (is_addition and self.may_add(added or 0)):
                return f"{edit!r} is not allowed on this history"
        if len(set(history_ids(edits))) < len(edits):
            return "two edits change the same thing"
        if sum(edit.before is not None for edit in edits) == len(self.item_ids) > 0:
            return "the edits empty the history"
        return None

    @classmethod
    def why_unfit(cls, model: Model, scope: str) -> str | None:
        is_read = model.declares.reads_history
        return None if is_read else f"edits the history, but {model.why_no_history}."

    def too_large(self) -> str | None:
        return history_too_long(self.pair)

    def obstacle(self) -> str | None:
        if not self.is_open:
            return "the constraints lock the history. Unlock it in locked_fields or kinds"
        if self.removals or self.pair.goal.kind == "enter" or (self.whole and self.may_empty):
            return self.too_large()
        if not self.item_ids:
            return "the history is empty, so the item is there for everyone who has none"
        if self.whole:
            return "the history has one item, and so no part to remove"
        return "the constraints lock every item of the history. Unlock some in locked_items"

    def diagnose(self, evidence: Evidence) -> str | None:
        is_lone = len(self.item_ids) == 1 and self.pair.goal.kind == "leave"
        if is_lone and without_history(self.model, self.pair) is None:
            return "the history has one item, and the recommender cannot score an empty one"
        if not evidence.shows_no_effect(self.pair):
            return None
        return (
            "no change to the history moves the item. If the recommender looks the user up by id,"
            " make it read query.history; if it reads the listing, use method='minimal'"
        )

    def works(self, edits: Edits, outcome: Outcome, drift: float) -> bool:
        """With no history left, an item that ties with all others has lost its place too."""
        if super().works(edits, outcome, drift):
            return True
        pair = self.pair
        stands_out = pair.goal.kind == "leave" and pair.tied_with < pair.ranking.count - 1
        return self.is_whole(edits) and stands_out and outcome.all_tie

    def _sufficient(self, proposal: Proposal, evidence: Evidence) -> SufficientCheck:
        wanted = set(map(id_text, proposal.sufficient))
        is_asked = wanted and self.is_open and self.pair.goal.kind == "leave"
        kept = [one for one in self.item_ids if one in wanted] if is_asked else []
        return SufficientCheck(self.model, self.pair, kept, evidence.left_out)

    def checks(self, proposal: Proposal, evidence: Evidence) -> list[Request]:
        return self._sufficient(proposal, evidence).requests()

    def findings(self, verdict: Verdict) -> dict[str, Any]:
        edits, outcome, evidence = verdict.edits, verdict.outcome, verdict.evidence
        causes = history_ids(edits) if verdict.verified else []
        sufficient = self._sufficient(verdict.proposal, evidence)
        found: dict[str, Any] = {
            "sufficient": sufficient.confirmed(verdict.checks, causes, verdict.drift),
            "influences": self._left_out_alone(evidence),
        }
        only_removes = 0 < len(edits) == len(causes) and all(edit.before for edit in edits)
        if outcome and only_removes and self.pair.goal.kind == "leave":
            found |= {"whole_history": self.is_whole(edits), "all_tie": outcome.all_tie}
        # Ranks alone cannot tell a fall from a rival's rise.
        if "all_tie" in found and outcome and not self.model.stages:
            ids = self.model.items.ids
            holders, rivals = held_back(
                self.model, outcome, self.positions(edits), evidence.left_out
            )
            found["holding_back"] = tuple(ids[item] for item in holders)
            found["held_back"] = tuple(ids[item] for item in rivals)
        return found

    def _left_out_alone(self, evidence: Evidence) -> tuple[Influence, ...]:
        if (left_out := evidence.left_out) is None:
            return ()
        pair = self.pair
        scores = left_out.table[:, pair.rank - 1]
        ranks = map(pair.shown, left_out.ranks(pair).tolist(), scores.tolist())
        shown = np.asarray(self.model.to_probability(scores), np.float64)
        rows = sorted(
            zip(self.removals, ranks, shown.tolist(), strict=True),
            key=lambda row: evidence.gaps[frozenset(row[:1])],
        )
        return tuple(Influence(edit.before or "", rank, score) for edit, rank, score in rows)

    def proof(self, verdict: Verdict) -> str | None:
        edits, most = verdict.edits, self.setup.constraints.most_causes

        def all_fail(pool: Sequence[Edit], sizes: Iterable[int]) -> bool:
            return verdict.all_fail(list(zip(pool)), sizes, lambda some: len(some) <= most)

        no_fewer_removals = all_fail(self.removals, range(1, len(edits)))
        # An addition to the history is allowed too, but only a why-not looks for one.
        only_removes = self.pair.goal.kind == "leave" and all(edit.before for edit in edits)
        if len(edits) == 1 or (only_removes and (no_fewer_removals or self._is_at_bound(verdict))):
            return "smallest"
        if not all_fail(edits, [len(edits) - 1]):
            return None
        return "fewest_removals" if self.removals and no_fewer_removals else "irreducible"

    def _is_at_bound(self, verdict: Verdict) -> bool:
        left_out, outcome = verdict.evidence.left_out, verdict.outcome
        if left_out is None or outcome is None or not self.model.declares.additive:
            return False
        return is_at_bound(left_out.table, list(map(self.removals.index, verdict.edits)), outcome)

    def untested(self) -> str | None:
        if self.model.declares.reads_history:
            return None
        return f"The history plays no part that can be tested: {self.model.why_no_history}."

    def is_read(self) -> bool:
        users = with_random_histories(self.setup, self.pair, [self.pair.user])
        return any(one.has_moved for one in ask(self.model, (Request(self.pair, u) for u in users)))

    def unread(self) -> str:
        what = "list as it is" if self.model.stages else "scores as they are"
        return f"Their history plays no part: changing it leaves the {what}."

    def influences(self, result: Explanation) -> list[CauseInfluence]:
        """The search has left most items out already. A locked or lone one is tried here."""
        items, measures = self.model.items, Influences(self.model, self.pair)
        known = {one.item_id: one for one in result.influences}
        found = [
            measures.known(items.cause(items.positions[i]), one.rank_without, one.score_without)
            for i, one in known.items()
        ]
        rest = [self._cause(history_removal(one)) for one in self.item_ids if one not in known]
        is_lone = len(self.item_ids) == 1
        # Each try runs all the stages, so a long history is not gone through.
        if without_history(self.model, self.pair) is None if is_lone else self.model.stages:
            return found
        return found + self.measure(rest)

    def no_reason(self, result: Explanation) -> str:
        is_lone = result.recommended and len(self.item_ids) == 1
        return super().no_reason(replace(result, calls=0) if is_lone else result)

    @classmethod
    def reason(cls, result: Explanation, items: Items, user: User | None) -> str:
        return history_reason(result, items.title_of, _deeds_of(user))

    @classmethod
    def asides(cls, result: Explanation, items: Items, user: User | None) -> list[str]:
        return history_asides(result, items.title_of, _deeds_of(user))

    @classmethod
    def clauses(cls, edits: Edits, items: Items, user: User | None) -> tuple[str, str]:
        deeds = {item_id: _deeds_of(user)(item_id) for item_id in history_ids(edits)}
        return f"they {what_they_did(deeds, items.title_of)}", f"without {those(len(edits))}"

    @classmethod
    def changes(cls, edits: Edits, result: Explanation, items: Items) -> str:
        return history_changes(edits, items.title_of)

    @classmethod
    def what_if(cls, edits: Edits, result: Explanation) -> dict[str, Any]:
        return {
            "remove": [edit.before for edit in edits if edit.before],
            "add": [edit.after for edit in edits if edit.after],
        }


def with_random_histories(setup: Setup, pair: Pair, users: Sequence[User]) -> list[User]:
    """The `users` in turn, each with a seeded history about as long as the pair's own."""
    draw = generator("probes", setup.seed)
    pool = np.delete(np.arange(len(setup.items.ids)), pair.item)
    length = min(max(len(pair.user.items), 1), max(1, len(pool) // 4))
    asking = islice(cycle(users), _RANDOM_HISTORIES)
    return [user.only([]).adding(draw.choice(pool, length, replace=False)) for user in asking]


def _deeds_of(user: User | None) -> Callable[[str], Deeds]:
    return user.past.deeds if user else lambda item_id: Deeds()
