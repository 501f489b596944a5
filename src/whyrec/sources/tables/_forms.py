"""Read a delimited, Excel, JSON or Parquet file into a table, however it was saved."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from whyrec.core import WhyrecError, suggest
from whyrec.data import Reading, Table, any_number, cell_text
from whyrec.sources._files import SUFFIXES, WORKBOOKS, parts_of, refuse_archive, suffix
from whyrec.sources._lines import (
    DAMAGED_GZIP,
    check_nesting,
    not_text,
    open_text,
    parse_record,
    parsed_lines,
)
from whyrec.sources.tables._delimited import read_delimited
from whyrec.sources.tables._header import (
    MAX_TITLE_LINES,
    IdHeaders,
    Line,
    find_header,
    refuse_repeats,
)

MAX_DOCUMENT_BYTES = 2**28
# A list, an object set out over lines, or an object that starts with a list or an object.
_DOCUMENT = re.compile(r'\[|\{ *\n|(?P<wrapped>\{ *"[^"]+": *[\[{])')


def read_table(
    path: Path, reading: Reading, ids: IdHeaders, is_needed: Callable[[str], bool] = bool
) -> Table:
    """Without blank rows. Of a Parquet file, only the columns that are needed are read."""
    if not path.exists():
        raise WhyrecError(f"{path} does not exist. Set files.{reading.table} to your file's name.")
    refuse_archive(path)
    parts = []
    for part in parts_of(path):
        form = suffix(part) if suffix(part) in SUFFIXES else suffix(path)
        if form in (".parquet", ".pq"):
            table = _read_parquet(part, reading, is_needed)
        elif "json" in form:
            table = _read_json(part, reading, ids)
        else:
            read = _read_sheet if form in WORKBOOKS else read_delimited
            table = _tidied(read(part, reading, ids), reading)
        # A partitioned table keeps some of its columns in its folders' names.
        folders = part.relative_to(path).parts[:-1]
        shared = dict(name.split("=", 1) for name in folders if "=" in name)
        shared = {name: value for name, value in shared.items() if name not in table.headers}
        parts.append(table.with_cells(table.cells.assign(**shared)) if shared else table)
    if not (parts := [part for part in parts if len(part)]):
        reading.refuse_nothing_read()
        raise WhyrecError(f"{path} has no rows. Check that it is the right file.")
    return parts[0] if len(parts) == 1 else _joined(path, parts)


def _joined(path: Path, parts: list[Table]) -> Table:
    starts = np.cumsum([0, *(part.cells.index[-1] + 1 for part in parts)])

    def place(row: int) -> str:
        part = np.searchsorted(starts, row, "right") - 1
        return parts[part].place(row - starts[part])

    frames = [part.cells.set_axis(part.cells.index + starts[n]) for n, part in enumerate(parts)]
    return Table(pd.concat(frames), str(path), place, parts[0].reading, parts[0].separator)


def _tidied(table: Table, reading: Reading) -> Table:
    """Without what people and spreadsheets put around the rows, such as blank ones and totals.

    Of the columns without a name, only the first stays.
    """
    is_blank, is_header = np.ones(len(table), bool), np.ones(len(table), bool)
    for header, column in table.cells.items():
        is_blank &= (column == "").to_numpy(bool)
        is_header &= (column == header).to_numpy(bool)
    cells = table.cells.iloc[:, [n for n, header in enumerate(table.headers) if header or not n]]
    is_row = ~(is_blank | is_header)
    cells = cells if is_row.all() else cells[is_row]
    if len(cells) > 1 and _is_total(cells.iloc[-1].tolist(), reading):
        reading.tally.read[reading.table] += 1
        reading.tally.drop(reading.table, "a row of totals")
        cells = cells.iloc[:-1]
    return table.with_cells(cells)


def _is_total(cells: list[Any], reading: Reading) -> bool:
    label, *sums = [cell for cell in cells if cell != ""] or [""]
    has_gaps = "" in cells or reading.setting("wide")
    is_named = re.fullmatch(r"(?i)(grand )?(totals?|sum):?", str(label))
    return bool(has_gaps and is_named) and None not in map(any_number, sums)


def _read_parquet(path: Path, reading: Reading, is_needed: Callable[[str], bool]) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            refuse_repeats(path, file.schema_arrow.names)
            read = file.read([name for name in file.schema_arrow.names if is_needed(name)])
    except (pa.ArrowException, OSError) as error:
        raise WhyrecError(f"{path} is not Parquet ({error}). Save it again.") from None
    cells = {
        name: pd.Series(column.to_pylist(), dtype=object)
        if pa.types.is_nested(column.type)
        else column.to_pandas(integer_object_nulls=True)
        for name, column in zip(read.column_names, read.columns, strict=True)
    }
    return Table(pd.DataFrame(cells), str(path), lambda row: f"{path}, row {row + 1}", reading)


def _read_sheet(path: Path, reading: Reading, ids: IdHeaders) -> Table:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names, name = book.sheet_names, reading.setting("sheet")
            if name not in (None, *names):
                raise WhyrecError(f"files.sheet: there is no '{name}'. {suggest(name, names)}")
            sheets = {n: book.get_sheet_by_name(n) for n in ([name] if name else names)}
    except CalamineError as error:
        raise WhyrecError(f"{path} is no workbook ({error}). Save it again.") from None
    tops = {
        key: [
            Line(number, list(map(cell_text, cells)))
            for number, cells in enumerate(sheet.to_python(False, MAX_TITLE_LINES), 1)
        ]
        for key, sheet in sheets.items()
    }
    name = next((key for key, top in tops.items() if ids.lines_in(top)), next(iter(tops)))
    if len(sheets) > 1:
        reading.tally.warnings[f"sheets of {reading.table}"] = (
            f"The {reading.table} are read from the sheet '{name}' of {path.name}."
            f" files.sheet.{reading.table} chooses another."
        )
    header = find_header(path, tops[name], reading, ids)
    cells = pd.DataFrame(sheets[name].to_python(skip_empty_area=False), dtype=object)
    cells, width = cells.iloc[header.number :], len(header.cells)

    def place(row: int) -> str:
        return f"{path}, row {row + 1}"

    is_wide = (cells.iloc[:, width:] != "").any(axis=1)
    if is_wide.any():
        why = f"more cells than the header's {width}"
        reading.refuse(lambda: place(is_wide.idxmax()), why, rows=int(is_wide.sum()))
    cells = cells[~is_wide].reindex(columns=range(width), fill_value="")
    return Table(cells.set_axis(header.cells, axis=1), str(path), place, reading)


def _read_json(path: Path, reading: Reading, ids: IdHeaders) -> Table:
    """An object a line, or one document. pyarrow would refuse a key that has two types."""
    if _is_document(path, reading):
        unit, rows = "entry", {}
        for number, row in enumerate(_document_rows(path, reading, ids), 1):
            if isinstance(row, dict):
                rows[number] = row
            else:
                why = "expected an object with a key for each column"
                reading.refuse(partial("{}, entry {}".format, path, number), why)
    else:
        unit, rows = "line", dict(parsed_lines(path, reading, parse_record))
    cells = pd.DataFrame(list(rows.values()), list(rows), dtype=object).rename(columns=str)
    return Table(cells, str(path), lambda row: f"{path}, {unit} {row}", reading)


def _is_document(path: Path, reading: Reading) -> bool:
    # Reading it by lines names any fault.
    with suppress(UnicodeError, *DAMAGED_GZIP), open_text(path, reading) as file:
        start = _DOCUMENT.match(file.read(1000).lstrip("\ufeff \t\n"))
        if start and start["wrapped"]:
            # JSON lines may start so too, but their next line starts another object.
            file.seek(0)
            first = file.readline(MAX_DOCUMENT_BYTES).strip()
            return not (first.endswith("}") and file.read(1000).strip())
        return bool(start)
    return False


def _document_rows(path: Path, reading: Reading, ids: IdHeaders) -> list[Any]:
    try:
        with open_text(path, reading) as file:
            text = file.read(MAX_DOCUMENT_BYTES + 1)
        if len(text) > MAX_DOCUMENT_BYTES:
            raise ValueError(f"longer than the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
        document = json.loads(text.encode())
        check_nesting({"": document})
    except UnicodeError:
        raise not_text(path, reading) from None
    except (ValueError, RecursionError, *DAMAGED_GZIP) as error:
        raise WhyrecError(
            f"{path} cannot be read as one JSON document: {error}. Fix it, or save it with one"
            " object a line."
        ) from None
    if isinstance(document, list):
        return document
    lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1 and not ids.are_in(list(document)):
        return lists[0]
    if not all(isinstance(value, dict | list) for value in document.values()):
        return [document]
    if ids.are_in(list(document)) or ids.lines_in([Line(1, list(document))]):
        columns = {key: pd.Series(cells, dtype=object) for key, cells in document.items()}
        return pd.DataFrame(columns).to_dict("records")
    # Each key is an item with its record, or a user with their items.
    own = "item_id" if reading.table == "items" else "user_id"
    return [{own: k} | (v if isinstance(v, dict) else {"item_id": v}) for k, v in document.items()]
