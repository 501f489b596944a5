"""`why`: every kind of cause is searched, with a sentence for whatever has no explanation."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from whyrec import methods
from whyrec.causes import (
    KINDS,
    CauseInfluence,
    Influences,
    Kind,
    ListingKind,
    Setup,
    StageKind,
    by_kind,
    reads_listing,
    worded,
)
from whyrec.core import Explanation
from whyrec.methods import FewestSettings, ValuesSettings
from whyrec.questions._everyone import for_everyone
from whyrec.questions._why_answer import Why
from whyrec.ranking import Pair
from whyrec.search import Explainer, explain_pairs, few_choices, too_little_data, unexplained
from whyrec.wording import Note, When, answer_lines, capitalised, listed, place, plural

_NAMED = 3
# An answer with more causes than this is hard to read, so the strongest are named too.
_LONG = 6
_OWNED = (
    "They have it already, so it is no candidate. If your system offers items again, set"
    " exclude_seen=False."
)
_FILTERED = (
    "The recommender filters it out. Look at its rules, such as stock, region or a block list."
)


# Makes a method from its name and settings.
MethodMaker = Callable[[str, Mapping[str, Any]], Explainer]


def explain_why(setup: Setup, pair: Pair, method: MethodMaker) -> Why:
    return Inquiry(setup, pair, method).answer()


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


class Inquiry:
    """`notes` has each further sentence, and whether the printed answer must hold it."""

    def __init__(self, setup: Setup, pair: Pair, method: MethodMaker) -> None:
        self.setup, self.pair, self.method = setup, pair, method
        self.plain = worded(unexplained(setup, "why", pair, None), setup.items, pair.user)
        self.kinds = [kind(setup, pair, kind.name) for kind in KINDS]
        self.influences: dict[str, list[CauseInfluence]] = {}
        self.reasons: dict[str, Explanation | None] = dict.fromkeys(kind.name for kind in KINDS)
        self.notes: list[Note] = []

    def answer(self) -> Why:
        model, pair, plain = self.setup.model, self.pair, self.plain
        if reason := too_little_data(model, pair):
            return self.as_why([f"{capitalised(reason)}."], None)
        self.search()
        main, profile = self.main, self.reasons["profile"]
        is_asked = plain.recommended and not (self._has_no_rival or (profile and profile.verified))
        everyone = for_everyone(self.setup, pair) if is_asked else None
        first = self._opening()
        if everyone and main in (None, "history", "traits"):
            first = [f"It is there for everyone: {everyone}."]
        elif everyone:
            self.notes.insert(0, Note(f"It is there for everyone: {everyone}."))
        is_untraced = not (any(self.reasons.values()) or everyone or self._has_no_rival)
        if plain.recommended and is_untraced and model.declares.reads_history:
            self.notes.append(Note("So its place comes from the user's id and its own.", "always"))
        if not (plain.recommended or pair.is_owned):
            self.notes += (Note(text, "always") for text in few_choices(model, pair.item))
        return self.as_why(first, everyone)

    def search(self) -> None:
        for kind in self.kinds:
            self.reasons[kind.name] = self._search(kind)
            self.notes += (Note(text, "always") for text in kind.not_tried())
        if self.main is None and (self.pair.user.profile or self.pair.user.context):
            self._search_together()

    def listing_alone(self) -> Explanation | None:
        return self._search(ListingKind(self.setup, self.pair, ListingKind.name))

    @property
    def main(self) -> str | None:
        """The kind that needs the fewest causes. Among equals, the first."""
        sizes = {name: one.size for name, one in self.reasons.items() if one and one.verified}
        plainly = (kind.name for kind in self.kinds if self.reasons[kind.name] and kind.is_main())
        return next(plainly, min(sizes, key=sizes.__getitem__, default=None))

    def _search_together(self) -> None:
        """Two causes of different kinds may each be enough, so that neither alone is a reason."""
        together = Explainer("together", partial(methods.search_values, settings=ValuesSettings()))
        (result,) = explain_pairs(self.setup, together, [self.pair])
        if result.verified:
            self.reasons |= {kind.name: result for kind in by_kind(result.edits)}
            self.notes = [note for note in self.notes if note.is_needed]

    def _opening(self) -> list[str]:
        plain = self.plain
        said = next(filter(None, (kind.opening() for kind in self.kinds)), None)
        if said and (self.main == "stages" or not plain.recommended):
            return [said]
        if not plain.recommended:
            return [self._distance()]
        if self._has_no_rival:
            return [f"At most {plain.top_k} items can be given, so every one of them is."]
        return []

    @property
    def _has_no_rival(self) -> bool:
        """Stages list only a few items, but many compete for the places."""
        is_full = self.setup.model.stages or self.pair.margin > -math.inf
        return self.plain.recommended and not is_full

    def _distance(self) -> str:
        plain = self.plain
        if self.pair.is_owned or self.pair.is_masked or plain.margin_score is None:
            return _OWNED if self.pair.is_owned else _FILTERED
        outside = (
            f"It is {plural(self.pair.rank - plain.top_k, 'place')} outside the top {plain.top_k}"
        )
        if self.setup.model.stages:
            return f"{outside}."
        if abs(self.pair.score - self.pair.margin) <= self.pair.ranking.tolerance:
            return (
                f"It ties with the last of the top {plain.top_k}, and ties fall in a seeded order."
            )
        own, needed = _apart(plain.score_before, plain.margin_score)
        return f"{outside}: it scores {own}, and needs more than {needed}."

    def _search(self, kind: Kind) -> Explanation | None:
        """One kind's explanation, or None if it plays no part."""
        if (untested := kind.untested()) is not None:
            is_unfit = kind.why_unfit(self.setup.model, kind.name)
            self._note(untested, "always" if is_unfit else "if there is room")
            return None
        if kind.is_probed_first and not kind.is_read():
            self._note(kind.unread())
            return None
        result = self._explain(kind)
        if kind.too_large():
            self._note(f"{capitalised(kind.subject)} gives no reason: {result.reason}.", "always")
            return result
        influences = self.influences[kind.label()] = kind.influences(result)
        is_seen = kind.is_probed_first or result.verified or any(one.moves for one in influences)
        if not (is_seen or kind.is_read()):
            self._note(kind.unread())
            return None
        is_needed = kind.is_main() or not (result.recommended or self.setup.model.stages)
        when: When = "always" if is_needed else "if there is room"
        # That one kind decides nothing is no news beside another's reason.
        is_news = result.verified or kind.is_main() or (is_needed and kind.names_influences)
        for text in self._if_undecided(kind, result, influences):
            self._note(text, when if is_news else "if there is no reason")
        for text in kind.notes():
            self._note(text, when)
        return result

    def _note(self, text: str, when: When = "if there is room") -> None:
        self.notes += [Note(text, when)] if text else []

    def _explain(self, kind: Kind) -> Explanation:
        fewest = Explainer(
            kind.name, partial(methods.search_fewest, settings=FewestSettings()), edits=kind.name
        )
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
        is_filtered = pair.is_masked and not self.setup.model.stages
        if is_short or pair.is_owned or is_filtered or self._has_no_rival:
            return []
        parts = [] if result.verified else [kind.no_reason(result), *result.asides]
        named = [
            f'"{one.cause}"' + ("" if one.rank == pair.rank else f" ({place(one.rank)} without it)")
            for one in Influences(self.setup.model, pair).strongest(influences)[:_NAMED]
            if (one.depth >= pair.rank if result.recommended else one.depth < pair.rank)
        ]
        if named and kind.names_influences:
            verb = "lifts it" if result.recommended else "holds it back"
            parts.append(f"What {verb} most in {kind.subject} is {listed(named)}.")
        return [" ".join(filter(None, parts))]

    def as_why(self, first: list[str], everyone: str | None) -> Why:
        """The `first` notes come before any reason."""
        plain, main = self.plain, self.main
        notes = [*self.notes, Note(plain.stand_in, "always")] if plain.stand_in else self.notes
        lines = answer_lines(plain, first, self.reasons, main, notes)
        return Why(
            user_id=plain.user_id,
            item_id=plain.item_id,
            rank=plain.rank_before,
            candidate_count=self.pair.ranking.count,
            candidates=plain.candidates,
            top_k=plain.top_k,
            score=plain.score_before,
            recommended=plain.recommended,
            for_everyone=bool(everyone),
            main=main,
            reasons=self.reasons,
            influences=self._influence_table(),
            trace=StageKind(self.setup, self.pair).trace(),
            notes=[*first, *(note.text for note in notes)],
            _plain=plain,
            _lines=lines,
            _leading_notes=len(first),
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
