"""Delimited text. pyarrow reads it, and the csv module says on which line a row or a fault is."""

import codecs
import csv
import gzip
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from whyrec.core import WhyrecError
from whyrec.data import Reading, Table, Tally
from whyrec.runtime import progress
from whyrec.sources._lines import DAMAGED_GZIP, MAX_LINE_BYTES, fault_of, not_text, refuse_line
from whyrec.sources.tables._header import MAX_TITLE_LINES, IdHeaders, Line, find_header

_SEPARATORS = (",", "\t", ";", "|", "::")
_QUOTES: dict[str | None, dict[str, Any]] = {
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}
_QUOTES_FIX = 'set files.quotes to none (they are plain text) or backslash (they are written \\")'


def read_delimited(path: Path, reading: Reading, ids: IdHeaders) -> Table:
    """Every cell is a string, without the spaces around it."""
    data = _as_utf8(path, reading)
    header = find_header(path, _top(path, data, reading), reading, ids)
    cells = _if_regular(path, data, header, reading.setting("quotes"))
    if cells is None:
        sound = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True)
        rows = (row for _, row in _records(path, data, header, reading))
        csv.writer(sound).writerows(progress(rows, f"Checking {path.name}", "lines"))
        cells = _parsed(
            path,
            pa.py_buffer(sound.buffer.getvalue()),
            len(header.cells),
            ",",
            '"',
            8 * MAX_LINE_BYTES,
        )

    def place(row: int) -> str:
        again = replace(reading, skip_broken=True, tally=Tally())
        records = _records(path, _as_utf8(path, again), header, again)
        return f"{path}, line {next(islice(records, row, None))[0]}"

    table = Table(cells.set_axis(header.cells, axis=1), str(path), place, reading, header.separator)
    if not reading.setting("quotes"):
        _warn_of_swallowed_rows(table)
    return table


def _as_utf8(path: Path, reading: Reading) -> bytes:
    """With one kind of line end. What is no text in the file's encoding stays invalid."""
    if path.name.lower().endswith(".gz"):
        unzipped = io.BytesIO()
        try:
            with gzip.open(path) as file:
                unzipped.writelines(iter(file.read1, b""))
            data = unzipped.getvalue()
        except DAMAGED_GZIP as error:
            data = unzipped.getvalue().rpartition(b"\n")[0]
            fault = f"cut-off or damaged gzip ({error})", "Download it again"
            refuse_line(reading, path, data.count(b"\n") + 2, *fault, reason="cut-off end of file")
    else:
        data = path.read_bytes()
    if (encoding := reading.setting("encoding")) != "utf-8":
        try:
            data = data.decode(encoding, "surrogateescape").encode(errors="surrogatepass")
        except UnicodeError:
            raise not_text(path, reading) from None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.isascii() else data.replace(codecs.BOM_UTF8, b"")


def _lines(data: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", "surrogateescape")


def _split(lines: Iterable[str], separator: str, reading: Reading, strict: bool) -> Any:
    csv.field_size_limit(2**31 - 1)
    quotes = _QUOTES.get(reading.setting("quotes"), {})
    if len(separator) > 1:
        lines = (line.replace(separator, "\x1f") for line in lines)
        return csv.reader(lines, delimiter="\x1f", quoting=csv.QUOTE_NONE)
    return csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=True, **quotes)


def _top(path: Path, data: bytes, reading: Reading) -> list[Line]:
    given, top = reading.setting("separator"), list[Line]()
    for number, line in enumerate(islice(_lines(data), MAX_TITLE_LINES), 1):
        if fault := fault_of(line, reading):
            refuse_line(reading, path, number, *fault, rows=0)
            continue
        ways = [
            Line(number, next(_split([line], mark, reading, strict=False), []), mark)
            for mark in ([given] if given else _SEPARATORS)
        ]
        top += sorted(ways, key=lambda way: -len(way.cells))
    return top


