"""A user's own tables: interactions and items, or one file of order lines."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, suggest
from whyrec.data import (
    TEXT_COLUMNS,
    Column,
    ColumnSettings,
    FileSettings,
    ItemColumns,
    RawItems,
    Reading,
    Table,
    Tally,
    as_list,
    as_moments,
    basic_kind,
    cell_text,
    lines_by_id,
    list_mark,
    loose_id,
    placeholders,
    plain_column,
    read_ids,
    read_labels,
    read_numbers,
    require,
    role_headers,
    time_format,
    typed_events,
    whole_if_possible,
)
from whyrec.sources._files import find_table
from whyrec.sources._source import Events, Source
from whyrec.sources.tables._commonest import commonest_rows
from whyrec.sources.tables._forms import read_table
from whyrec.sources.tables._header import IdHeaders
from whyrec.sources.tables._shapes import as_events, one_item_a_row, pivoted, unnested


class TablesSource(Source):
    """Each file is read once. What reading counts is kept, and added to a caller's tally."""

    are_reviews = False

    def __init__(
        self,
        folder: Path,
        skip_broken: bool,
        columns: ColumnSettings,
        files: FileSettings | None = None,
    ) -> None:
        super().__init__(folder, skip_broken, files)
        self._columns, self._item_columns = columns, columns.for_items()
        self._line_tally, self._item_tally = Tally(), Tally()
        named, items = self.files.interactions, self.files.items
        self._path = folder / named if named else find_table(folder, "interactions")
        self._items_path = folder / items if items else None
        if not (items or named):
            self._items_path = find_table(folder, "items")

    def field_name(self, header: str) -> str:
        return self._item_columns.our_name(header)

    @cached_property
    def _lines(self) -> Table:
        columns, reading = self._columns, self.reading("interactions", self._line_tally)
        table = read_table(self._path, reading, IdHeaders([columns.user_id, "user_id"]))
        table = as_events(table, self.files, columns)
        roles, required = role_headers(table, columns), ["user_id", "item_id"]
        if columns.timestamp and (columns.is_written or columns.timestamp != "timestamp"):
            required.append("timestamp")
        required += [r for r in ("quantity", "event") if getattr(columns, r) not in (None, r)]
        require(table, roles, columns, *required)
        return one_item_a_row(table, roles["item_id"], self.files.item_separator)

    @cached_property
    def _roles(self) -> dict[str, str]:
        return role_headers(self._lines, self._columns)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        rows = typed_events(self._lines, self._roles, self._columns)
        if self._columns.loose_ids and self._items_path:
            listed = self._listed[1].categories
            counts = Counter(map(loose_id, listed))
            own = {loose_id(name): name for name in listed if counts[loose_id(name)] == 1}
            respelt = rows.item_id.map(lambda name: own.get(loose_id(name), name), "ignore")
            rows["item_id"] = respelt.astype("category")
        return rows

    def events(
        self, tally: Tally, numbers: Collection[str] = (), labels: Collection[str] = ()
    ) -> Events:
        rows, decimal = self._rows, self._columns.decimal
        measures = {}
        for name in numbers:
            column = self._named(name, "cleaning.at_least")
            is_rating = column.header == self._roles.get("rating")
            measures[name] = read_numbers(column, "either" if is_rating else decimal)
        named = {name: read_labels(self._named(name, "cleaning.keep")) for name in labels}
        is_sound = ~self._lines.is_broken
        tally.add(self._line_tally)
        tally.read["interactions"] += int(is_sound.sum())
        tally.warnings |= self._warnings()
        return Events(
            rows if is_sound.all() else rows[is_sound].reset_index(drop=True),
            {name: pd.Series(cells[is_sound]) for name, cells in measures.items()},
            {name: pd.Series(cells[is_sound]) for name, cells in named.items()},
            self._columns.rating_scale,
        )

    def event_columns(
        self, rows: pd.DataFrame, tally: Tally
    ) -> tuple[pd.DataFrame, dict[str, str]]:
        lines, roles, is_sound = self._lines, self._roles, ~self._lines.is_broken
        cells = {
            roles[role]: pd.Series(whole_if_possible(rows[role].to_numpy()))
            for role in ("rating", "quantity")
            if role in rows
        }
        time = lines[roles["timestamp"]] if "timestamp" in roles else None
        # Epoch times and counters stay the numbers that they are.
        if (
            time
            and time.cells.dtype.kind != "M"
            and time_format(time, self._columns).pattern != "epoch"
        ):
            cells[time.header] = pd.Series(as_moments(rows.timestamp.to_numpy()))
        headers = [h for h in lines.headers if h not in (roles["user_id"], roles["item_id"])]
        for header in (header for header in headers if header not in cells):
            cells[header] = plain_column(lines[header], self._columns)[is_sound].reset_index(
                drop=True
            )
        tally.warnings |= self._line_tally.warnings
        return pd.DataFrame(cells, rows.index, headers, copy=False), roles

    def _named(self, name: str, setting: str) -> Column:
        """By your header, or by our name."""
        lines = self._lines
        if header := lines.find(name) or self._roles.get(name.lower()):
            return lines[header]
        names = {self._columns.our_name(header): header for header in lines.headers}
        if name in names:
            return lines[names[name]]
        hint = suggest(name.lower(), names)
        raise WhyrecError(f"{setting}: {lines.name} has no column '{name}'. {hint}")

    def _warnings(self) -> dict[str, str]:
        """What `init` would have settled, where it has not seen these lines."""
        lines, roles, warnings = self._lines, self._roles, {}
        if "timestamp" not in roles:
            warnings["times"] = (
                f"{self._path.name} has no times, so its row order stands for them. If it does"
                " have some, set columns.timestamp to their header."
            )
        if not self.files.item_separator and (mark := list_mark(lines[roles["item_id"]])):
            warnings["lists"] = (
                f"The cells of {roles['item_id']} look like lists, but each is taken as one id. If"
                f" they are lists, set files.item_separator to {mark!r}."
            )
        suspects = placeholders(lines_by_id(lines[roles["user_id"]]))
        if nobody := [name for name in suspects if name not in self._columns.missing_ids]:
            warnings["placeholder"] = (
                f"The user '{nobody[0]}' looks like a placeholder, but counts as one person. If it"
                " is one, add it to columns.missing_ids."
            )
        return warnings

    def review_texts(self, kept: np.ndarray) -> Iterator[str] | None:
        if "text" not in self._roles:
            return None
        column = self._lines[self._roles["text"]]
        return iter(column.spread(column.texts)[~self._lines.is_broken][kept])

    @cached_property
    def _listed(self) -> tuple[Table, pd.Categorical]:
        """The items' rows without their ids, and those ids."""
        columns, path = self._item_columns, self._items_path
        if path is None:
            ids, roles = self._rows.item_id.array, self._roles
            kept = [columns.our_name(h) for h, kind in columns.kinds.items() if kind != "ignore"]
            own = {columns.our_name(header): header for header in self._lines.headers}
            names = dict.fromkeys(["title", *kept, "description"])
            headers = [own[name] for name in names if name in own]
            table = commonest_rows(self._lines, ids, headers, roles.get("quantity"))
            return table, pd.Categorical(ids.categories, ids.categories)
        reading = self.reading("items", self._item_tally)
        table = read_table(path, reading, IdHeaders([columns.item_id, "item_id"]))
        table = unnested(table, reading.setting("records"))
        roles = role_headers(table, columns.model_copy(update={"quantity": None, "event": None}))
        if not columns.is_written and "user_id" in roles and "timestamp" in roles:
            raise WhyrecError(f"{path} holds interactions, not items. Swap the files.")
        if (header := roles.get("item_id")) is None:
            raise WhyrecError(
                f"{path} has no '{columns.item_id}' column; it has {', '.join(table.headers[:40])}."
                " Set columns.catalogue_id to your column's name, or check that the files are not"
                " swapped."
            )
        if self.files.properties:
            table = pivoted(table, header, self.files.properties)
        ids, is_sound = read_ids(table[header]), ~table.is_broken
        return table.with_cells(table.cells.drop(columns=header)[is_sound]), ids[is_sound]

    def items(self, wanted: set[str] | None, tally: Tally) -> RawItems:
        table, ids = self._listed[0], pd.Series(self._listed[1])
        tally.add(self._item_tally)
        tally.read["items"] += len(table)
        is_kept = np.ones(len(table), bool)
        for reason, unwanted in {
            "no item id": ids.isna(),
            "no interactions": ~ids.isin(wanted) if wanted is not None else False,
            "repeated item": ids.duplicated(),
        }.items():
            tally.drop("items", reason, (is_kept & unwanted).sum())
            is_kept &= ~np.asarray(unwanted)
        chosen = set(self._rows.item_id.cat.categories) if wanted is None else wanted
        _warn_of_near_ids(chosen, set(ids.cat.categories), tally)
        named = ItemColumns(table.with_cells(table.cells[is_kept]), self._item_columns)
        named.refuse_unknown_kinds()
        # The ids are another column's, as `columns` says.
        named.headers.pop("item_id", None)
        kinds = {name: self._kind(named, name) for name in named.headers}
        if self._columns.is_written and (new := kinds.keys() - {*named.asked, *TEXT_COLUMNS}):
            listed = ", ".join(name for name in kinds if name in new)
            tally.warnings["unlisted"] = f"Passed over, as columns.kinds lacks them: {listed}."
        kinds = {name: kind for name, kind in kinds.items() if kind != "ignore"}
        cells = {"item_id": pd.Series(ids[is_kept].tolist(), dtype=object)}
        for name, kind in kinds.items():
            cells[name] = named.typed(name, kind)
            if kind == "text" and self._columns.unlisted:
                cells[name] = _spelt_lists(named[name], cells[name])
        if tally.dropped["items"]["repeated item"]:
            _gather_labels(ItemColumns(table, self._item_columns), ids, kinds, cells)
        return RawItems(pd.DataFrame(cells), kinds, separators=named.marks)

    def _kind(self, named: ItemColumns, name: str) -> str:
        if name in named.asked or name in TEXT_COLUMNS or self._columns.unlisted == "infer":
            return named.kind(name)[0]
        return "ignore" if self._columns.is_written else basic_kind(name, named[name])


