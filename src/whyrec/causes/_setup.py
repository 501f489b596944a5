"""What the pairs of a run share: the model, the constraints, and items prepared for editing."""

from collections.abc import Callable, Sequence
from functools import cached_property
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from whyrec import causes, ranking, text
from whyrec.causes._constraints import Constraints
from whyrec.causes._evidence import Offer
from whyrec.core import Edit, MissingShortcut
from whyrec.ranking import Model, Replaces, ScoresVectors
from whyrec.runtime import Compute

REPLACEMENTS_A_WORD = 5
# Prepared items are kept up to about this many words and values, which take 300 bytes each.
_KEPT_PARTS = 300_000


class Setup:
    """`replacer` gives the language model, and is called only once a word is to be replaced.

    With a `rival`, an item's traits are only those that the rival lacks.
    """

    def __init__(
        self,
        model: Model,
        constraints: Constraints,
        seed: int,
        compute: Compute,
        replacer: Callable[[], Replaces],
        rival: int | None = None,
    ) -> None:
        self.rival = rival
        self.model, self.items, self.replacer = model, model.items, replacer
        self.constraints, self.seed, self.compute = constraints, seed, compute
        # Whether any search has asked for random numbers.
        self.has_drawn = False
        parts = 20 + sum(len(field.values) for field in self.items.tabular.fields.values())
        self.allowed = cached(
            LRUCache(_KEPT_PARTS, lambda allowed: parts + len(allowed.words)), lock=Lock()
        )(self._allowed)
        self.traits = cached(
            LRUCache(_KEPT_PARTS, lambda traits: 20 + traits.word_count), lock=Lock()
        )(self._traits)
        # Even the smallest `memory_mb` keeps one item, which a search asks for at every step.
        budget = compute.memory_mb * 2**20
        self.projected = cached(
            LRUCache(budget, lambda item: min(item.words.nbytes + item.rest.nbytes, budget)),
            lock=Lock(),
        )(self._projected)

    def with_seed(self, seed: int) -> "Setup":
        return Setup(self.model, self.constraints, seed, self.compute, self.replacer, self.rival)

    def beside(self, rival: int) -> "Setup":
        return Setup(self.model, self.constraints, self.seed, self.compute, self.replacer, rival)

    @cached_property
    def rules(self) -> "causes.ListingRules":
        return causes.ListingRules(self.items, self.constraints, self.model.vectors is not None)

    @property
    def vectors(self) -> ScoresVectors:
        if self.model.vectors is None:
            raise MissingShortcut(
                "This recommender offers scores only, and no vectors. Use case.score, or give"
                " whyrec the model as a scorer."
            )
        return self.model.vectors

    def _allowed(self, item: int, as_advice: bool) -> "causes.AllowedEdits":
        return causes.AllowedEdits(self.rules, item, as_advice)

    def _traits(self, item: int) -> "causes.ItemTraits":
        return causes.ItemTraits(self.rules, item, self.model.takes_unstated, self.rival)

    def _projected(self, item: int) -> "ranking.ProjectedItem":
        words = self.vectors.catalogue.word_vectors(item)
        return ranking.project_item(self.vectors, words, self.items.listing(item))

    def replacements(self, words: Sequence[tuple["causes.AllowedEdits", int]]) -> list[Offer]:
        """The best allowed replacements of each word."""
        chosen = [(allowed, allowed.words[n]) for allowed, n in words]
        places = [text.Place.of(allowed.listing[w.field], w.start, w.end) for allowed, w in chosen]
        offers = []
        for (allowed, word), found in zip(chosen, self.replacer().candidates(places), strict=True):
            best = [(new, logit) for new, logit in found if allowed.allows_new_word(new)]
            offers.append(
                [(causes.replacement(word, n), logit) for n, logit in best[:REPLACEMENTS_A_WORD]]
            )
        return offers

    def replacement_vectors(
        self, edits: Sequence[tuple["causes.AllowedEdits", Edit]]
    ) -> list[np.ndarray]:
        """Each new word's vector, in the place of the word that it replaces."""
        swaps = [
            (
                text.Place.of(allowed.listing[edit.field], edit.start or 0, edit.end or 0),
                edit.after or "",
            )
            for allowed, edit in edits
        ]
        return self.replacer().vectors(swaps)
