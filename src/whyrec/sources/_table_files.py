"""Read a delimited, Excel, JSON or Parquet file as rows of cells, however it was saved."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from whyrec.core import WhyrecError, suggest
from whyrec.sources._cells import cell_text
from whyrec.sources._files import (
    MAX_LINE_BYTES,
    SUFFIXES,
    WORKBOOKS,
    LineReader,
    parts_of,
    refuse_archive,
    suffix,
)
from whyrec.sources._record_files import Row, json_rows, parquet_rows, refuse_repeats
from whyrec.sources._settings import header_key
from whyrec.sources._source import Source, Tally

_MAX_TITLE_LINES = 50
_SEPARATORS = (",", "\t", ";", "|", "::")
_QUOTES: dict[str | None, dict[str, Any]] = {
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}
_QUOTES_FIX = 'set files.quotes to none (they are plain text) or backslash (they are written \\")'


class _Line(NamedTuple):
    number: int
    cells: list[str]
    separator: str | None = None


class TableFile:
    """The header is the first row that holds one of `id_headers`, unless `files.header` says.

    A file whose schema is unknown may have none of them. Then `likely_ids` is a pattern of headers
    to try next, and failing those the header is the first row of its table.
    """

    def __init__(
        self,
        source: Source,
        path: Path,
        table: str,
        id_headers: list[str],
        likely_ids: str | None = None,
    ) -> None:
        if not path.exists():
            raise WhyrecError(f"{path} does not exist. Set files.{table} to your file's name.")
        refuse_archive(path)
        self._source, self.path, self.table = source, path, table
        self._id_headers, self._likely_ids = id_headers, likely_ids
        self._id_keys = set(map(header_key, id_headers))
        self.separator: str | None = None

    def _setting(self, name: str) -> Any:
        return self._source.files.of(self.table, name)

    def rows(self, tally: Tally) -> Iterator[tuple[str, Row]]:
        """Each row that isn't blank, after the place where it stands."""
        for part in parts_of(self.path):
            lines = LineReader(self._source, part, self.table, tally)
            form = suffix(part) if suffix(part) in SUFFIXES else suffix(self.path)
            if form in (".parquet", ".pq"):
                rows = parquet_rows(lines)
            elif form in WORKBOOKS:
                rows = self._sheet_rows(lines)
            elif "json" in form:
                rows = json_rows(lines, self._id_keys)
            else:
                rows = self._delimited_rows(lines)
            # A partitioned table keeps some of its columns in its folders' names.
            folders = part.relative_to(self.path).parts[:-1]
            shared = dict(name.split("=", 1) for name in folders if "=" in name)
            for row in rows:
                yield lines.place, shared | row if shared else row

    def _sheet_rows(self, lines: LineReader) -> Iterator[Row]:
        try:
            with CalamineWorkbook.from_path(lines.path) as book:
                names, name = book.sheet_names, self._setting("sheet")
                if name not in (None, *names):
                    raise WhyrecError(f"files.sheet: there is no '{name}'. {suggest(name, names)}")
                sheets = {n: book.get_sheet_by_name(n) for n in ([name] if name else names)}
        except CalamineError as error:
            raise WhyrecError(f"{lines.path} is no workbook ({error}). Save it again.") from None
        tops = {
            key: [
                _Line(number, list(map(cell_text, cells)))
                for number, cells in enumerate(sheet.to_python(False, _MAX_TITLE_LINES), 1)
            ]
            for key, sheet in sheets.items()
        }
        name = next((key for key, top in tops.items() if self._with_ids(top)), next(iter(tops)))
        if len(sheets) > 1:
            lines.tally.warnings[f"sheets of {self.table}"] = (
                f"The {self.table} are read from the sheet '{name}' of {lines.path.name}."
                f" files.sheet.{self.table} chooses another."
            )
        header, sheet = self._header(tops[name]), sheets[name].to_python(skip_empty_area=False)
        return _under(
            header.cells, islice(lines.numbered(sheet, "row"), header.number, None), lines
        )

    def _delimited_rows(self, lines: LineReader) -> Iterator[Row]:
        csv.field_size_limit(MAX_LINE_BYTES)
        given, top = self._setting("separator"), []
        peek = LineReader(self._source, lines.path, self.table, Tally())
        for line in islice(peek, _MAX_TITLE_LINES):
            peek.accept()
            ways = [
                _Line(peek.number, next(self._split([line], mark, strict=False), []), mark)
                for mark in ([given] if given else _SEPARATORS)
            ]
            top += sorted(ways, key=lambda way: -len(way.cells))
        header = self._header(top)
        self.separator = header.separator
        text = dropwhile(lambda _: lines.number <= header.number, lines)
        return _under(header.cells, self._records(text, header, lines), lines)

    def _split(self, text: Iterable[str], separator: str, strict: bool) -> Iterator[list[str]]:
        if len(separator) > 1:
            return (line.split(separator) for line in text)
        quotes = _QUOTES.get(self._setting("quotes"), {})
        return csv.reader(text, delimiter=separator, strict=strict, skipinitialspace=True, **quotes)

    def _records(
        self, text: Iterable[str], header: _Line, lines: LineReader
    ) -> Iterator[list[str]]:
        separator = header.separator or ","
        reader = self._split(text, separator, strict=True)
        while True:
            began = max(lines.number, header.number) + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if lines.number > began:
                    raise WhyrecError(
                        f"{lines.path}, line {began}: a quote is never closed. Close it, double it"
                        f" inside quotes, or {_QUOTES_FIX}."
                    ) from None
                lines.refuse(f"a stray quote ({error})", f"Fix it, {_QUOTES_FIX}")
                continue
            if lines.number > began and not self._setting("quotes"):
                widths = [line.count(separator) + 1 for line in separator.join(cells).split("\n")]
                if len(widths) > 1 and set(widths) == {len(header.cells)}:
                    lines.tally.warnings[f"quotes of {self.table}"] = (
                        f"{lines.path}, line {began}: a quoted cell spans {len(widths)} lines that"
                        " each look like a row. Set files.quotes to none if they are rows, or to"
                        " double if they are one cell."
                    )
            yield cells

    def _with_ids(self, top: list[_Line]) -> list[_Line]:
        keys = [(line, [*filter(None, map(header_key, line.cells))]) for line in top]
        found = [line for line, own in keys if self._id_keys.intersection(own)]
        if found or not self._likely_ids:
            return found
        pattern = re.compile(self._likely_ids)
        return [line for line, own in keys if len(own) > 1 and any(map(pattern.fullmatch, own))]

    def _header(self, top: list[_Line]) -> _Line:
        """`top` has the first lines, each cut at every separator in turn, the most cells first."""
        given = self._setting("header")
        top = [line for line in top if any(cell.strip() for cell in line.cells)]
        if not top:
            raise WhyrecError(f"{self.path} has no rows. Check that it is the right file.")
        if given is False or isinstance(given, list):
            numbers = [str(n + 1) for n in range(len(top[0].cells))]
            return _Line(0, given or numbers, top[0].separator)
        if type(given) is int:
            found = [line for line in top if line.number == given]
        else:
            found = self._with_ids(top)
            if not found and self._likely_ids:
                found = [line for line in top if _starts_table(line, top)] or top
        if not found:
            start = (top[0].separator or ",").join(top[0].cells).strip()
            setting = "catalogue_id" if self.table == "items" else "user_id"
            raise WhyrecError(
                f"{self.path} has no header with '{self._id_headers[0]}'; it starts {start[:80]!r}."
                f" Set columns.{setting} to your column's name, check files.separator"
                " and that the files are not swapped, or name the columns in files.header."
            )
        cells = [cell.strip() for cell in found[0].cells]
        while not cells[-1]:
            cells.pop()
        refuse_repeats(self.path, cells)
        return found[0]._replace(cells=cells)


def _starts_table(line: _Line, top: list[_Line]) -> bool:
    """Unlike a title, a header names most of the cells of some row below it."""
    below = (o.cells for o in top if o.number > line.number and o.separator == line.separator)
    names = sum(bool(cell.strip()) for cell in line.cells)
    return names > 1 and any(names <= len(cells) < 2 * names for cells in below)


def _under(header: list[str], records: Iterable[list[Any]], lines: LineReader) -> Iterator[Row]:
    for record in records:
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in record]
        if cells.count("") == len(cells) or cells == header:
            continue
        if len(cells) < len(header) or any(cells[len(header) :]):
            lines.refuse(f"{len(cells)} cells under a header of {len(header)}")
        else:
            lines.accept()
            row = dict(zip(header, cells, strict=False))
            # A column without a name is a saved index.
            row.pop("", None)
            yield row