def _spelt_lists(column: Column, texts: pd.Series) -> pd.Series:
    """A column of text in which every cell spells out a list is read as those lists."""
    stated = column.stated(len(texts))
    if not all(as_list(value) is not None for value in stated):
        return texts
    return pd.Series(column.spread(cell_text(as_list(v)) for v in column.values), dtype=object)


def _gather_labels(
    named: ItemColumns, ids: pd.Series, kinds: dict[str, str], cells: dict[str, pd.Series]
) -> None:
    """An item with several rows has the labels of them all."""
    for name in (name for name, kind in kinds.items() if kind == "labels"):
        labels = named.typed(name, "labels").str.split("|").set_axis(ids.astype(object)).explode()
        joined = labels.dropna().groupby(level=0).agg(lambda own: "|".join(dict.fromkeys(own)))
        cells[name] = cells["item_id"].map(joined)


def _warn_of_near_ids(chosen: set[str], listed: set[str], tally: Tally) -> None:
    unlisted = chosen - listed
    spellings = {loose_id(item_id): item_id for item_id in sorted(listed)} if unlisted else {}
    if near := sorted(item_id for item_id in unlisted if loose_id(item_id) in spellings):
        one, other = near[0], spellings[loose_id(near[0])]
        how = "a leading zero" if one.startswith("0") or other.startswith("0") else "a final .0"
        tally.warnings["near ids"] = (
            f"The two files spell {len(near):,} of the item ids differently, so those have no"
            f" metadata: '{one}' and '{other}' differ only by"
            f" {'case' if one.lower() == other.lower() else how}. If they are the same items, set"
            " columns.loose_ids=true."
        )


def read_pairs(path: Path) -> list[tuple[str, str]]:
    """The distinct rows of a table with `user_id` and `item_id` columns."""
    table, columns = read_table(path, Reading("pairs"), IdHeaders(["user_id"])), ColumnSettings()
    roles = role_headers(table, columns)
    require(table, roles, columns, "user_id", "item_id")
    users, items = (read_ids(table[roles[role]]) for role in ("user_id", "item_id"))
    if (is_half := users.isna() | items.isna()).any():
        place = table.place(table.cells.index[is_half.argmax()])
        raise WhyrecError(f"{place}: a pair needs both a user_id and an item_id.")
    return list(dict.fromkeys(zip(users, items, strict=True)))
