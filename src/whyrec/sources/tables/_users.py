"""The file of users, whose columns are their profile."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from whyrec.core import WhyrecError
from whyrec.data import (
    ColumnSettings,
    Reading,
    SchemaRow,
    Table,
    example_of,
    is_saved_index,
    lacking_users,
    plain_column,
    read_ids,
    users_header,
)
from whyrec.sources.tables import _roles
from whyrec.sources.tables._forms import read_table
from whyrec.sources.tables._header import IdHeaders
from whyrec.sources.tables._shapes import unnested

_KINDS = {"i": "number", "u": "number", "f": "number", "M": "time", "b": "flag"}


def read_users(
    path: Path, reading: Reading, columns: ColumnSettings, known: Collection[str]
) -> pd.DataFrame:
    """`user_id` and the file's other columns. `known` are the users of the interactions."""
    ids = IdHeaders([columns.profile_id or columns.user_id, "user_id"])
    table = unnested(read_table(path, reading, ids), reading.setting("records"))
    if (header := users_header(table, columns)) is None:
        raise WhyrecError(
            f"{path} has no '{ids.names[0]}' column; it has {', '.join(table.headers[:40])}. Set"
            " columns.profile_id to the header of the users' ids."
        )
    return _profiles(table, header, columns, known)


def _profiles(
    table: Table, header: str, columns: ColumnSettings, known: Collection[str]
) -> pd.DataFrame:
    ids = pd.Series(read_ids(table[header], columns.missing_ids)).astype(object)
    is_user = ids.notna().to_numpy() & ~table.is_broken
    if table.reading:
        table.reading.tally.read["users"] += int((~table.is_broken).sum())
        table.reading.tally.drop("users", "no user id", (~is_user & ~table.is_broken).sum())
    if len(repeated := ids[is_user & ids.duplicated()]):
        place = table.place(table.cells.index[repeated.index[0]])
        raise WhyrecError(
            f"{place}: the user '{repeated.iloc[0]}' is there twice. Keep one row a user."
        )
    if warning := lacking_users(Path(table.name).name, ids[is_user].tolist(), known):
        table.warn("ids", warning)
    others = [other for other in table.headers if other != header and not is_saved_index(other)]
    if "user_id" in others:
        raise WhyrecError(f"{table.name} has its ids in {header}, and a user_id too. Rename that.")
    cells = {other: plain_column(table[other], columns, is_strict=True) for other in others}
    return pd.DataFrame({"user_id": ids} | cells)[is_user]


def survey_users(
    table: Table, columns: ColumnSettings, known: Collection[str]
) -> tuple[ColumnSettings, list[SchemaRow]]:
    """The settings with the header of the ids, and how each column is read."""
    table, name = (
        unnested(table, table.reading.setting("records") if table.reading else None),
        table.name,
    )
    if columns.profile_id:
        header, reason = _roles.named_header(table, "profile_id", columns.profile_id)
    elif found := users_header(table, columns):
        header, reason = found, "its header says so"
    else:
        header, reason = _roles.matching_header(table, known, "columns.profile_id", "user")
    rows = [
        SchemaRow(Path(name).name, header, "user_id", "user", example_of(table[header]), reason)
    ]
    for other, cells in _profiles(table, header, columns, known).iloc[:, 1:].items():
        kind, example = _KINDS.get(cells.dtype.kind, "text"), example_of(table[str(other)])
        rows.append(
            SchemaRow(Path(name).name, str(other), str(other), kind, example, "in query.profile")
        )
    own = None if header == columns.user_id else header
    return columns.model_copy(update={"profile_id": own}), rows
