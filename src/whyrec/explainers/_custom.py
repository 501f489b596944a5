"""A user's own explainer, scored like the built-in ones."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from whyrec.core import WhyrecError
from whyrec.explainers._context import Context
from whyrec.explainers._edits import Edit
from whyrec.explainers._explanation import Proposal
from whyrec.recommenders import Pair
from whyrec.runtime import CodePath, Settings, import_object


class CustomSettings(Settings):
    explainer: CodePath | None = None
    options: dict[str, Any] = {}


class Case:
    """One recommendation, as a user's own explainer sees it.

    `edits` are the allowed single edits, replacements aside. `rng` is seeded for this pair.
    """

    def __init__(self, context: Context, pair: Pair) -> None:
        self._context, self._pair, self._calls = context, pair, 0
        editable = context.editable(pair)
        self.user_id: str = pair.user_id
        self.item_id: str = context.items.ids[pair.item]
        self.item: dict[str, Any] = dict(editable.listing)
        self.edits: list[Edit] = [*editable.removals(editable.removable), *editable.other_edits()]
        self.margin = float(context.ranker.shown(pair.margin))
        self.rng: np.random.Generator = context.draw(pair, "custom")

    def score(self, edit_sets: Sequence[Sequence[Edit]]) -> np.ndarray:
        """The real score after each set of edits. Below `margin` is out of the top K."""
        self._calls += len(edit_sets)
        raw = self._context.real_scores([(self._pair, tuple(edits)) for edits in edit_sets])
        return self._context.ranker.shown(raw)


def search(context: Context, pairs: Sequence[Pair], settings: CustomSettings) -> list[Proposal]:
    explainer: Callable[..., Any] = import_object(settings.explainer or "")
    proposals = []
    for pair in pairs:
        case = Case(context, pair)
        edits = explainer(case, **settings.options) or ()
        if not isinstance(edits, list | tuple) or not all(isinstance(e, Edit) for e in edits):
            raise WhyrecError(f"{settings.explainer} must return a list of whyrec.Edit, or None.")
        proposals.append(Proposal(tuple(edits), calls=case._calls))
    return proposals
