"""`explain_many`: from a table of pairs to a table of explanations."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from whyrec.core import Explanation, WhyrecError
from whyrec.data import as_pandas
from whyrec.evaluation import to_plain_table, to_row
from whyrec.ranking import ListRule, Model, Pair, User
from whyrec.wording import plural

Explain = Callable[[Model, list[Pair]], list[Explanation]]

_PAIRS_A_BATCH = 200
_SCORES_A_BATCH = 20_000_000
# After so many, the recommender is taken to be down.
_FAILURES_IN_A_ROW = 50


def pairs_table(pairs: pd.DataFrame | Iterable[tuple[Any, Any]], has_history: bool) -> pd.DataFrame:
    pairs = as_pandas(pairs)
    if not isinstance(pairs, pd.DataFrame):
        try:
            pairs = pd.DataFrame(list(pairs), columns=["user_id", "item_id"], dtype=object)
        except (TypeError, ValueError):
            raise WhyrecError(
                "pairs should be a DataFrame, or (user_id, item_id) tuples."
            ) from None
    if not ("user_id" in pairs or "history" in pairs or has_history):
        raise WhyrecError(
            f"pairs has no user_id column; it has {', '.join(map(str, pairs.columns))}."
            " Rename yours or, for visitors, add a history column."
        )
    return pairs


class PairRow(NamedTuple):
    """One row of `explain_many`'s table. Without an `item`, it asks for the whole top K."""

    label: Any
    model: Model
    rule: ListRule
    user: User
    item: int | None

    def __str__(self) -> str:
        item = "" if self.item is None else f", item {self.model.items.ids[self.item]}"
        return f"row {self.label} (user {self.user.id}{item})"


def read_rows(
    table: pd.DataFrame,
    lists_for: Callable[[Any], tuple[Model, ListRule]],
    history: Any,
    *values: Any,
) -> list[PairRow]:
    """Every id is checked before any work is done.

    `lists_for` takes a row's own candidates. `values` are the profile and the context.
    """
    names = ("user_id", "item_id", "history", "candidates")
    columns = [table[name].tolist() if name in table else [None] * len(table) for name in names]
    users: dict[Any, User] = {}
    rows = []
    for label, *cells in zip(table.index, *columns, strict=True):
        user_id, item_id, own_history, candidates = map(_stated, cells)
        try:
            model, rule = lists_for(candidates)
            user = model.user(user_id, history if own_history is None else own_history, *values)
            user = users.setdefault((model, user.query), user)
            item = model.items.position(item_id) if "item_id" in table else None
            if rule.label == "given":
                list(map(model.items.position, rule.candidates))
        except WhyrecError as error:
            raise WhyrecError(f"pairs, row {label}: {error}") from None
        rows.append(PairRow(label, model, rule, user, item))
    return rows


def explained_table(asked: Sequence[PairRow], explain: Explain) -> pd.DataFrame:
    """A row for each pair. One that fails has the error as its `reason`, and the rest are kept."""
    rows: list[dict[str, Any]] = []
    failures: list[tuple[PairRow, Exception]] = []
    in_a_row = 0
    for batch in _batches(asked):
        if len(batch) > 1 and in_a_row < _FAILURES_IN_A_ROW:
            with suppress(Exception):
                rows += _explained(batch, explain)
                in_a_row = 0
                continue
        for one in batch:
            if in_a_row >= _FAILURES_IN_A_ROW:
                rows.append(_failed(one, f"not tried, after {in_a_row} failures in a row"))
                continue
            try:
                rows += _explained([one], explain)
                in_a_row = 0
            except Exception as error:
                failures.append((one, error))
                rows.append(_failed(one, f"it failed with {type(error).__name__}: {error}"))
                in_a_row += 1
    if failures:
        _report(failures, any_finished=any("score_before" in row for row in rows))
    return to_plain_table(rows)


def _report(failures: Sequence[tuple[PairRow, Exception]], any_finished: bool) -> None:
    first, error = failures[0]
    if not any_finished:
        raise WhyrecError(f"pairs, {first}: {error}") from error
    warnings.warn(
        f"{plural(len(failures), 'pair')} failed, first {first}: {error} See the column `reason`.",
        stacklevel=5,
    )


def _failed(asked: PairRow, reason: str) -> dict[str, Any]:
    item_id = None if asked.item is None else asked.model.items.ids[asked.item]
    row = {"user_id": asked.user.id, "item_id": item_id, "reason": reason}
    return row | {"found": False, "verified": False, "size": 0, "edits": [], "causes": []}


def _batches(asked: Sequence[PairRow]) -> Iterator[list[PairRow]]:
    """Each pair holds its whole list, so a long table is ranked a part at a time."""
    batch: list[PairRow] = []
    lists: set[tuple[User, ListRule]] = set()
    pairs = scores = 0
    for one in asked:
        if (one.user, one.rule) not in lists:
            is_full = pairs >= _PAIRS_A_BATCH or scores > _SCORES_A_BATCH
            if batch and (is_full or one.model is not batch[0].model):
                yield batch
                batch, lists, pairs, scores = [], set(), 0, 0
            lists.add((one.user, one.rule))
            scores += len(one.model.items.ids) if one.rule.label == "catalogue" else 0
        batch.append(one)
        pairs += one.rule.top_k if one.item is None else 1
    if batch:
        yield batch


def _explained(batch: Sequence[PairRow], explain: Explain) -> list[dict[str, Any]]:
    model, pairs = batch[0].model, list[Pair]()
    rank = cache(lambda rule, user: rule.rank(model, user))
    for one in batch:
        ranking = rank(one.rule, one.user)
        pairs += ranking.top() if one.item is None else [ranking.pair_with(model, one.item)]
    return list(map(to_row, explain(model, pairs))) if pairs else []


def _stated(cell: Any) -> Any:
    return None if pd.api.types.is_scalar(cell) and pd.isna(cell) else cell
