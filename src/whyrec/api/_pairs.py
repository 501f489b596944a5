"""Between tables and ranked pairs: `explain_many`'s rows, and `recommend`'s."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from whyrec.core import WhyrecError
from whyrec.data import as_pandas
from whyrec.recommenders import ListRule, Model, Pair, Ranking

# Each pair holds its whole list, so a long table is ranked a part at a time.
_PAIRS_A_BATCH = 200
_SCORES_A_BATCH = 20_000_000


def top_table(model: Model, ranking: Ranking) -> pd.DataFrame:
    top, ids = ranking.top(), model.items.ids
    rows = [(ids[pair.item], pair.rank, float(model.to_probability(pair.score))) for pair in top]
    frame = pd.DataFrame(rows, columns=["item_id", "rank", "score"])
    frame.attrs["held_out"] = [ids[p.item] for p in top if p.item in ranking.user.held_out]
    frame.attrs["candidate_count"] = ranking.count
    return frame


def as_table(pairs: pd.DataFrame | Iterable[tuple[Any, Any]], has_history: bool) -> pd.DataFrame:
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


def batches_of_pairs(
    table: pd.DataFrame, lists_for: Callable[[Any], tuple[Model, ListRule]], history: Any
) -> Iterator[tuple[Model, list[Pair]]]:
    """`lists_for` takes a row's own candidates, or None. A row's own history comes first."""
    names = ("user_id", "item_id", "history", "candidates")
    columns = [table[name].tolist() if name in table else [None] * len(table) for name in names]
    batch: list[Pair] = []
    rankings: dict[Any, Ranking] = {}
    model, _ = lists_for(None)
    for label, *cells in zip(table.index, *columns, strict=True):
        user_id, item_id, own_history, candidates = map(_stated, cells)
        try:
            own_model, rule = lists_for(candidates)
            user = own_model.user(user_id, history if own_history is None else own_history)
            key = user.id, user.history.tobytes(), user.owned.tobytes(), rule
            if key not in rankings:
                held = sum(ranking.count for ranking in rankings.values())
                if len(batch) >= _PAIRS_A_BATCH or held > _SCORES_A_BATCH or own_model is not model:
                    yield model, batch
                    model, batch, rankings = own_model, [], {}
                rankings[key] = rule.rank(model, user)
            if "item_id" not in table:
                batch += rankings[key].top()
            else:
                batch.append(rankings[key].pair_with(model, model.items.position(item_id)))
        except WhyrecError as error:
            raise WhyrecError(f"pairs, row {label}: {error}") from None
    yield model, batch


def _stated(cell: Any) -> Any:
    return None if pd.api.types.is_scalar(cell) and pd.isna(cell) else cell
