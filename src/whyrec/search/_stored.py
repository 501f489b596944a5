"""The paper's own test of an explanation, on stored word vectors."""

from collections.abc import Sequence

import numpy as np

from whyrec.causes import AllowedEdits, Context, changed_fields
from whyrec.core import Edits
from whyrec.data import item_vector
from whyrec.ranking import Pair


def stored_gaps(
    context: Context, pair: Pair, allowed: AllowedEdits, sets: Sequence[Edits]
) -> np.ndarray:
    """The gap after each set of edits to the listing, if no other word's vector moved."""
    recommender, items = context.vectors, context.vectors.catalogue
    stored = items.word_vectors(pair.item)
    words = np.concatenate(stored) if stored else np.zeros(0)
    owners = np.repeat(np.arange(len(stored)), [len(field) for field in stored])
    vectors = np.empty((len(sets), items.vectors.shape[1]), np.float32)
    for row, edits in enumerate(sets):
        kept, replaced = np.ones(len(words), bool), [e for e in edits if e.kind == "replace"]
        for edit in edits:
            kept[allowed.covered(edit)] &= edit.kind != "remove"
        own = words.copy() if replaced else words
        for edit in replaced:
            (own[allowed.covered(edit)[0]],) = context.replacement_vectors([(allowed, edit)])
        others = changed_fields(items, pair.item, [e for e in edits if e.start is None])
        fields = [own[kept & (owners == n)] for n in range(len(stored))]
        vectors[row] = item_vector(items.tabular, fields, allowed.listing | others)
    states = recommender.states([pair.user.query])
    return pair.gap(recommender.head.logits(states, recommender.project(vectors)))
