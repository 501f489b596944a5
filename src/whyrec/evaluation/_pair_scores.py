"""Every metric that belongs to a single explanation, as a row."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyrec.causes import by_kind, kind_for
from whyrec.core import WORD_KINDS, Explanation, feature, generator, listing_edits
from whyrec.evaluation._history_removal import still_in_top_k
from whyrec.evaluation._readability import readability
from whyrec.evaluation._removal import Features, Removal
from whyrec.evaluation._reviews import Meanings, Reviews
from whyrec.evaluation._scoreboard import AVERAGED, STILL_IN
from whyrec.evaluation._table import from_table
from whyrec.metrics import precision_recall_f1, soft_precision_recall_f1
from whyrec.paper import Encoder, EncoderSettings
from whyrec.ranking import ListRule, Model, Pair, Ranking
from whyrec.runtime import Compute, progress
from whyrec.text import content_words
from whyrec.wording import cause_of

COPIED = (
    "method",
    "user_id",
    "item_id",
    "rank_before",
    "found",
    "verified",
    "size",
    "calls",
    "seconds",
)
MEASURED = ("found_on_stored", *AVERAGED, "planted", "planted_chance", *STILL_IN.values())


@dataclass
class PairScorer:
    """`planted` holds each user's true causes, where a generator knows them.

    A cause in the history is written `accessory follows product`, by their ids.
    """

    model: Model
    rule: ListRule
    reviews: Reviews
    planted: dict[str, list[str]]
    meanings: Meanings | None = None
    _last: Ranking | None = None
    _known: dict[tuple[Any, ...], tuple[bool, bool, bool]] = field(default_factory=dict)

    @cached_property
    def _removal(self) -> Removal | None:
        return Removal(self.model.vectors) if self.model.vectors else None

    def score(self, explanation: Explanation, half: str) -> dict[str, Any]:
        row = {name: getattr(explanation, name) for name in COPIED} | {"half": half}
        # These metrics are about why an item is in the top K, not about what would bring it in.
        row["recommended"] = explanation.recommended
        row["found_on_stored"] = explanation.found_on_stored if half == "listing" else None
        if half == "history" and row["recommended"]:
            return row | self._about_history(explanation)
        if not (explanation.found and row["recommended"]):
            return row
        pair, edits = self._pair(explanation), explanation.edits
        if listing_edits(edits) != edits:
            return row
        named = Features(
            {w for e in edits if e.kind in WORD_KINDS for w in content_words(feature(e))},
            {edit.field for edit in edits if edit.kind not in WORD_KINDS},
        )
        row |= readability(self.model.items, pair.item, edits)
        if self._removal:
            row["pn"], row["ps"], row["target_pn"] = self._outcomes(self._removal, pair, named)
            control = self._random(pair, named)
            row["random_pn"], row["random_ps"], _ = self._outcomes(self._removal, pair, control)
        if causes := self.planted.get(str(explanation.user_id)):
            words, fields = self._features_of(pair, with_unstated=True)
            names = [*words, *(name.removeprefix("aspect.") for name in fields)]
            row["planted"] = sum(not one.isdisjoint(causes) for one in _by_cause(explanation))
            row["planted_chance"] = explanation.size * np.isin(names, causes).mean()
        return row | self._against_review(explanation, pair, named)

    def _outcomes(self, removal: Removal, pair: Pair, named: Features) -> tuple[bool, bool, bool]:
        """Methods often name the same features for a pair, and share its random control."""
        key = pair.user.id, pair.item, *map(frozenset, named)
        if key not in self._known:
            self._known[key] = removal.outcomes(pair, named)
        return self._known[key]

    def _about_history(self, explanation: Explanation) -> dict[str, Any]:
        pair = self._pair(explanation)
        if len(pair.user.items) < 2:
            return {}
        stays = still_in_top_k(self.model, pair, explanation)
        row: dict[str, Any] = dict(zip(STILL_IN.values(), stays, strict=True))
        row["still_in_top_k"] = sum(stays) / len(stays)
        planted, ids = self.planted.get(str(explanation.user_id), ()), self.model.items.ids
        owned = [ids[item] for item in pair.user.items]
        causes = {
            item_id for item_id in owned if f"{explanation.item_id} follows {item_id}" in planted
        }
        if causes and explanation.found:
            row["planted"] = sum(edit.before in causes for edit in explanation.edits)
            row["planted_chance"] = explanation.size * len(causes) / len(owned)
        return row

    def _pair(self, explanation: Explanation) -> Pair:
        user_id, item = explanation.user_id, self.model.items.position(explanation.item_id)
        if not self._last or self._last.user.id != user_id:
            self._last = self.rule.rank(self.model, str(user_id))
        return self._last.pair_with(self.model, item)

    def _features_of(self, pair: Pair, with_unstated: bool) -> tuple[list[str], list[str]]:
        items = self.model.items
        listing = items.listing(pair.item)
        fields = [
            name
            for name, column in items.tabular.fields.items()
            if listing[name] is not None or (with_unstated and column.kind in ("category", "hours"))
        ]
        return [word.spelling for word in items.words(pair.item)], fields

    def _random(self, pair: Pair, like: Features) -> Features:
        """As many of the item's words, and as many of its other fields."""
        draw = generator("same size", self.rule.seed, pair.user.id, self.model.items.ids[pair.item])
        pools = (sorted(set(pool)) for pool in self._features_of(pair, with_unstated=False))
        picks = zip(pools, like, strict=True)
        return Features(
            *([pool[n] for n in draw.permutation(len(pool))[: len(named)]] for pool, named in picks)
        )

    def _against_review(
        self, explanation: Explanation, pair: Pair, named: Features
    ) -> dict[str, float]:
        if pair.item not in pair.user.held_out:
            return {}
        is_aspects = explanation.edits[0].kind == "aspect"
        said = (self.reviews.aspects if is_aspects else self.reviews.words).get(
            (str(explanation.user_id), explanation.item_id)
        )
        if not said or not (is_aspects or self.model.items.text_fields):
            return {}
        words = set(map(feature, explanation.edits)) if is_aspects else named.words
        row = dict(
            zip(("precision", "recall", "f1"), precision_recall_f1(words, said), strict=True)
        )
        if self.meanings:
            soft = soft_precision_recall_f1(self.meanings.of(words), self.meanings.of(said))
            row |= zip(("soft_precision", "soft_recall", "soft_f1"), soft, strict=True)
        return row


