"""What the pairs of a run share: the model, the constraints, and items prepared for editing."""

from collections.abc import Sequence
from functools import partial
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from whyrec.causes._constraints import Constraints
from whyrec.causes.listing._allowed import AllowedEdits
from whyrec.causes.listing._editing import replacement
from whyrec.causes.listing._rules import Rules
from whyrec.causes.listing._traits import ItemTraits
from whyrec.core import Edit, MissingShortcut
from whyrec.data import EncodedItems
from whyrec.paper import Encoder, EncoderSettings, Place, Replacer, VectorRecommender
from whyrec.ranking import Model, ProjectedItem, project_item
from whyrec.runtime import Compute

REPLACEMENTS_A_WORD = 5
# Prepared items are kept up to about this many words and values, which take 300 bytes each.
_KEPT_PARTS = 300_000

# A word's replacements, each with the language model's logit.
Offer = list[tuple[Edit, float]]


class Context:
    """Without a `replacer`, words are replaced by the items' own encoder."""

    def __init__(
        self,
        model: Model,
        constraints: Constraints,
        seed: int,
        compute: Compute,
        replacer: Replacer | None = None,
    ) -> None:
        self.model, self.items = model, model.items
        self.constraints, self.seed, self.compute = constraints, seed, compute
        # Whether any search has asked for random numbers.
        self.has_drawn = False
        self.rules = Rules(self.items, constraints, model.vectors is not None)
        self.replacer = replacer or replacer_for(model, EncoderSettings(), compute)
        parts = 20 + sum(len(field.values) for field in self.items.tabular.fields.values())
        self._allowed = cached(
            LRUCache(_KEPT_PARTS, lambda allowed: parts + len(allowed.words)), lock=Lock()
        )(partial(AllowedEdits, self.rules))
        self._traits = cached(
            LRUCache(_KEPT_PARTS, lambda traits: 20 + traits.word_count), lock=Lock()
        )(partial(ItemTraits, self.rules, takes_unstated=model.takes_unstated))
        # Even the smallest `memory_mb` keeps one item, which a search asks for at every step.
        budget = compute.memory_mb * 2**20
        self._projected = cached(
            LRUCache(budget, lambda item: min(item.words.nbytes + item.rest.nbytes, budget)),
            lock=Lock(),
        )(partial(_projected, model))

    @property
    def vectors(self) -> VectorRecommender:
        return _vectors_of(self.model)

    def allowed(self, item: int, as_advice: bool) -> AllowedEdits:
        return self._allowed(item, as_advice)

    def traits(self, item: int) -> ItemTraits:
        return self._traits(item)

    def projected(self, item: int) -> ProjectedItem:
        return self._projected(item)

    def replacements(self, words: Sequence[tuple[AllowedEdits, int]]) -> list[Offer]:
        """The best allowed replacements of each word."""
        chosen = [(allowed, allowed.words[n]) for allowed, n in words]
        places = [Place.of(allowed.listing[w.field], w.start, w.end) for allowed, w in chosen]
        offers = []
        for (allowed, word), found in zip(chosen, self.replacer.candidates(places), strict=True):
            best = [(new, logit) for new, logit in found if allowed.allows_new_word(new)]
            offers.append(
                [(replacement(word, n), logit) for n, logit in best[:REPLACEMENTS_A_WORD]]
            )
        return offers

    def replacement_vectors(self, edits: Sequence[tuple[AllowedEdits, Edit]]) -> list[np.ndarray]:
        """Each new word's vector, in the place of the word that it replaces."""
        swaps = [
            (
                Place.of(allowed.listing[edit.field], edit.start or 0, edit.end or 0),
                edit.after or "",
            )
            for allowed, edit in edits
        ]
        return self.replacer.vectors(swaps)


def _vectors_of(model: Model) -> VectorRecommender:
    if model.vectors is None:
        raise MissingShortcut(
            "This recommender offers scores only, and no vectors. Use case.score, or give"
            " whyrec the model as a scorer."
        )
    return model.vectors


def _projected(model: Model, item: int) -> ProjectedItem:
    vectors = _vectors_of(model)
    return project_item(vectors, vectors.catalogue.word_vectors(item), model.items.listing(item))


def replacer_for(model: Model, settings: EncoderSettings, compute: Compute) -> Replacer:
    """`settings` are for items that no encoder has read. Nothing is loaded until it is used."""
    own = model.items.encoder if isinstance(model.items, EncodedItems) else None
    return Replacer(own or Encoder(settings, compute))
