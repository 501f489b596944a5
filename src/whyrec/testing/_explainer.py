"""The contract that an explainer must keep for a scoreboard to mean something."""

from collections.abc import Callable, Mapping
from typing import Any

from whyrec.api import Run
from whyrec.causes import Context, violation_of
from whyrec.core import Edits, WhyrecError
from whyrec.evaluation import pairs_of, sampled_users
from whyrec.ranking import Pair
from whyrec.search import Explainer, propose
from whyrec.testing._toy_shop import toy_run


def check_explainer(
    explainer: Callable[..., Any], run: Run | None = None, *, max_users: int = 4, **options: Any
) -> None:
    """Raise `WhyrecError` unless the explainer keeps the contract.

    It must return edits or None, propose only what the constraints allow, and give a pair the same
    answer twice, whichever pairs came before it or share its batch. It need not succeed.

    Args:
        explainer: A function of a `Case`, or an `Explainer`.
        run: What to try it on. By default a small generated shop whose recommender reads both the
            history and the listing, and offers no vectors.
        max_users: How many users' recommendations to try.
        **options: The explainer's own keyword arguments.

    Examples:
        >>> whyrec.check_explainer(lambda case: [case.edits[case.rng.integers(len(case.edits))]])
        >>> whyrec.check_explainer(lambda case: [whyrec.Edit("number", "price", "1", "-5")])
        Traceback (most recent call last):
        whyrec.core._errors.WhyrecError: <lambda> breaks the constraints ...
    """
    workspace = (run or toy_run())._workspace
    context, ready = workspace.ready(explainer, None, options)
    users = sampled_users(context.model.histories, context.seed, max_users)
    pairs = pairs_of(context.model, workspace.rule("catalogue", None), [(u, None) for u in users])

    def answers(chosen: list[Pair]) -> list[Edits]:
        return [proposal.edits for proposal in propose(context, ready, chosen)]

    first = _allowed_answers(context, ready, pairs)
    if first != answers(pairs):
        raise WhyrecError(
            f"{ready.name} gives two answers for one pair. Draw random numbers from case.rng, and"
            " keep no state between calls."
        )
    if first != answers(pairs[::-1])[::-1] or first[-1:] != answers(pairs[-1:]):
        raise WhyrecError(
            f"{ready.name}'s answer for a pair depends on the other pairs. Draw random numbers from"
            " each case's own rng, and share no result between cases."
        )
    if locks := _locks_against(next((edits for edits in first if edits), ())):
        _allowed_answers(workspace.context(locks), ready, pairs)


def _allowed_answers(context: Context, explainer: Explainer, pairs: list[Pair]) -> list[Edits]:
    proposals = propose(context, explainer, pairs)
    for pair, proposal in zip(pairs, proposals, strict=True):
        for edits in (proposal.edits, *proposal.alternatives):
            if problem := violation_of(context, explainer, pair, edits):
                raise WhyrecError(
                    f"{explainer.name} breaks the constraints for user {pair.user.id} and item"
                    f" {context.items.ids[pair.item]}: {problem}. Choose among case.edits and"
                    " case.history_edits, and ask case.allowed.fits whether they go together."
                )
    return [proposal.edits for proposal in proposals]


def _locks_against(edits: Edits) -> Mapping[str, Any]:
    """Constraints that forbid the first of the edits."""
    for edit in edits:
        if edit.kind == "history" and edit.before:
            return {"locked_items": [edit.before]}
        if edit.kind in ("remove", "replace"):
            return {"locked_words": [edit.before]}
        if edit.kind in ("category", "hours", "number", "label"):
            return {"locked_fields": [edit.field]}
    return {}
