"""An explainer is a name and a search. Ours and a user's own are made the same way."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from whyrec.core import Edit, Edits, Proposal, WhyrecError
from whyrec.search._batch import Batch


@dataclass(frozen=True)
class Explainer:
    """A search over a whole `Batch`. A plain function of one `Case` needs no such wrapper.

    Args:
        name: Its name in results and on the scoreboard.
        search: Takes a `Batch`. Returns for each case a list of `Edit`, a `Proposal` or None.
        needs: What the recommender must offer: "scores", "vectors" or "gradients".
        edits: What it changes: "any", the "listing", only word "removals", whole "traits", the
            "history" or "aspects". A pair on which none is allowed gets a reason, and no search.
        why_not: Whether it is also given items outside the top K.

    Examples:
        >>> oldest = whyrec.Explainer(
        ...     "oldest", lambda batch: [case.history_edits[:1] for case in batch], edits="history"
        ... )
        >>> run.explain("ann", 3, method=oldest).causes
        ('Enamel flour tin',)
    """

    name: str
    search: Callable[..., Iterable[Any]]
    _: KW_ONLY
    needs: Literal["scores", "vectors", "gradients"] = "scores"
    edits: Literal["any", "listing", "removals", "traits", "history", "aspects"] = "any"
    why_not: bool = True
    # Whether it may name a whole history, or a listing's only trait. Such a search first shows
    # that no part will do, so only whyrec's own have this.
    _may_empty: bool = field(default=False, repr=False)

    def __call__(self, batch: Batch) -> list[Proposal]:
        count, answers = len(batch), self.search(batch)
        if not isinstance(answers, Iterable) or len(answers := list(answers)) != count:
            raise WhyrecError(f"{self.name} must return one answer for each case of its batch.")
        return [self._proposal(answer) for answer in answers]

    def _proposal(self, answer: Any) -> Proposal:
        proposal = answer if isinstance(answer, Proposal) else Proposal(answer)
        others = tuple(map(self._edits, proposal.alternatives))
        edits, nearest = self._edits(proposal.edits), self._edits(proposal.nearest)
        return replace(proposal, edits=edits, alternatives=others, nearest=nearest)

    def _edits(self, edits: Any) -> Edits:
        edits = () if edits is None else edits
        if not isinstance(edits, list | tuple | np.ndarray) or not all(map(_is_edit, edits)):
            raise WhyrecError(
                f"{self.name} must return a list of whyrec.Edit, or None. An edit's `before` and"
                " `after` are strings or None."
            )
        return tuple(edits)


def _is_edit(edit: Any) -> bool:
    return isinstance(edit, Edit) and all(
        isinstance(v, str | None) for v in (edit.before, edit.after)
    )


def as_explainer(
    method: Callable[..., Any], name: str | None = None, options: Mapping[str, Any] | None = None
) -> Explainer:
    """A user's `Explainer`, or function of one case, with its `options` given as keywords."""
    options = options or {}
    if isinstance(method, Explainer):
        return replace(method, name=name or method.name, search=partial(method.search, **options))
    return Explainer(name or name_of(method), lambda batch: [method(c, **options) for c in batch])


def name_of(function: Any) -> str:
    function = function.func if isinstance(function, partial) else function
    return str(getattr(function, "__name__", type(function).__name__))
