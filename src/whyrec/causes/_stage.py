"""A stage as a kind of cause. It is skipped or, if it drops the item, made to let it through."""

from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from whyrec import causes as lazily
from whyrec import ranking
from whyrec.causes._evidence import Evidence, Verdict
from whyrec.causes._kind import Kind
from whyrec.core import Cause, Edit, Edits, Explanation, Proposal, edits_of
from whyrec.data import Items
from whyrec.ranking import Bypass, Model, Outcome, Request, User
from whyrec.wording import LET_THROUGH, SKIPPED, after_the_ranker, place, stage_names, stages_reason


class StageKind(Kind):
    name, subject, edit_kinds = "stages", "the stages", ("stage",)
    method = ("stages", {})
    names_influences = False

    @classmethod
    def label(cls) -> str:
        return "stage"

    @property
    def _model(self) -> "ranking.StagedModel":
        return cast("ranking.StagedModel", self.model)

    @cached_property
    def _ranks(self) -> list[int | None]:
        """The item's rank after each stage."""
        return [step.rank(self.pair.item) for step in self._model.trace(self.pair.user.query)]

    @cached_property
    def _dropped_at(self) -> int | None:
        return self._model.dropped_at(self.pair.user, self.pair.item)

    @cached_property
    def _blockers(self) -> list[str]:
        """The stages that each remove it. A later one that only cuts off a low rank is not one."""
        model, names, item = self._model, self._model.stages.names, self.pair.item
        found: list[str] = []
        at, steps = self._dropped_at, model.trace(self.pair.user.query)
        while at is not None and at != model.ranker:
            given = steps[at - 1] if at else model.runner.start
            is_low = at > model.sorter and (given.rank(item) or 0) > self.pair.goal.top_k
            if (
                found
                and is_low
                and model.runner.alone(names[at], self.pair.user.query, given, item)
            ):
                break
            found.append(names[at])
            bypass = Bypass(through=frozenset(found), item=item)
            steps = model.steps_after(Request(self.pair, bypass=bypass))
            at = next((n for n in range(at + 1, len(steps)) if not steps[n].rank(item)), None)
        return found

    @cached_property
    def causes(self) -> list[Cause]:
        if not self.model.stages:
            return []
        later = self._model.stages.names[self._model.ranker + 1 :]
        names, how = [name for name in later if name in self._model.rules], SKIPPED
        if self._dropped_at is not None:
            names, how = self._blockers, LET_THROUGH
        allowed = (name for name in names if self.setup.constraints.allows("stage", name))
        return [Cause(name, (Edit("stage", name, "run", how),)) for name in allowed]

    def apply(self, request: Request, edits: Edits) -> Request:
        skipped, through = (
            frozenset(edit.field for edit in edits if edit.after == how)
            for how in (SKIPPED, LET_THROUGH)
        )
        return request._replace(bypass=Bypass(skipped, through, self.pair.item))

    @classmethod
    def why_unfit(cls, model: Model, scope: str) -> str | None:
        return None if model.stages else f"skips stages, and {model.name} has none."

    @property
    def _is_lost(self) -> bool:
        return self.scope == self.name and bool(self.causes) and self._dropped_at is not None

    def checks(self, proposal: Proposal, evidence: Evidence) -> list[Request]:
        is_needed = self._is_lost and not proposal.edits
        return [self.apply(Request(self.pair), edits_of(self.causes))] if is_needed else []

    def findings(self, verdict: Verdict) -> dict[str, Any]:
        """The stages that drop it are named even if it ranks too low once it is let through."""
        if verdict.outcome and verdict.edits[0].after == SKIPPED and self.scope == self.name:
            return {"held_back": self._rivals_removed(verdict.edits, verdict.outcome)}
        if not verdict.checks:
            return {}
        edits = edits_of(self.causes)
        found = {"edits": edits, "causes": self.names(edits), "size": len(edits)}
        stages, top_k = stage_names(self.names(edits)), self.pair.ranking.rule.top_k
        reason = f"let through {stages}, it is still outside the top {top_k}"
        return found | {"rank_after": verdict.checks[0].rank, "reason": reason}

    def _rivals_removed(self, edits: Edits, outcome: Outcome) -> tuple[str, ...]:
        """The items that the skipped stages drop, and that rank above it without them.

        There are none if the stages also move it past an item that stays, as a boost does.
        """
        model, scores, served = self._model, outcome.scores, self.pair.ranking.scores
        assert scores is not None
        if ((scores > outcome.score) & (served > -np.inf) & (served < self.pair.score)).any():
            return ()
        ahead = np.flatnonzero((scores > outcome.score) & (served == -np.inf))
        rivals = self.pair.ranking.items[ahead[np.argsort(-scores[ahead])]].tolist()
        skipped = {model.stages.names.index(edit.field) for edit in edits}
        dropped = (item for item in rivals if model.dropped_at(self.pair.user, item) in skipped)
        return tuple(model.items.ids[item] for item in dropped)

    def is_read(self) -> bool:
        return True

    def is_main(self) -> bool:
        return self._is_lost

    def opening(self) -> str | None:
        if not self.model.stages:
            return None
        model, ranks, at = self._model, self._ranks, self._dropped_at
        names = model.stages.names
        # Stages hide a user's own items themselves, and no test can be made inside the ranker.
        owned = " They have it already." * (self.pair.item in self.pair.user.items)
        if len(names) == 1:
            return None if ranks[0] else f'It is not in the list that "{names[0]}" returns.{owned}'
        if at is not None and at < model.ranker:
            return f'"{names[at]}" leaves it out, so the ranker never sees it.'
        if at is not None and at <= model.sorter:
            return f'"{names[at]}" leaves it out.' + owned * (at == model.ranker)
        later, first = ranks[model.sorter : at or len(ranks)], model.sorter
        return None if None in later else after_the_ranker(names[first:], later, at is not None)

    def no_reason(self, result: Explanation) -> str:
        if not result.edits:
            return ""
        if result.rank_after is not None:
            return result.sentence
        model = self._model
        steps = model.steps_after(self.apply(Request(self.pair), result.edits))
        ranks = [step.rank(self.pair.item) for step in steps]
        last = max((n for n, rank in enumerate(ranks) if rank), default=-1)
        if last < model.sorter:
            return result.sentence
        then = f'It gets as far as {place(ranks[last])}, and "{model.stages.names[last + 1]}"'
        return f"{result.sentence} {then} removes it."

    def notes(self) -> list[str]:
        if not self._is_lost or self._dropped_at is None:
            return []
        return lazily.why_dropped(self.setup, self.pair, self._dropped_at)

    def trace(self) -> pd.DataFrame | None:
        if not self.model.stages:
            return None
        ranks = pd.array(self._ranks, "Int64")
        return pd.DataFrame({"stage": self._model.stages.names, "rank": ranks})

    @classmethod
    def reason(cls, result: Explanation, items: Items, user: User | None) -> str:
        return stages_reason(result, items.title_of)

    @classmethod
    def what_if(cls, edits: Edits, result: Explanation) -> dict[str, Any]:
        return {"skip": [edit.field for edit in edits if edit.after == SKIPPED]}
