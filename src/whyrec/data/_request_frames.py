"""A caller's frames of events and of users, as requests are made from them."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, suggest
from whyrec.data._event_table import FACTS, GIVEN, EventTable
from whyrec.data._events import role_headers
from whyrec.data._frames import as_table, id_column, id_texts
from whyrec.data._settings import ColumnSettings, header_key
from whyrec.data.cells._table import Table
from whyrec.data.cells._times import read_times, time_format

_WEIGHTS = ("weight", "weights", "confidence", "strength", "feedback")
# As seconds since 1970, these are the years 1973 to 2096.
_FIRST_SECOND, _LAST_SECOND = 1e8, 4e9


def frame_event_table(
    interactions: pd.DataFrame, rows: pd.DataFrame, columns: ColumnSettings
) -> EventTable:
    """`rows` are some of those that `frame_events` gave for the `interactions`."""
    table = as_table(interactions, "interactions")
    own = dict(zip(table.cells.columns, interactions.columns, strict=True))
    roles = {role: own[header] for role, header in role_headers(table, columns).items()}
    others = interactions.drop(columns=[roles["user_id"], roles["item_id"]]).take(rows.index)
    return event_table(rows.drop(columns="timestamp"), others, roles, columns)


def event_table(
    rows: pd.DataFrame,
    others: pd.DataFrame,
    roles: Mapping[str, Any],
    columns: ColumnSettings,
    are_reviews: bool = False,
) -> EventTable:
    """The `rows` with the date and the weight of each, if the `others` columns have them."""
    rows, roles = rows.reset_index(drop=True), dict(roles)
    for header in others:
        if header_key(str(header)) in _WEIGHTS and others[header].dtype.kind in "iuf":
            roles["weight"], rows["weight"] = (
                header,
                others[header].to_numpy(float, na_value=np.nan),
            )
    if "timestamp" in roles and (dates := _dates(others[roles["timestamp"]], columns)) is not None:
        rows["date"] = dates.array
    return EventTable(rows, others, roles, columns.rating_scale, are_reviews)


def _dates(times: pd.Series, columns: ColumnSettings) -> pd.Series | None:
    """None for a counter, which gives an order but no day."""
    if times.dtype.kind == "M":
        return times
    if times.dtype.kind not in "iuf":
        column = as_table(times.to_frame("time"), "interactions")["time"]
        times = pd.Series(read_times(column, time_format(column, columns)))
    for unit in (1, 1000):
        if times.min() / unit >= _FIRST_SECOND and times.max() / unit <= _LAST_SECOND:
            return pd.to_datetime(times.astype(float) / unit, unit="s")
    return None


def given_events(
    frame: pd.DataFrame, whole: EventTable, item_id_of: Callable[[Any], str]
) -> EventTable:
    """The events that stand in for a user's own. Its one user is `GIVEN`."""
    header = next((h for h in (whole.roles.get("item_id"), "item_id") if h in frame), None)
    if header is None:
        raise WhyrecError("history has no item_id column. Give it the columns of the interactions.")
    others = frame.drop(columns=[header, whole.roles.get("user_id"), "user_id"], errors="ignore")
    if unknown := [name for name in others if name not in whole.headers]:
        fix = suggest(str(unknown[0]), map(str, whole.headers)) if whole.headers else "Drop it."
        raise WhyrecError(f"history: the interactions have no column '{unknown[0]}'. {fix}")
    rows = pd.DataFrame(
        {"user_id": GIVEN, "item_id": list(map(item_id_of, frame[header].tolist()))}
    )
    others = others.reset_index(drop=True)
    roles = {role: name for role, name in whole.roles.items() if name in others}
    for name in (fact for fact in FACTS if fact in roles and roles[fact] in whole.facts):
        cells = others[roles[name]]
        rows[name] = (
            cells if name == "event" else pd.to_numeric(cells, errors="coerce").astype(float)
        )
    if frame.empty:
        return EventTable(rows, whole.columns[:0], roles)
    table = event_table(rows, others, roles, ColumnSettings())
    times = table.rows["date"] if "date" in table.rows else others.get(table.time)
    order = rows.index if times is None else times.argsort(kind="stable")
    return EventTable(table.rows.take(order), others.take(order), roles)


def users_header(table: Table, columns: ColumnSettings) -> str | None:
    """The header of the ids in a table of users."""
    if columns.profile_id:
        return table.find(columns.profile_id)
    return table.find(columns.user_id) or table.find("user_id")


def lacking_users(name: str, listed: list[str], known: Collection[str]) -> str | None:
    """A warning if some `known` users are not `listed`. If none of them is, that is refused."""
    has_row = set(listed)
    if not (absent := [user_id for user_id in known if user_id not in has_row]):
        return None
    problem = f"{name} lacks {len(absent):,} of the users, such as '{absent[0]}'."
    if len(absent) < len(known):
        return f"{problem} No value of their profile is stated."
    own = f" Its own are like '{listed[0]}'." if listed else ""
    raise WhyrecError(f"{problem} That is all of them: check that the ids are spelt alike.{own}")


def frame_users(
    users: pd.DataFrame, columns: ColumnSettings
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The users' other columns by their id as text, and the caller's own id for each."""
    table = as_table(users, "users")
    if (header := users_header(table, columns)) is None:
        raise WhyrecError(
            f"users has no '{columns.profile_id or columns.user_id}' column. Rename yours, or use"
            " reset_index() if the ids are its index."
        )
    keys = id_column(table, {"user_id": header}, "user_id").cells
    ids = id_texts(keys)
    if len(repeated := ids[ids.duplicated()]):
        raise WhyrecError(f"users has '{repeated.iloc[0]}' twice. Keep one row a user.")
    others = users.drop(columns=users.columns[list(table.cells.columns).index(header)])
    return others.set_axis(pd.Index(ids, dtype=object)), dict(zip(ids, keys.tolist(), strict=True))
