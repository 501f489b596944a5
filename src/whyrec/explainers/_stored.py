"""The paper's own test of an explanation, on stored word vectors. It decides `found` alone."""

import numpy as np

from whyrec.core import Edits
from whyrec.explainers._case import Case
from whyrec.explainers._context import Context
from whyrec.explainers._editing import apply_edits
from whyrec.features import item_vector


def works_on_stored_vectors(context: Context, case: Case, edits: Edits) -> bool:
    """Whether the edits would meet the goal if no other word's vector moved."""
    if not case.has_vectors or any(edit.kind in ("insert", "history") for edit in edits):
        return False
    items, item, allowed = context.vectors.catalogue, case._pair.item, case.allowed
    fields = items.word_vectors(item)
    if fields:
        words, kept = np.concatenate(fields), np.ones(len(allowed.words), bool)
        for edit in edits:
            if edit.kind == "remove":
                kept[allowed.positions[edit.field, edit.start]] = False
            elif edit.kind == "replace":
                (vector,) = context.replacement_vectors([(allowed, edit)])
                words[allowed.positions[edit.field, edit.start]] = vector
        owners = np.repeat(np.arange(len(fields)), [len(field) for field in fields])
        fields = [words[kept & (owners == n)] for n in range(len(fields))]
    vector = item_vector(items.tabular, fields, apply_edits(items, item, edits))
    return bool(case.vectors.gaps(context.vectors.project(vector[None]))[0] < 0)
