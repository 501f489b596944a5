"""A `Run` from two DataFrames."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec import api, ranking
from whyrec.api._run import Run
from whyrec.assembly import Asking, OwnModel
from whyrec.core import NOTHING, HasOwnLists, Recommender
from whyrec.data import (
    Histories,
    Items,
    Profiles,
    RawItems,
    TabularLayout,
    as_pandas,
    frame_event_table,
    frame_events,
    frame_items,
    frame_users,
    holds_strings,
    interaction_schema,
    items_of,
    lacking_users,
)
from whyrec.models import COLLABORATIVE
from whyrec.project import Parameters
from whyrec.ranking import ItemRows, Model, Ranker, holds_text, model_for, tolerate_rounding
from whyrec.search import name_of


def from_frames(
    interactions: pd.DataFrame,
    items: pd.DataFrame | None = None,
    *,
    users: pd.DataFrame | None = None,
    context: Mapping[Any, Any] | None = None,
    recommender: "Recommender | ranking.Stages | Mapping[str, Any] | None" = None,
    ranker: Ranker | None = None,
    scorer: Callable[..., Any] | None = None,
    exclude_seen: bool | None = None,
    served: pd.DataFrame | None = None,
    **parameters: Any,
) -> Run:
    """Explain a recommender with no project and no stored files. No row is filtered out.

    Give one of `recommender`, `ranker` and `scorer`, or none to train whyrec's own network.
    A frame may be of pandas, Polars or Arrow. Your code gets the items' rows in pandas.

    Args:
        interactions: `user_id` and `item_id`. Without a `timestamp`, the rows are in time order.
            Every other column reaches the recommender in `Query.events`.
        items: `item_id`, and any other columns. By default, the ids in `interactions`.
        users: `user_id`, and the columns of `Query.profile`.
        context: `Query.context`, such as `{"month": 12}`.
        recommender: A `Recommender` or `Stages`. A mapping is the parameter group of that name, so
            `{"model": "ease"}` fits EASE on your interactions.
        ranker: `score(user_id, items)`, for a model that looks users up by id.
        scorer: `score(user_vectors, item_vectors)`, on whyrec's own vectors.
        exclude_seen: False if the system offers a user their own items again.
        served: `user_id`, `item_id` and `rank` of what people were really shown. The run is
            refused unless its lists are those.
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
    context = dict(Profiles().changed("context", NOTHING, context))
    settings = Parameters.parse(parameters | {"context": context, "exclude_seen": exclude_seen})
    own = OwnModel.given(
        settings.recommender, recommender=recommender, ranker=ranker, scorer=scorer
    )
    interactions, items = as_pandas(interactions), as_pandas(items)
    settings = _with_librarys_time(settings, own, interactions)
    items = items_of(interactions, settings.columns) if items is None else items
    raw, schema = frame_items(items, settings.columns, settings.constraints.numbers)
    rows, user_keys = frame_events(interactions, raw.table.item_id, settings.columns)
    events = frame_event_table(interactions, rows, settings.columns)
    if own and isinstance(own.code, HasOwnLists):
        adapter, is_read = own.code.for_run(events.rows, settings.top_k)
        own, rows = replace(own, code=adapter), _only_read(name_of(adapter), rows, is_read)
        if not is_read.all():
            events = frame_event_table(interactions, rows, settings.columns)
    users = None if users is None else _users(as_pandas(users), user_keys, settings)
    asking = Asking(events, users, settings.context, settings.exclude_seen)
    if own:
        model = _own_model(own, raw, items, rows, user_keys, settings, asking)
    elif settings.recommender.model in COLLABORATIVE:
        model = api.fitted_collaborative(_as_given(raw, items, settings)[0], rows, settings, asking)
    else:
        model = api.fitted_network(raw, rows, settings, asking)
    if served is not None:
        ranking.hold_to_served(model, as_pandas(served), settings.columns, settings.seed)
    schema = interaction_schema(interactions, settings.columns) + schema
    return Run(model, settings, schema=pd.DataFrame(schema))


def _with_librarys_time(settings: Parameters, own: OwnModel | None, rows: Any) -> Parameters:
    """A frame made for an adapter's library has its times under that library's name."""
    header, columns = own and getattr(own.code, "time_column", None), settings.columns
    headers = getattr(rows, "columns", ())
    is_named = columns.timestamp != "timestamp" or "timestamp" in headers
    if is_named or not header or header not in headers:
        return settings
    return settings.model_copy(update={"columns": columns.model_copy(update={"timestamp": header})})


def _users(users: pd.DataFrame, user_keys: dict[str, Any], settings: Parameters) -> pd.DataFrame:
    """Users who have a row but no event join the `user_keys`, so that they can be asked about."""
    users, keys = frame_users(users, settings.columns)
    if warning := lacking_users("users", list(keys), user_keys):
        warnings.warn(warning, stacklevel=3)
    user_keys.update(keys | user_keys)
    return users


def _own_model(
    own: OwnModel,
    raw: RawItems,
    frame: pd.DataFrame,
    rows: pd.DataFrame,
    user_keys: dict[str, Any],
    settings: Parameters,
    asking: Asking,
) -> Model:
    """The recommender must meet the rows that it knows, so nothing is cleaned or held out."""
    items, own_rows, width = *_as_given(raw, frame, settings), 0
    if own.needs_vectors:
        encoded = api.encoded_items(raw, settings)
        items, own_rows, width = encoded, ItemRows(encoded), encoded.vectors.shape[1]
    histories = Histories.of_events(rows, items.ids, user_keys)
    recommender = own.recommender(items)
    model = model_for(
        name_of(own.code),
        recommender,
        items,
        histories,
        rows=own_rows,
        user_keys=user_keys,
        **asking.for_model(),
    )
    own.check(model, frame, width)
    if isinstance(own.code, HasOwnLists):
        ranking.check_own_lists(model, own.code, settings.top_k, settings.seed)
    elif not model.stages:
        tolerate_rounding(model)
    return model


def _only_read(name: str, rows: pd.DataFrame, is_read: np.ndarray) -> pd.DataFrame:
    if not is_read.all():
        warnings.warn(
            f"{name} was not fitted on {(~is_read).sum():,} of the {len(rows):,} rows of"
            " interactions. Its own lists ignore them, so the run leaves them out. To ask about a"
            " newer history, give history=.",
            stacklevel=3,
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
