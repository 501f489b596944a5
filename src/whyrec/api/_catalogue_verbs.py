"""The verbs about every user's list at once."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from whyrec import project, questions, reporting
from whyrec.api import _arguments as checked
from whyrec.api._workspace import Verbs

if TYPE_CHECKING:
    import pyarrow as pa


class CatalogueVerbs(Verbs):
    def because(
        self,
        users: Iterable[Any] | None = None,
        k: int | None = 10,
        *,
        template: str | None = None,
        private_items: Iterable[Any] = (),
        private_labels: Iterable[str] = (),
        workers: int | str | None = None,
    ) -> pd.DataFrame:
        """For each user's top `k`, the line to print under the recommendation, true by test.

        A row has `user_id`, `item_id`, `rank`, the `cause_id` of the liked history item that lifts
        it most, its `rank_without` that item, whether that is `decisive`, and the `text`. Where
        there is no line, `why_no_line` says why.

        Args:
            users: Their ids. By default, everyone.
            k: The length of each list. None is the run's `top_k`.
            template: The line, with any of {deed}, {cause}, {cause_id}, {item} and {item_id}.
            private_items: Items that no line may name, beside those of the run's parameters.
            private_labels: Categories or labels whose items no line may name, likewise.
            workers: How many Dask workers to start, or the address of a Dask scheduler.

        Examples:
            >>> run.because(["ann"], k=1)[["item_id", "rank_without", "text"]]
              item_id  rank_without                                  text
            0       3             5  Because you chose "Enamel flour tin"
        """
        rows = self._lines(users, k, template, private_items, private_labels, workers)
        table = questions.because_frame(rows.read_all())
        table.attrs |= {"as_of": self.as_of, "stand_in": self._model.declares.stand_in}
        return table

    def write_because(
        self,
        path: str | PathLike[str],
        users: Iterable[Any] | None = None,
        k: int | None = 10,
        *,
        template: str | None = None,
        private_items: Iterable[Any] = (),
        private_labels: Iterable[str] = (),
        workers: int | str | None = None,
    ) -> dict[str, int]:
        """As `because`, but streamed to a Parquet file, which is replaced only once it is whole.

        It returns how many rows have a line that is "decisive", one that is "not decisive", and
        none, by reason.

        Args:
            path: The file.
            users: Their ids. By default, everyone.
            k: The length of each list.
            template: The line.
            private_items: Items that no line may name.
            private_labels: Categories or labels whose items no line may name.
            workers: How many Dask workers to start, or the address of a Dask scheduler.

        Examples:
            >>> run.write_because("because.parquet", ["ann"], k=2)
            {'decisive': 1, 'no item lifts it': 1}
        """
        file = checked.file_path(path)
        rows = self._lines(users, k, template, private_items, private_labels, workers)
        return questions.write_because(rows, file)

    def audit(
        self,
        by: Iterable[str] = (),
        *,
        k: int | None = None,
        max_users: int | str | None = None,
        workers: int | str | None = None,
    ) -> "questions.Audit":
        """Figures of all lists together, and findings that name their causes.

        Args:
            by: Columns of the users. Each of their values gets figures of its own.
            k: The length of each list.
            max_users: The size of a seeded sample, or "all". By default, what takes about a minute.
            workers: How many Dask workers to start, or the address of a Dask scheduler.

        Examples:
            >>> run.audit().require(at_least={"coverage": 0.3}, at_most={"impersonal": 0.6})
        """
        ranked, age = self._pass(k, workers), self._workspace.age
        repeat = reporting.Repeat("catalogue", ranked.rule.top_k)
        if age:
            # The folder may have moved since the run was made.
            data_dir, experiment = (
                age.recommender.folder.parents[4],
                self._workspace.parameters.experiment,
            )
            corpus = age.recommender.record["run"]["parameters"]["corpus"]
            repeat = replace(repeat, corpus=corpus, experiment=experiment, data_dir=str(data_dir))
        audit = questions.audit_lists(
            ranked,
            self._workspace.parameters.constraints.allowed_values,
            repeat.example,
            checked.several("by", () if by is None else by, "a list of columns"),
            checked.user_count(max_users),
        )
        return replace(audit, as_of=self.as_of)

    def _lines(
        self,
        users: Iterable[Any] | None,
        k: int | None,
        template: str | None,
        private_items: Iterable[Any],
        private_labels: Iterable[str],
        workers: int | str | None,
    ) -> "pa.RecordBatchReader":
        parameters = self._workspace.parameters
        own = parameters.explanation.because
        items = checked.several("private_items", private_items, "a list of item ids")
        labels = checked.several("private_labels", private_labels, "a list of labels")
        settings = own.parse(
            {
                "template": own.template if template is None else template,
                "private_items": [*own.private_items, *items],
                "private_labels": [*own.private_labels, *labels],
            }
        )
        user_ids, locked = checked.user_ids(users, self._model), parameters.constraints.locked_items
        return questions.because(self._pass(k, workers), user_ids, settings, locked)

    def _pass(self, k: int | None, workers: int | str | None) -> "questions.Pass":
        workspace = self._workspace
        compute = workspace.parameters.where_to_compute()
        if isinstance(workers, str):
            compute = compute.model_copy(update={"workers": 0, "scheduler": workers})
        elif workers is not None:
            count = checked.whole_number("workers", workers, 0, ", or a scheduler's address")
            compute = compute.model_copy(update={"workers": count, "scheduler": None})
        stored = workspace.age and project.StoredRecommender(workspace.age.recommender)
        load = stored.model if stored else None
        return questions.Pass(self._model, workspace.rule("catalogue", k), compute, load)