def _if_regular(path: Path, data: bytes, header: Line, quotes: str | None) -> pd.DataFrame | None:
    """None unless each line is text, is as wide as the header, and has its quotes in order."""
    start = sum(map(len, islice(io.BytesIO(data), header.number)))
    separator, body = header.separator, pa.py_buffer(data)[start:]
    if len(separator) > 1:
        body = pa.py_buffer(data[start:].replace(separator.encode(), b"\x1f"))
        separator, quotes = "\x1f", "none"
    if quotes == "backslash" or not separator.isascii():
        return None
    if quotes != "none" and b'"' in data and not _quotes_are_in_order(body, separator):
        return None
    with suppress(pa.ArrowInvalid):
        quote = quotes != "none" and '"'
        # A line that is longer than two blocks is refused.
        return _parsed(path, body, len(header.cells), separator, quote, MAX_LINE_BYTES // 2)
    return None


def _quotes_are_in_order(body: pa.Buffer, separator: str) -> bool:
    """pyarrow passes over a stray quote, and lets an open one swallow the rest of the file."""
    end = rf"\n\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" {end}][^{end}]*)?)'
    offsets = pa.py_buffer(np.array([0, body.size], np.int64))
    text = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
    return pc.match_substring_regex(text, rf"\A{cell}(?:[{end}]{cell})*\z")[0].as_py()


def _parsed(
    path: Path, body: pa.Buffer, width: int, separator: str, quote: str | bool, block: int
) -> pd.DataFrame:
    names = [str(n) for n in range(width)]
    if not body.size:
        return pd.DataFrame(columns=names, dtype=object)
    reader = pyarrow.csv.open_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=block, column_names=names),
        pyarrow.csv.ParseOptions(delimiter=separator, quote_char=quote, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))
        ),
    )
    blocks = progress(reader, f"Reading {path.name}", "blocks", total=body.size // block + 1)
    read = pa.Table.from_batches(blocks, reader.schema)
    return pd.DataFrame({name: _stripped(read[name]) for name in names}, copy=False)


def _stripped(column: pa.ChunkedArray) -> pd.Categorical:
    cells = column.combine_chunks()
    values = pc.utf8_trim_whitespace(cells.dictionary).dictionary_encode()
    codes = values.indices.to_numpy()[cells.indices.to_numpy()]
    return pd.Categorical.from_codes(codes, pd.Index(values.dictionary.to_pandas()))


def _records(
    path: Path, data: bytes, header: Line, reading: Reading
) -> Iterator[tuple[int, list[str]]]:
    """Each sound row, after the number of its first line. Any other is refused."""
    lines = islice(_lines(data), header.number, None)
    reader, width = _split(lines, header.separator, reading, strict=True), len(header.cells)
    while True:
        number = header.number + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if header.number + reader.line_num > number:
                raise WhyrecError(
                    f"{path}, line {number}: a quote is never closed. Close it, double it inside"
                    f" quotes, or {_QUOTES_FIX}."
                ) from None
            refuse_line(reading, path, number, f"a stray quote ({error})", f"Fix it, {_QUOTES_FIX}")
            continue
        if fault := fault_of(text := "".join(cells), reading):
            refuse_line(reading, path, number, *fault)
        elif len(cells) >= width and not "".join(cells[width:]).strip():
            yield number, cells[:width]
        elif text.strip():
            refuse_line(reading, path, number, f"{len(cells)} cells under a header of {width}")


def _warn_of_swallowed_rows(table: Table) -> None:
    """Two quotes that were meant as text make one cell of all the rows between them."""
    last = len(table.headers) - 1
    for position, (_, cells) in enumerate(table.cells.items()):
        values = cells.astype("category").cat.categories
        for value in values[values.str.contains("\n", regex=False)]:
            widths = [line.count(table.separator) for line in value.split("\n")]
            if widths == [last - position, *[last] * (len(widths) - 2), position]:
                table.warn(
                    "quotes",
                    f"{table.place((cells == value).idxmax())}: a quoted cell spans {len(widths)}"
                    " lines that each look like a row. Set files.quotes to none if they are rows,"
                    " or to double if they are one cell.",
                )
                return
