"""Two runs side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whyrec import questions, reporting
from whyrec.api import _arguments as checked
from whyrec.api._run import Run
from whyrec.api._teaching import Fit, refit_with_another_seed
from whyrec.api._training_verbs import checked_run
from whyrec.core import WhyrecError
from whyrec.questions import Change, Movement, Systems


@dataclass(frozen=True, eq=False)
class Diff(Movement):
    """How two runs' lists differ, and why. It prints as a few sentences.

    Attributes:
        top_k: The length of the lists.
        overlap: The mean share of a user's top K that is in both of their lists.
        refit_overlap: The same between the new model and a refit of it with another seed. None if
            whyrec did not fit it, or if the model caused no change.
        parts: The share of entries and exits that each part, or set of parts, caused.
        users: `user_id`, `overlap`, and how many items `entered` and `left`, most changed first.
            `only_in` is "old" or "new" for a user whom the other run lacks.
        items: `item_id`, `title`, in how many lists it was `before` and is `after`, its `gain`,
            and `only_in`. Items that both runs have and no list holds are left out.
        groups: `by` what, the `group`, its `users` and their `overlap`.
        changes: Each entry and exit: `user_id`, `item_id`, `rank_before`, `rank_after`, `causes`.
        findings: A sentence for each thing that changed. None of them names a user.
        notes: What was not compared or not tested.

    Examples:
        >>> same = whyrec.diff(run, run)
        >>> same.overlap, same.findings
        (1.0, [])
    """

    _systems: Systems = field(repr=False)
    _old: Run = field(repr=False)
    _new: Run = field(repr=False)

    def why(self, user_id: Any, item_id: Any) -> Change:
        """Which part moved the item for this user, proven by swapping it, and what within it."""
        return questions.explain_change(self._systems, user_id, item_id, self.top_k)

    def taught_by(
        self, user_id: Any, item_id: Any, fit: Fit | None = None, *, refits: int = 40
    ) -> "questions.TaughtBy":
        """As the new run's `taught_by`, but it takes out only rows that the old run lacks."""
        new, old = self._new, self._old
        return new.taught_by(user_id, item_id, fit, since=old, refits=refits, k=self.top_k)

    def require(
        self,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> None:
        """Raise `WhyrecError` unless each of the `figures` that is named is within its bound."""
        if unmet := questions.unmet_limits(self.figures, at_least, at_most):
            raise WhyrecError(" ".join(["The lists moved too far.", *unmet]))

    def report(self, path: str | Path) -> Path:
        """Write one page with charts. It names users only if the new run has `report.user_ids`."""
        path, about = checked.file_path(path), self._new.about
        page = reporting.diff_page(self, about, self._new.parameters.report.user_ids)
        checked.write_page(path, page)
        return path


def diff(
    old: Run,
    new: Run,
    *,
    k: int | None = None,
    by: Sequence[str] | None = None,
    max_users: int | str | None = None,
    refit: bool = True,
) -> Diff:
    """Compare the lists of any two runs, and lay each change on the part that caused it.

    Args:
        old: The earlier run.
        new: The later one.
        k: The length of the lists. By default, the new run's `top_k`.
        by: Columns of the new run's `users` to group by. By default, all that have few values.
            Users are also grouped by the length of their history.
        max_users: The size of a seeded sample, or "all". By default all, up to 20 million scores.
        refit: Whether to fit whyrec's own model again with another seed, to show how far that
            alone moves the lists. For the network, that takes as long as its training.

    Examples:
        >>> cheaper = items.assign(price=items.price.where(items.item_id != 4, 1.0))
        >>> later = whyrec.from_frames(interactions, cheaper, recommender=same_material, top_k=2)
        >>> print(whyrec.diff(run, later).why("ann", 4))
        "Oak chopping board" was #3 for ann and is now #2.
        Because of the new listings: with the old ones it is #3.
        Its price went from 9 to 1: without that it is #3.
    """
    models = checked_run("old", old)._model, checked_run("new", new)._model
    top_k, limit = new._workspace.rule("catalogue", k).top_k, checked.user_count(max_users)
    columns = None if by is None else list(map(str, checked.several("by", by, "a list of columns")))
    systems = Systems(*models, (old.parameters.seed, new.parameters.seed))
    again = refit_with_another_seed(new._workspace) if refit else None
    movement = questions.compare_runs(systems, top_k, columns, limit, again)
    if k is None and old.parameters.top_k != top_k:
        movement.notes.append(
            f"The old run's top_k is {old.parameters.top_k}. Both lists are compared at {top_k}."
        )
    return Diff(**vars(movement), _systems=systems, _old=old, _new=new)
