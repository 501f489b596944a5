"""What the pairs of a run share: the model, the constraints, and items prepared for editing."""

from collections.abc import Sequence

import numpy as np

from whyrec.core import Edit, MissingShortcut
from whyrec.explainers._allowed import AllowedEdits
from whyrec.explainers._constraints import Constraints
from whyrec.explainers._editing import replacement
from whyrec.explainers._item_traits import ItemTraits
from whyrec.explainers._projected import ProjectedItem, project_item
from whyrec.explainers._rules import Rules
from whyrec.features import EncodedItems, Encoder, EncoderSettings, Place, Replacer
from whyrec.recommenders import Model, VectorRecommender
from whyrec.runtime import Compute

REPLACEMENTS_A_WORD = 5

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
        self.rules = Rules(self.items, constraints, model.vectors is not None)
        self.replacer = replacer or replacer_for(model, EncoderSettings(), compute)
        self._allowed: dict[tuple[int, bool], AllowedEdits] = {}
        self._traits: dict[int, ItemTraits] = {}
        self._projected: dict[int, ProjectedItem] = {}
        self._projected_bytes = 0

    @property
    def vectors(self) -> VectorRecommender:
        if self.model.vectors is None:
            raise MissingShortcut(
                "This recommender offers scores only, and no vectors. Use case.score, or give"
                " whyrec the model as a scorer."
            )
        return self.model.vectors

    def allowed(self, item: int, as_advice: bool) -> AllowedEdits:
        key = item, as_advice
        if key not in self._allowed:
            if len(self._allowed) > 2000:
                self._allowed.clear()
            self._allowed[key] = AllowedEdits(self.rules, *key)
        return self._allowed[key]

    def traits(self, item: int) -> ItemTraits:
        if item not in self._traits:
            if len(self._traits) > 2000:
                self._traits.clear()
            self._traits[item] = ItemTraits(self.rules, item, self.model.takes_unstated)
        return self._traits[item]

    def projected(self, item: int) -> ProjectedItem:
        if item not in self._projected:
            if self._projected_bytes > self.compute.memory_mb * 2**20:
                self._projected, self._projected_bytes = {}, 0
            words = self.vectors.catalogue.word_vectors(item)
            self._projected[item] = project_item(self.vectors, words, self.items.listing(item))
            self._projected_bytes += self._projected[item].words.nbytes
        return self._projected[item]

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


def replacer_for(model: Model, settings: EncoderSettings, compute: Compute) -> Replacer:
    """`settings` are for items that no encoder has read. Nothing is loaded until it is used."""
    own = model.items.encoder if isinstance(model.items, EncodedItems) else None
    return Replacer(own or Encoder(settings, compute))
