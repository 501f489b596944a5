"""`why`: every kind of cause is searched, with a sentence for whatever has no explanation."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from whyrec.causes import (
    KINDS,
    CauseInfluence,
    Influences,
    Kind,
    ListingKind,
    Setup,
    reads_listing,
    worded,
)
from whyrec.core import Explanation
from whyrec.methods import search_fewest
from whyrec.questions._everyone import for_everyone
from whyrec.questions._why_answer import Why
from whyrec.ranking import Pair
from whyrec.search import Explainer, explain_pairs, few_choices, too_little_data, unexplained
from whyrec.wording import capitalised, listed, place, plural

_NAMED = 3
# An answer with more causes than this is hard to read, so the strongest are named too.
_LONG = 6
_OWNED = (
    "They have it already, so it is no candidate. If your system offers items again, pass the"
    " list that it served as candidates."
)
_FILTERED = (
    "The recommender filters it out. Look at its rules, such as stock, region or a block list."
)


# Makes a method from its name and settings.
MethodMaker = Callable[[str, Mapping[str, Any]], Explainer]


def explain_why(setup: Setup, pair: Pair, method: MethodMaker) -> Why:
    return _Inquiry(setup, pair, method).answer()


def usual_method(setup: Setup, pair: Pair) -> str:
    """The method for what the recommender reads: the listing if it reads that, else the history."""
    model = setup.model
    if not model.declares.reads_history:
        return "minimal"
    if ListingKind(setup, pair).untested():
        return "history"
    # A filter may hide that the listing is read, so the best item is tried as well.
    pairs = [pair, *(best for best in pair.ranking.top()[:1] if best.item != pair.item)]
    return "minimal" if any(reads_listing(model, one) for one in pairs) else "history"


class _Inquiry:
    def __init__(self, setup: Setup, pair: Pair, method: MethodMaker) -> None:
        self.setup, self.pair, self.method = setup, pair, method
        self.plain = worded(unexplained(setup, "why", pair, None), setup.items, pair.user)
        self.influences: dict[str, list[CauseInfluence]] = {}
        self.reasons: dict[str, Explanation | None] = dict.fromkeys(kind.name for kind in KINDS)
        self.for_everyone: str | None = None
        self.notes: list[str] = []

    def answer(self) -> Why:
        model, pair, plain = self.setup.model, self.pair, self.plain
        if reason := too_little_data(model, pair):
            self.notes.append(f"{capitalised(reason)}.")
            return self._why()
        self.notes += self._first_note()
        for kind in KINDS:
            self.reasons[kind.name] = self._search(kind(self.setup, pair, kind.name))
        is_untraced = not (any(self.reasons.values()) or self.for_everyone or self._has_no_rival)
        if plain.recommended and is_untraced and model.declares.reads_history:
            self.notes.append("So its place comes from the user's id and its own.")
        if not (plain.recommended or pair.is_owned):
            self.notes += few_choices(model, pair.item)
        return self._why()

    def _first_note(self) -> list[str]:
        if not self.plain.recommended:
            return [self._distance()]
        if self._has_no_rival:
            return [f"At most {self.plain.top_k} items can be given, so every one of them is."]
        self.for_everyone = for_everyone(self.setup, self.pair)
        return [f"It is there for everyone: {self.for_everyone}."] if self.for_everyone else []

    @property
    def _has_no_rival(self) -> bool:
        return self.plain.recommended and not self.pair.margin > -math.inf

    def _distance(self) -> str:
        plain = self.plain
        if self.pair.is_owned or self.pair.is_masked or plain.margin_score is None:
            return _OWNED if self.pair.is_owned else _FILTERED
        if abs(self.pair.score - self.pair.margin) <= self.pair.ranking.tolerance:
            return (
                f"It ties with the last of the top {plain.top_k}, and ties fall in a seeded order."
            )
        own, needed = _apart(plain.score_before, plain.margin_score)
        return (
            f"It is {plural(self.pair.rank - plain.top_k, 'place')} outside the top {plain.top_k}:"
            f" it scores {own}, and needs more than {needed}."
        )

    def _search(self, kind: Kind) -> Explanation | None:
        """One kind's explanation, or None if it plays no part."""
        if (untested := kind.untested()) is not None:
            self.notes += filter(None, [untested])
            return None
        if kind.is_probed_first and not kind.is_read():
            self.notes += filter(None, [kind.unread()])
            return None
        result = self._explain(kind)
        if kind.too_large():
            self.notes.append(f"{capitalised(kind.subject)} gives no reason: {result.reason}.")
            return result
        influences = self.influences[kind.label()] = kind.influences(result)
        is_seen = kind.is_probed_first or result.verified or any(one.moves for one in influences)
        if not (is_seen or kind.is_read()):
            self.notes += filter(None, [kind.unread()])
            return None
        self.notes += [*self._if_undecided(kind, result, influences), *kind.notes()]
        return result

    def _explain(self, kind: Kind) -> Explanation:
        fewest = Explainer(kind.name, search_fewest, edits=kind.name)
        explainer = self.method(*kind.method) if kind.method else fewest
        (result,) = explain_pairs(self.setup, explainer, [self.pair])
        for edits in () if result.verified or kind.too_large() else kind.last_resorts():
            given = replace(explainer, search=lambda batch, e=edits: [e], _may_empty=True)
            (other,) = explain_pairs(self.setup, given, [self.pair])
            if other.verified:
                return other
        return result

    def _if_undecided(
        self, kind: Kind, result: Explanation, influences: Sequence[CauseInfluence]
    ) -> list[str]:
        """Where no short reason was found, say so, and name what matters most."""
        pair, is_short = self.pair, result.verified and result.size <= _LONG
        if is_short or pair.is_owned or pair.is_masked or self._has_no_rival:
            return []
        parts = [] if result.verified else [kind.no_reason(result), *result._sentences.asides]
        named = [
            f'"{one.cause}"' + ("" if one.rank == pair.rank else f" ({place(one.rank)} without it)")
            for one in Influences(self.setup.model, pair).strongest(influences)[:_NAMED]
            if result.recommended or one.depth < pair.rank
        ]
        if named:
            verb = "lifts it" if result.recommended else "holds it back"
            parts.append(f"What {verb} most in {kind.subject} is {listed(named)}.")
        return [" ".join(parts)] if parts else []

    def _why(self) -> Why:
        plain = self.plain
        return Why(
            user_id=plain.user_id,
            item_id=plain.item_id,
            rank=plain.rank_before,
            candidate_count=self.pair.ranking.count,
            candidates=plain.candidates,
            top_k=plain.top_k,
            score=plain.score_before,
            recommended=plain.recommended,
            for_everyone=bool(self.for_everyone),
            reasons=self.reasons,
            influences=self._influence_table(),
            notes=[*self.notes, plain.stand_in] if plain.stand_in else self.notes,
            _plain=plain,
        )

    def _influence_table(self) -> pd.DataFrame:
        rows = [(kind, *one[:3]) for kind, own in self.influences.items() for one in own]
        types = {"kind": object, "cause": object, "rank_without": "Int64", "score_without": float}
        table, falls = pd.DataFrame(rows, columns=list(types)).astype(types), self.plain.recommended
        return table.sort_values(
            ["rank_without", "score_without"],
            ascending=[not falls, falls],
            na_position="first" if falls else "last",
            ignore_index=True,
        )


def _apart(first: float, second: float) -> tuple[str, str]:
    """Two scores, with enough digits to tell them apart."""
    digits = next((n for n in range(2, 7) if f"{first:.{n}g}" != f"{second:.{n}g}"), 3)
    return f"{first:.{max(digits, 3)}g}", f"{second:.{max(digits, 3)}g}"
