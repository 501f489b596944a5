"""A `Run` from two DataFrames."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec import api, ranking
from whyrec.api._run import Run
from whyrec.assembly import OwnModel
from whyrec.core import HasOwnLists, Recommender
from whyrec.data import (
    Histories,
    Items,
    RawItems,
    TabularLayout,
    as_pandas,
    frame_events,
    frame_items,
    holds_strings,
    interaction_schema,
    items_of,
)
from whyrec.models import COLLABORATIVE
from whyrec.project import Parameters
from whyrec.ranking import ItemRows, Model, Ranker, User, holds_text, tolerate_rounding
from whyrec.search import name_of


def from_frames(
    interactions: pd.DataFrame,
    items: pd.DataFrame | None = None,
    *,
    recommender: Recommender | Mapping[str, Any] | None = None,
    ranker: Ranker | None = None,
    scorer: Callable[..., Any] | None = None,
    **parameters: Any,
) -> Run:
    """Explain a recommender with no project and no stored files. No row is filtered out.

    Give one of `recommender`, `ranker` and `scorer`, or none to train whyrec's own network.
    A frame may be of pandas, Polars or Arrow. Your code gets the items' rows in pandas.

    Args:
        interactions: `user_id` and `item_id`. Without a `timestamp`, the rows are in time order.
        items: `item_id`, and any other columns. By default, the ids in `interactions`.
        recommender: A `Recommender`. A mapping is the parameter group of that name, so
            `{"model": "ease"}` fits EASE on your interactions.
        ranker: `score(user_id, items)`, for a model that looks users up by id.
        scorer: `score(user_vectors, item_vectors)`, on whyrec's own vectors.
        **parameters: Those of a run, such as `top_k=10` or `encoder={"model": ...}`.

    Examples:
        >>> def same_maker(queries, rows):
        ...     makers = items.set_index("item_id").brand
        ...     return np.array([rows.brand.isin(makers[list(q.history)]) for q in queries])
        >>> mine = whyrec.from_frames(interactions, items, recommender=same_maker, top_k=1)
        >>> mine.recommend("ann").item_id[0]
        '3'
    """
    if isinstance(recommender, Mapping):
        parameters, recommender = parameters | {"recommender": recommender}, None
    settings = Parameters.parse(parameters)
    own = OwnModel.given(
        settings.recommender, recommender=recommender, ranker=ranker, scorer=scorer
    )
    interactions, items = as_pandas(interactions), as_pandas(items)
    items = items_of(interactions, settings.columns) if items is None else items
    raw, schema = frame_items(items, settings.columns, settings.constraints.numbers)
    rows, user_keys = frame_events(interactions, raw.table.item_id, settings.columns)
    if own:
        model = _own_model(own, raw, items, rows, user_keys, settings)
    elif settings.recommender.model in COLLABORATIVE:
        model = api.fitted_collaborative(_as_given(raw, items, settings)[0], rows, settings)
    else:
        model = api.fitted_network(raw, rows, settings)
    schema = interaction_schema(interactions, settings.columns) + schema
    return Run(model, settings, schema=pd.DataFrame(schema))


def _probe(model: Model) -> User:
    """A user with enough history to check a recommender on."""
    user_ids = model.histories.all_user_ids[:50]
    return model.user(min(user_ids, key=lambda u: abs(len(model.histories.items(u)) - 5)))


def _own_model(
    own: OwnModel,
    raw: RawItems,
    frame: pd.DataFrame,
    rows: pd.DataFrame,
    user_keys: dict[str, Any],
    settings: Parameters,
) -> Model:
    """The recommender must meet the rows that it knows, so nothing is cleaned or held out."""
    items, own_rows, width = *_as_given(raw, frame, settings), 0
    if own.needs_vectors:
        encoded = api.encoded_items(raw, settings)
        items, own_rows, width = encoded, ItemRows(encoded), encoded.vectors.shape[1]
    if isinstance(own.code, HasOwnLists):
        adapter, is_read = own.code.for_run(rows, settings.top_k)
        own, rows = replace(own, code=adapter), _only_read(name_of(adapter), rows, is_read)
    histories = Histories.of_events(rows, items.ids, user_keys)
    recommender = own.recommender(items)
    model = Model(
        name_of(own.code), recommender, items, histories, rows=own_rows, user_keys=user_keys
    )
    own.check(_probe(model).query, frame, width)
    if isinstance(own.code, HasOwnLists):
        ranking.check_own_lists(model, own.code, settings.top_k, settings.seed)
    else:
        tolerate_rounding(model)
    return model


def _only_read(name: str, rows: pd.DataFrame, is_read: np.ndarray) -> pd.DataFrame:
    if not is_read.all():
        warnings.warn(
            f"{name} was not fitted on {(~is_read).sum():,} of the {len(rows):,} rows of"
            " interactions. Its own lists ignore them, so the run leaves them out. To ask about a"
            " newer history, give history=.",
            stacklevel=4,
        )
    return rows[is_read]


def _as_given(raw: RawItems, frame: pd.DataFrame, settings: Parameters) -> tuple[Items, ItemRows]:
    """The items uncleaned, and their own rows."""
    columns, frame = settings.columns.for_items(), frame.reset_index(drop=True)
    headers = {columns.our_name(str(header)): header for header in frame.columns}
    text_fields = [field for field, kind in raw.kinds.items() if kind == "text"]
    others = {field: kind for field, kind in raw.kinds.items() if kind != "text"}
    numbers = (field for field, kind in others.items() if kind == "number")
    table = raw.table.assign(**{f: raw.table[f].where(np.isfinite(raw.table[f])) for f in numbers})
    read_only = {
        (item, field)
        for field in text_fields
        if not holds_strings(frame[headers[field]])
        for item, cell in enumerate(frame[headers[field]].tolist())
        if not holds_text(cell)
    }
    items = Items(table, text_fields, TabularLayout.unscaled(table, others), read_only=read_only)
    return items, ItemRows(items, frame, headers, raw.separators)