def _by_cause(explanation: Explanation) -> list[set[str]]:
    """For each cause, its field or its words."""
    fields = {cause_of(e): feature(e) for e in explanation.edits if e.kind not in WORD_KINDS}
    return [{fields[c]} if c in fields else set(content_words(c)) for c in explanation.causes]


def _half(declared: str, explanations: list[Explanation]) -> str:
    """The part of a request that a method edits. One that may edit any is judged by its answers."""
    if kind := kind_for(declared):
        return kind.part()
    kinds = list(by_kind(edit for explanation in explanations for edit in explanation.edits))
    return kinds[0].part() if len(kinds) == 1 else "listing"


def score_tables(
    tables: dict[str, pd.DataFrame],
    model: Model,
    aspect_model: Model | None,
    rule: ListRule,
    reviews: Reviews,
    planted: dict[str, list[str]],
    by_meaning: bool,
) -> pd.DataFrame:
    meanings = None
    if by_meaning and reviews.words and model.vectors:
        meanings = Meanings(
            model.vectors.catalogue.encoder or Encoder(EncoderSettings(), Compute()), reviews.words
        )
    main, baseline = (
        PairScorer((r or model).for_lists(rule.candidates), rule, reviews, planted, meanings)
        for r in (model, aspect_model)
    )
    rows: list[dict[str, Any]] = []
    for method, table in tables.items():
        scorer = baseline if method == "counter" else main
        explanations = from_table(table, scorer.model.items)
        half = _half(table.attrs.get("edits", "any"), explanations)
        rows += (
            scorer.score(one, half) for one in progress(explanations, f"Scoring {method}", "pairs")
        )
    types = dict.fromkeys(MEASURED, float) | dict.fromkeys(
        ("found", "verified", "recommended"), bool
    )
    scores = pd.DataFrame(rows, columns=[*COPIED, "recommended", *MEASURED, "half"]).astype(types)
    scores.attrs = {"reviews": reviews.source}
    return scores
