"""Read a user's files once, and write down a schema that leaves a run nothing to guess."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from whyrec.core import WhyrecError
from whyrec.sources._cells import (
    DECIMAL_MARKS,
    Cell,
    any_number,
    cell_text,
    decimal_mark,
    is_blank,
)
from whyrec.sources._item_table import commonest_rows, numbers_of
from whyrec.sources._kinds import header_words
from whyrec.sources._labels import label_separator
from whyrec.sources._record_files import Row
from whyrec.sources._roles import (
    FLAGS,
    LIKELY_IDS,
    QUANTITY_WORDS,
    Found,
    least_value_note,
    line_header,
    matching_header,
    named_header,
    text_headers,
    time_header,
    why_not_of_the_item,
)
from whyrec.sources._samples import Sample, sample_of, with_names
from whyrec.sources._schema import SchemaRow, example_of, item_kinds
from whyrec.sources._settings import ROLE_NAMES, ROLES, ColumnSettings, FileSettings, header_key
from whyrec.sources._source import Tally
from whyrec.sources._times import one_pattern, time_examples, time_format


class Survey:
    """What `files` and `columns` already set is kept, and the rest is decided.

    `problems` would stop a run until a setting or the file is changed. `notes` would not.
    """

    def __init__(self, folder: Path, files: FileSettings, columns: ColumnSettings) -> None:
        self.rows: list[SchemaRow] = []
        self.notes: list[str] = []
        self.problems: list[str] = []
        self.columns = columns.model_copy(update={"unlisted": "ignore"})
        self._given = columns.model_dump(exclude_defaults=True)
        self._given |= columns.model_dump(include=columns.model_fields_set & FLAGS.keys())
        self._samples: dict[str, Sample] = {}
        self._numbers: list[tuple[str, list[Cell], str | None]] = []
        self.files = with_names(folder, files)
        ids = {"interactions": columns.user_id, "items": columns.for_items().item_id}
        for table, id_header in ids.items():
            if name := getattr(self.files, table):
                self._samples[table] = sample_of(
                    folder / name, table, id_header, LIKELY_IDS[table], files
                )
        self._lines, self._items = self._samples["interactions"], self._samples.get("items")
        self._record_forms()
        try:
            self._describe_items(self._line_roles())
        except WhyrecError as error:
            # A header that could not be read is the likelier cause.
            raise WhyrecError("\n".join([*self.problems, str(error)])) from None
        self._read_all_lines()
        self._settle_decimal()

    def _set(self, **columns: Any) -> None:
        self.columns = self.columns.model_copy(update=columns)

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except WhyrecError as error:
            self.problems += [str(error)] * (str(error) not in self.problems)

    def _record_forms(self) -> None:
        delimited = {table: s for table, s in self._samples.items() if s.file.separator}
        for name, values in (
            ("separator", {table: sample.file.separator for table, sample in delimited.items()}),
            ("quotes", {table: sample.quotes for table, sample in delimited.items()}),
        ):
            value = values if len({*values.values()}) > 1 else next(iter(values.values()), None)
            self.files = self.files.model_copy(update={name: value})
        for sample in self._samples.values():
            self.notes += sample.warnings.values()
            self.problems += filter(None, [sample.problem])
            if sample.quotes in ("none", "backslash"):
                how = "as plain text" if sample.quotes == "none" else 'as written \\" in a cell'
                self.notes.append(
                    f"Quotes in {sample.file.path.name} are read {how} (files.quotes)."
                )

    def _line_roles(self) -> dict[str, Found]:
        lines, given = self._lines, self._given
        roles: dict[str, Found] = {}
        for role in ("user_id", "item_id", "rating", "text", "split", "timestamp"):
            if role == "item_id" and role in given:
                found: Found | None = self._item_header(given[role])
            elif role in given:
                found = named_header(lines, role, given[role]) if given[role] else None
            elif role == "timestamp":
                found = time_header(lines, [header for header, _ in roles.values()], self.columns)
            else:
                found = line_header(lines, role)
            roles |= {role: found} if found else {}
        (header, count), *_ = Counter(header for header, _ in roles.values()).most_common()
        if count > 1:
            raise WhyrecError(f"'{header}' has two roles. Give --user, --item and --time one each.")
        self._set(**dict.fromkeys(ROLES) | {role: header for role, (header, _) in roles.items()})
        for role, (header, reason) in roles.items():
            self._add_row(lines, header, role, ROLE_NAMES[role], reason)
        if "timestamp" not in roles:
            self.notes.append("There are no times, so the row order stands for them. See --time.")
        users = {cell_text(row.get(roles["user_id"][0])) for _, row in lines.rows} - {""}
        blanks = sorted(filter(is_blank, users))
        # NA may be someone's id, but not among ids that are all numbers.
        are_numbers = [any_number(user) is not None for user in users if user not in blanks]
        if blanks and len(are_numbers) >= 5 and all(are_numbers) and "missing_ids" not in given:
            self._set(missing_ids=blanks)
            self.notes.append(f"The user '{blanks[0]}' is taken as none (columns.missing_ids).")
        return roles

    def _item_header(self, name: str) -> Found:
        """The name that was given may be the one that the items file uses."""
        if not self._lines.find(name) and self._items and (header := self._items.find(name)):
            return matching_header(self._lines, self._items.stated(header), "--item")
        return named_header(self._lines, "item_id", name)

    def _add_row(self, sample: Sample, header: str, name: str, kind: str, reason: str) -> None:
        example = example_of(sample.stated(header))
        self.rows.append(SchemaRow(sample.file.path.name, header, name, kind, example, reason))

    def _describe_items(self, roles: dict[str, Found]) -> None:
        lines, items, item_header = self._lines, self._items, roles["item_id"][0]
        others = [h for h in lines.headers if h not in [header for header, _ in roles.values()]]
        reasons = {header: self._why_passed_over(header, item_header) for header in others}
        passed = {header: reason for header, reason in reasons.items() if reason}
        if items:
            id_header, reason = self._catalogue_id(items, item_header)
            self._set(catalogue_id=None if id_header == item_header else id_header)
            self._add_row(items, id_header, "item_id", "item", reason)
            self._describe_columns(items, [h for h in items.headers if h != id_header], items.rows)
        else:
            headers = [header for header in others if header not in passed]
            with_ids = ((cell_text(row.get(item_header)), place, row) for place, row in lines.rows)
            self._describe_columns(lines, headers, [*commonest_rows(with_ids, headers).values()])
            self._set(kinds=self.columns.kinds | dict.fromkeys(passed, "ignore"))
        for header, reason in passed.items():
            self._add_row(lines, header, "", "ignore", reason)

    def _why_passed_over(self, header: str, item_header: str) -> str | None:
        if self._items:
            return "the items have their own file"
        named = [*self.columns.kinds, self._given.get("title"), self._given.get("description")]
        if header_key(header) in map(header_key, filter(None, named)):
            return None
        return why_not_of_the_item(self._lines, header, item_header)

    def _catalogue_id(self, items: Sample, item_header: str) -> Found:
        if name := self._given.get("catalogue_id"):
            return named_header(items, "catalogue_id", name)
        for name in (item_header, self._given.get("item_id", item_header)):
            if header := items.find(name):
                return header, "its header says so"
        return matching_header(items, self._lines.stated(item_header), "columns.catalogue_id")

    def _describe_columns(
        self, sample: Sample, headers: list[str], rows: list[tuple[str, Row]]
    ) -> None:
        cells = {header: [row.get(header) for _, row in rows] for header in headers}
        self._set(**self._text_roles(sample, cells))
        columns, kinds = self.columns.for_items(), {}
        marks = dict(columns.label_separators)
        for header, (kind, reason) in item_kinds(cells, columns).items():
            kinds[header] = kind
            if kind == "labels":
                marks.setdefault(header, label_separator(cells[header]))
            if kind == "number":
                column = [(place, row.get(header)) for place, row in rows]
                self._numbers.append((columns.our_name(header), column, sample.file.separator))
            if not self._items and kind != "ignore":
                reason += "; each item's commonest"
            self._add_row(sample, header, columns.our_name(header), kind, reason)
        known = {*map(columns.our_name, headers)}
        for name in columns.kinds:
            if columns.our_name(name) not in known and name not in known:
                named_header(sample, "kinds", name)
        self._set(kinds=kinds, label_separators=marks)

    def _text_roles(self, sample: Sample, cells: dict[str, list[Any]]) -> dict[str, str | None]:
        roles = text_headers(cells, self.columns.for_items())
        for role in roles.keys() & self._given.keys():
            header = self._given[role] and named_header(sample, role, self._given[role])[0]
            roles = {other: None if h == header else h for other, h in roles.items()} | {
                role: header
            }
        return roles

    def _read_all_lines(self) -> None:
        """A telling date or a return may come anywhere in the file."""
        lines, time = self._lines, self.columns.timestamp
        counted = [h for h in lines.headers if QUANTITY_WORDS & set(header_words(h))]
        counted += filter(None, [self.columns.rating])
        numbers: dict[str, Counter[str]] = defaultdict(Counter)

        def times() -> Iterator[Cell]:
            with self._noting_problems():
                for place, row in lines.file.rows(Tally()):
                    for header in counted:
                        numbers[header][cell_text(row.get(header))] += 1
                    yield place, row.get(time or "")

        examples = time_examples(times())
        if time:
            with self._noting_problems():
                self._settle_times(examples)
        for header, counts in numbers.items():
            place = str(lines.file.path)
            self._numbers.append((header, [(place, text) for text in counts], lines.file.separator))
            note = least_value_note(header, counts, is_rating=header == self.columns.rating)
            self.notes += filter(None, [note])

    def _settle_times(self, examples: list[Cell]) -> None:
        found = time_format(examples, self.columns)
        for place, value in examples:
            try:
                found.read(value)
            except ValueError as error:
                raise WhyrecError(f"{place}: {error}. Fix it, or that setting.") from None
        if pattern := one_pattern(examples, found):
            self._set(date_format=pattern)
        else:
            self._set(date_order="day_first" if found.day_first else "month_first")
        form = pattern or f"dates of any form, {'day' if found.day_first else 'month'} first"
        self.rows = [
            row._replace(reason=f"{row.reason}; read as {form}") if row.kind == "time" else row
            for row in self.rows
        ]

    def _settle_decimal(self) -> None:
        """One column's mark settles another's, unless some column shows the other mark."""
        marks = set()
        for name, cells, separator in self._numbers:
            with suppress(WhyrecError):
                marks.add(decimal_mark(cells, name, separator))
        shown = [name for name, mark in DECIMAL_MARKS.items() if mark in marks]
        if len(shown) == 1 and not self.columns.decimal:
            self._set(decimal=shown[0])
        for name, cells, separator in self._numbers:
            if name in {row.name for row in self.rows if row.kind == "number"}:
                with self._noting_problems():
                    numbers_of(name, cells, self.columns, separator)
