"""Read a user's files once, and write down a schema that leaves a run nothing to guess."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.core import WhyrecError
from whyrec.data import (
    DECIMAL_MARKS,
    ROLE_NAMES,
    ROLES,
    ColumnSettings,
    FileSettings,
    ItemColumns,
    SchemaRow,
    Table,
    decimal_mark,
    example_of,
    header_key,
    is_empty,
    label_separator,
    lines_by_id,
    list_mark,
    one_pattern,
    optional_columns,
    placeholders,
    plain_headers,
    rating_scale,
    read_ids,
    read_times,
    time_format,
    title_header,
    two_spellings,
)
from whyrec.sources.tables import _notes, _roles, _shapes
from whyrec.sources.tables._commonest import commonest_rows
from whyrec.sources.tables._opening import opened, with_names
from whyrec.sources.tables._roles import FLAGS, Found, headers_for, named_header
from whyrec.sources.tables._users import survey_users


class Survey:
    """What `files` and `columns` already set is kept, and the rest is decided.

    `problems` would stop a run until a setting or the file is changed. `notes` would not.
    `keep` is for `cleaning.keep`. `has_baskets` says that most lines share their user and time.
    """

    def __init__(self, folder: Path, files: FileSettings, columns: ColumnSettings) -> None:
        self.rows: list[SchemaRow] = []
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.keep: dict[str, list[str]] = {}
        self.has_baskets = False
        self.files = with_names(folder, files)
        self.columns = columns.model_copy(update={"unlisted": "ignore"})
        self._given = columns.model_dump(exclude_defaults=True)
        self._given |= columns.model_dump(include=columns.model_fields_set & FLAGS.keys())
        ids = {"interactions": columns.user_id, "items": columns.for_items().item_id}
        ids["users"] = columns.profile_id or columns.user_id
        read = {
            table: opened(folder / name, table, id_header, files)
            for table, id_header in ids.items()
            if (name := getattr(self.files, table))
        }
        self._record_forms(read)
        readings = [table.reading for table in read.values() if table.reading]
        try:
            self._lines = self._as_events(read["interactions"])
            items = read.get("items")
            self._items = items and _shapes.unnested(items, files.of("items", "records"))
            self._settle(self._line_roles())
            if "users" in read:
                self.columns, rows = survey_users(read["users"], self.columns, self._user_ids)
                self.rows += rows
        except WhyrecError as error:
            # A header that could not be read is the likelier cause.
            faults = [reading.first_problem() for reading in readings if reading.first_problem]
            raise WhyrecError("\n".join([*faults, str(error)])) from None
        for reading in readings:
            self.notes += reading.tally.warnings.values()
            self.problems += [reading.first_problem()] if reading.first_problem else []

    def _set(self, **columns: Any) -> None:
        self.columns = self.columns.model_copy(update=columns)

    def _set_files(self, **files: Any) -> None:
        self.files = self.files.model_copy(update=files)

    def _note(self, note: str | None) -> None:
        self.notes += [note] if note else []

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except WhyrecError as error:
            self.problems.append(str(error))

    def _add_row(self, table: Table, header: str, name: str, kind: str, reason: str) -> None:
        example = example_of(table[header])
        self.rows.append(SchemaRow(Path(table.name).name, header, name, kind, example, reason))

    def _record_forms(self, read: dict[str, Table]) -> None:
        separators = {name: table.separator for name, table in read.items() if table.separator}
        quotes = {
            n: t.reading.setting("quotes") for n, t in read.items() if t.separator and t.reading
        }
        for setting, values in (("separator", separators), ("quotes", quotes)):
            one = next(iter(values.values()), None)
            self._set_files(**{setting: values if len({*values.values()}) > 1 else one})
        for name, way in quotes.items():
            if way in ("none", "backslash"):
                how = "as plain text" if way == "none" else 'as written \\" in a cell'
                self._note(f"Quotes in {Path(read[name].name).name} are read {how} (files.quotes).")

    def _as_events(self, table: Table) -> Table:
        if self.files.wide:
            self._find_wide_roles(table)
        elif not self.files.of("interactions", "records"):
            self._find_records(_shapes.flattened(table))
        return _shapes.as_events(table, self.files, self.columns)

    def _find_wide_roles(self, table: Table) -> None:
        """The columns that are no items."""
        for role, headers in {"user_id": table.headers, "item_id": table.headers[:1]}.items():
            if role not in self._given and (tiers := headers_for(role, headers)):
                self._set(**{role: tiers[0][0]})
        if "timestamp" not in self._given:
            found = _roles.time_header(table, [], self.columns.date_format)
            self._set(timestamp=found and found[0])

    def _find_records(self, table: Table) -> None:
        """Where the item's id is only in a column's lists of records, each record is a row."""
        given, nested = self._given.get("item_id"), _shapes.listed_records(table)

        def has_item(headers: list[str]) -> bool:
            if given:
                return header_key(given) in map(header_key, headers)
            return bool(headers_for("item_id", headers))

        found = [h for h, keys in nested.items() if has_item([*keys, *(f"{h}.{k}" for k in keys)])]
        if len(found) == 1 and not has_item([h for h in table.headers if h not in nested]):
            own = self.files.of("items", "records")
            self._set_files(records={"interactions": found[0], "items": own} if own else found[0])
            self._note(f"Each record in {found[0]} is read as a line (files.records).")

    def _line_roles(self) -> dict[str, Found]:
        given, roles = self._given, dict[str, Found]()
        for role in (
            "user_id",
            "item_id",
            "rating",
            "text",
            "split",
            "timestamp",
            "quantity",
            "event",
        ):
            lines, taken = self._lines, [header for header, _ in roles.values()]
            found: Found | None = None
            if role == "item_id" and role in given:
                found = self._item_header(given[role])
            elif role in given:
                found = named_header(lines, role, given[role]) if given[role] else None
            elif role == "timestamp":
                found = _roles.time_header(lines, taken, self.columns.date_format)
            elif role not in ("quantity", "event"):
                found = _roles.line_header(lines, role)
            elif len(plain := plain_headers(lines, role, self.columns, taken)) == 1:
                found = plain[0], "its header says so"
            elif plain:
                self._note(f"The {role} could be {' or '.join(plain)}. Set columns.{role} to one.")
            if found and found[0] in taken:
                raise WhyrecError(
                    f"'{found[0]}' has two roles. Give --user, --item and --time one each."
                )
            if found and role in ("user_id", "item_id") and is_empty(lines[found[0]]):
                raise _roles.empty_column(lines, found[0], role)
            if found and role == "item_id":
                self._part_lists(found[0])
            roles |= {role: found} if found else {}
        self._set(**dict.fromkeys([*ROLES, *ROLE_NAMES]) | {r: h for r, (h, _) in roles.items()})
        return roles

    def _item_header(self, name: str) -> Found:
        """The name that was given may be the one that the items file uses."""
        if not self._lines.find(name) and self._items and (header := self._items.find(name)):
            return _roles.matching_header(self._lines, {*self._items[header].texts}, "--item")
        return named_header(self._lines, "item_id", name)

    def _part_lists(self, header: str) -> None:
        lines, items = self._lines, self._items
        if not self.files.item_separator:
            listed = {text for h in items.headers[:20] for text in items[h].texts} if items else ()
            self._set_files(item_separator=list_mark(lines[header], listed))
        self._lines = _shapes.one_item_a_row(lines, header, mark := self.files.item_separator)
        if self._lines is not lines:
            how = f", with {mark!r} between them (files.item_separator)" if mark else ""
            self._note(f"{header} holds lists of items{how}. Each item is read as a line.")
        else:
            self._note(_notes.possible_lists_note(lines[header]))

    def _settle(self, roles: dict[str, Found]) -> None:
        lines, headers = self._lines, {role: header for role, (header, _) in roles.items()}
        users, items = (self._ids(role, headers[role]) for role in ("user_id", "item_id"))
        self._user_ids = users.categories.tolist()
        self.notes += _notes.user_notes(lines, headers["user_id"], pd.Series(users))
        if "timestamp" in roles:
            moments = pd.DataFrame({"user": users.codes, "time": lines[headers["timestamp"]].codes})
            self.has_baskets = bool(moments[users.codes >= 0].duplicated().mean() > 0.5)
            with self._noting_problems():
                form = self._settle_times(headers["timestamp"])
                header, reason = roles["timestamp"]
                roles["timestamp"] = header, f"{reason}; read as {form}"
        else:
            self._note("There are no times, so the row order stands for them. See --time.")
        for role, (header, reason) in roles.items():
            self._add_row(lines, header, role, ROLE_NAMES[role], reason)
        others = [header for header in lines.headers if header not in headers.values()]
        passed = {h: why for h in others if (why := self._why_passed_over(h, headers["item_id"]))}
        if self._items:
            table = self._listed_items(self._items, items)
            self.item_count = len(table)
        else:
            kept = [header for header in others if header not in passed]
            table = commonest_rows(lines, items, kept, headers.get("quantity"))
            self.item_count = len(items.categories)
        self._describe_items(table)
        self._settle_decimal(table, headers.get("quantity"))
        if not self._items:
            self._set(kinds=self.columns.kinds | dict.fromkeys(passed, "ignore"))
        for header, reason in passed.items():
            self._add_row(lines, header, "", "ignore", reason)
        with self._noting_problems():
            self._describe_choices(headers)

    def _ids(self, role: str, header: str) -> pd.Categorical:
        setting = "missing_ids" if role == "user_id" else "missing_item_ids"
        if setting not in self._given:
            lines = lines_by_id(self._lines[header])
            found = placeholders(lines)
            if role == "item_id":
                # An item may well be number 0, and one that is listed is an item.
                listed = self._items.cells if self._items else pd.DataFrame()
                found = [i for i in found if i.strip("0") and not listed.isin([i]).any(axis=None)]
            self._set(**{setting: found})
            for name in found:
                self._note(
                    f"The {ROLE_NAMES[role]} '{name}' ({lines[name]:,} of the lines) is a"
                    f" placeholder, and is taken as none (columns.{setting})."
                )
        if twin := two_spellings(self._lines[header].texts.tolist()):
            self._note(f"In {header}, {twin} and {twin.partition('.')[0]} are taken as one id.")
        return read_ids(self._lines[header], self.columns.missing(role))

    def _settle_times(self, header: str) -> str:
        column = self._lines[header]
        found = time_format(column, self.columns)
        read_times(column, found)
        if pattern := one_pattern(column, found):
            self._set(date_format=pattern)
        else:
            self._set(date_order="day_first" if found.day_first else "month_first")
        return pattern or f"dates of any form, {'day' if found.day_first else 'month'} first"

    def _why_passed_over(self, header: str, item_header: str) -> str | None:
        if self._items:
            return "the items have their own file"
        named = [*self.columns.kinds, self._given.get("title"), self._given.get("description")]
        if header_key(header) in map(header_key, filter(None, named)):
            return None
        return _roles.why_not_of_the_item(self._lines, header, item_header)

    def _listed_items(self, items: Table, chosen: pd.Categorical) -> Table:
        """The first row of each item, without its id."""
        own = self.columns.item_id
        if name := self._given.get("catalogue_id"):
            header, reason = named_header(items, "catalogue_id", name)
        elif found := items.find(own) or items.find(self._given.get("item_id", own)):
            header, reason = found, "its header says so"
        else:
            ids = set(chosen.categories)
            header, reason = _roles.matching_header(items, ids, "columns.catalogue_id")
        self._set(catalogue_id=None if header == own else header)
        self._add_row(items, header, "item_id", "item", reason)
        if self.files.properties:
            items = _shapes.pivoted(items, header, self.files.properties)
        self._note(_notes.repeated_items_note(items, header))
        listed = pd.Series(read_ids(items[header]))
        is_first = (listed.notna() & ~listed.duplicated()).to_numpy()
        return items.with_cells(items.cells.drop(columns=header)[is_first])

    def _describe_items(self, table: Table) -> None:
        texts = _roles.text_headers(ItemColumns(table, self.columns.for_items()))
        for role in texts.keys() & self._given.keys():
            header = self._given[role] and named_header(table, role, self._given[role])[0]
            texts = {other: None if h == header else h for other, h in texts.items()}
            texts[role] = header
        self._set(**texts)
        named = ItemColumns(table, self.columns.for_items())
        named.refuse_unknown_kinds()
        kinds, marks = {}, dict(self.columns.label_separators)
        for name, header in named.headers.items():
            kinds[header], reason = named.kind(name)
            if name == "title" and name not in self._given and not title_header([header]):
                reason += ", as it best tells the items apart in words"
            if kinds[header] == "labels":
                marks.setdefault(header, label_separator(table[header].values))
            if not self._items and kinds[header] != "ignore":
                reason += "; each item's commonest"
            self._add_row(table, header, name, kinds[header], reason)
        self._set(kinds=kinds, label_separators=marks)

    def _settle_decimal(self, items: Table, quantity: str | None) -> None:
        """One column's mark settles another's, unless some column shows the other mark."""
        headers = [header for header, kind in self.columns.kinds.items() if kind == "number"]
        numbers = [items[header] for header in headers]
        shown = set()
        for column in [*numbers, self._lines[quantity]] if quantity else numbers:
            with suppress(WhyrecError):
                shown.add(decimal_mark(column))
        decimals = [name for name, mark in DECIMAL_MARKS.items() if mark in shown]
        if len(decimals) == 1 and not self.columns.decimal:
            self._set(decimal=decimals[0])
        columns = self.columns.for_items()
        for header in headers:
            with self._noting_problems():
                ItemColumns(items, columns).typed(columns.our_name(header), "number")

    def _describe_choices(self, headers: dict[str, str]) -> None:
        rows = pd.DataFrame(optional_columns(self._lines, headers, self.columns))
        if "quantity" in rows:
            self._note(_notes.returns_note(headers["quantity"], rows.quantity))
        if "event" in rows:
            self._note(_notes.event_types_note(headers["event"], rows.event))
        for header in set(self._lines.headers) - set(headers.values()):
            if undone := _notes.undone_statuses(column := self._lines[header]):
                statuses = dict.fromkeys(text.strip() for text in column.texts)
                self.keep[header] = [status for status in statuses if status not in undone]
                self._note(
                    f"Lines whose {header} is {' or '.join(undone)} are dropped, and so is any"
                    f" status that this file lacks (cleaning.keep.{header})."
                )
        if "rating" in rows and (scale := self.columns.rating_scale or rating_scale(rows.rating)):
            self._set(rating_scale=scale)
            self._note(_notes.ratings_note(rows.rating, *scale))
