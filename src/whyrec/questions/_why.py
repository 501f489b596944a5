"""`why`: both halves of a request explained, with a sentence for whatever has no explanation."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from whyrec.causes import Context, history_too_long, lacked_traits, listing_too_long, words_to_add
from whyrec.core import Explanation
from whyrec.questions._probes import Effect, Probes
from whyrec.questions._why_answer import Why
from whyrec.ranking import Pair
from whyrec.search import Explainer, explain_pairs, few_choices, too_little_data, unexplained
from whyrec.wording import asides, capitalised, listed, place, plural

# Each trait costs an encoding of its sentences.
_MOST_TRAITS = 300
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


def explain_why(context: Context, pair: Pair, history: Explainer, traits: Explainer) -> Why:
    return _Inquiry(context, pair).answer(history, traits)


class _Inquiry:
    def __init__(self, context: Context, pair: Pair) -> None:
        self.context, self.pair, self.probes = context, pair, Probes(context, pair)
        self.plain = unexplained(context, "why", pair, None)
        self.effects: dict[str, list[Effect]] = {"history": [], "trait": []}
        self.for_everyone: str | None = None
        self.notes: list[str] = [] if self.plain.recommended else [self._distance()]

    def answer(self, by_history: Explainer, by_traits: Explainer) -> Why:
        if reason := too_little_data(self.context.model, self.pair):
            self.notes = [f"{capitalised(reason)}."]
            return self._why(None, None)
        if self.plain.recommended and not self._has_no_rival:
            self.for_everyone = self.probes.for_everyone()
            self.notes += [f"It is there for everyone: {self.for_everyone}."] * bool(
                self.for_everyone
            )
        plain, history, traits = self.plain, self._history(by_history), self._traits(by_traits)
        if self._has_no_rival:
            self.notes.insert(
                0, f"At most {plain.top_k} items can be given, so every one of them is."
            )
        elif plain.recommended:
            is_untraced = not (history or traits or self.for_everyone)
            if is_untraced and self.context.model.declares.reads_history:
                self.notes.append("So its place comes from the user's id and its own.")
        elif traits and not (self.pair.is_owned or self.pair.is_masked):
            self._what_it_lacks()
        if not (plain.recommended or self.pair.is_owned):
            self.notes += few_choices(self.context.model, self.pair.item)
        return self._why(history, traits)

    def _why(self, history: Explanation | None, traits: Explanation | None) -> Why:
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
            history=history,
            traits=traits,
            influences=self._influences(),
            notes=[*self.notes, plain.stand_in] if plain.stand_in else self.notes,
            _plain=plain,
        )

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

    def _history(self, explainer: Explainer) -> Explanation | None:
        model = self.context.model
        if not model.declares.reads_history:
            self.notes.append(
                f"The history plays no part that can be tested: {model.why_no_history}."
            )
            return None
        (result,) = explain_pairs(self.context, explainer, [self.pair])
        if history_too_long(self.pair):
            self.notes.append(f"Their history gives no reason: {result.reason}.")
            return result
        effects = self.effects["history"] = self.probes.of_history(result)
        if not (result.verified or _any_moves(effects) or self.probes.reads_history()):
            self.notes.append(
                "Their history plays no part: changing it leaves the scores as they are."
            )
            return None
        self._if_undecided(result, effects, "their history")
        return result

    def _traits(self, explainer: Explainer) -> Explanation | None:
        context = self.context
        if not context.model.declares.reads_listing or len(context.items.table.columns) == 1:
            self.notes.append("Its listing plays no part: the recommender reads only its id.")
            return None
        if listing_too_long(context, self.pair.item):
            (result,) = explain_pairs(context, explainer, [self.pair])
            self.notes.append(f"Its listing gives no reason: {result.reason}.")
            return result
        traits = context.traits(self.pair.item).open
        if len(traits) > _MOST_TRAITS:
            self.notes.append(
                f"Only its first {_MOST_TRAITS} traits have their influence measured."
            )
        effects = self.probes.of_edits([(t.cause, t.edits) for t in traits[:_MOST_TRAITS]])
        self.effects["trait"] = effects
        if not (_any_moves(effects) or self.pair.is_masked or self.probes.reads_listing()):
            self.notes.append("Its listing plays no part: changing it leaves the score as it is.")
            return None
        (result,) = explain_pairs(context, explainer, [self.pair])
        if not result.verified:
            result = self._only_trait(explainer) or result
        self._if_undecided(result, effects, "its listing")
        return result

    def _only_trait(self, explainer: Explainer) -> Explanation | None:
        """The methods must leave a listing a word. To a person, its only one is a reason too."""
        traits = self.context.traits(self.pair.item)
        for trait in (trait for trait in traits.open if not traits.fit([trait])):
            only = replace(explainer, search=lambda batch, t=trait: [t.edits], _may_empty=True)
            (result,) = explain_pairs(self.context, only, [self.pair])
            if result.verified:
                return result
        return None

    def _if_undecided(self, result: Explanation, effects: Sequence[Effect], half: str) -> None:
        is_short = result.verified and result.size <= _LONG
        if is_short or self.pair.is_owned or self.pair.is_masked or self._has_no_rival:
            return
        if self.for_everyone and half == "their history" and not result.verified:
            return
        named = [
            f'"{e.cause}"' + f" ({place(e.rank)} without it)" * (e.rank != self.pair.rank)
            for e in self._strongest(effects)[:_NAMED]
            if self.plain.recommended or _depth(e) < self.pair.rank
        ]
        verb = "lifts it" if self.plain.recommended else "holds it back"
        parts = self._without_reason(result, half)
        parts += [f"What {verb} most in {half} is {listed(named)}."] if named else []
        self.notes += [" ".join(parts)] if parts else []

    def _without_reason(self, result: Explanation, half: str) -> list[str]:
        if result.verified:
            return []
        if not self.plain.recommended:
            change = (
                "small change to their history" if half == "their history" else "loss of a trait"
            )
            return [f"No {change} was found that brings it in.", *asides(result)]
        if result.calls and (half != "their history" or len(self.pair.user.items) > 1):
            return [f"No part of {half} was found that decides it.", *asides(result)]
        return [f"{capitalised(half)} gives no reason: {result.reason}."]

    def _strongest(self, effects: Sequence[Effect]) -> list[Effect]:
        """The causes whose loss moves the item's own score towards the goal, strongest first."""
        sign = 1 if self.plain.recommended else -1
        helping = [
            e for e in effects if e.moves and sign * e.score < sign * self.plain.score_before
        ]
        return sorted(helping, key=lambda e: (-sign * _depth(e), sign * e.score, e.cause))

    def _what_it_lacks(self) -> None:
        context, pair, top_k = self.context, self.pair, self.plain.top_k
        if listing_too_long(context, pair.item):
            return
        lacked = lacked_traits(context, pair.item, pair.ranking.leaders[:top_k].tolist())
        counts = {cause: count for cause, count, _ in lacked}
        tried = self.probes.of_edits([(cause, (edit,)) for cause, _, edit in lacked])
        # A trait of the rivals says something only if it would lift this item too.
        lifting = [
            e
            for e in self._strongest(tried)
            if _depth(e) < pair.rank and (counts[e.cause] > 1 or _depth(e) <= top_k)
        ]
        if shared := sorted(lifting, key=lambda effect: -counts[effect.cause])[:_NAMED]:
            named = [f"{e.cause} ({counts[e.cause]} of the top {top_k})" for e in shared]
            self.notes.append(f"Items above it have what it lacks: {listed(named)}.")
        edits = words_to_add(context, context.allowed(pair.item, True), pair.item)
        tried = self.probes.of_edits([(edit.after or "", (edit,)) for edit in edits])
        # A word of whyrec's own finding must halve the distance to be worth a mention.
        worth = pair.rank - 1 if context.constraints.insert_words else (pair.rank + top_k) // 2
        best = next(iter(self._strongest(tried)), None)
        if best and _depth(best) <= worth:
            source = (
                "from your list" if context.constraints.insert_words else "that similar items use"
            )
            self.notes.append(
                f'If it is true of the item, adding "{best.cause}", a word {source}, would make it'
                f" {place(best.rank)}."
            )

    def _influences(self) -> pd.DataFrame:
        rows = [(kind, *e[:3]) for kind, effects in self.effects.items() for e in effects]
        types = {"kind": object, "cause": object, "rank_without": "Int64", "score_without": float}
        table = pd.DataFrame(rows, columns=list(types)).astype(types)
        falls = self.plain.recommended
        order = ["rank_without", "score_without"]
        unlisted = "first" if falls else "last"
        return table.sort_values(
            order, ascending=[not falls, falls], na_position=unlisted, ignore_index=True
        )


def _depth(effect: Effect) -> float:
    """The rank, with an item that is not listed below all others."""
    return effect.rank or math.inf


def _any_moves(effects: Sequence[Effect]) -> bool:
    return any(effect.moves for effect in effects)


def _apart(first: float, second: float) -> tuple[str, str]:
    """Two scores, with enough digits to tell them apart."""
    digits = next((n for n in range(2, 7) if f"{first:.{n}g}" != f"{second:.{n}g}"), 3)
    return f"{first:.{max(digits, 3)}g}", f"{second:.{max(digits, 3)}g}"
