"""Read a CSV, JSON lines or Parquet file as rows of cells, however it was saved."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from whyrec.core import WhyrecError
from whyrec.sources._files import MAX_LINE_BYTES, LineReader, parse_record, suffix
from whyrec.sources._source import Tally

SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet")
_MAX_TITLE_LINES = 50

Row = dict[str, Any]


def header_key(name: str) -> str:
    """`User ID`, `userId` and `user_id` are one header."""
    return "".join(filter(str.isalnum, name.lower()))


class TableFile:
    """A CSV's header is its first row that holds one of `id_headers`."""

    def __init__(self, path: Path, table: str, id_headers: list[str], skip_broken: bool) -> None:
        self.path, self.table, self.skip_broken = path, table, skip_broken
        self.id_headers = id_headers
        self.delimiter: str | None = None

    def rows(self, tally: Tally) -> Iterator[tuple[str, Row]]:
        """Each row that isn't blank, after the place where it stands."""
        lines = LineReader(self.path, self.table, tally, self.skip_broken)
        if suffix(self.path) == ".parquet":
            for number, row in enumerate(self._parquet_rows(), 1):
                lines.accept()
                yield f"{self.path}, row {number}", row
            return
        is_json = "json" in suffix(self.path)
        for row in lines.parsed(parse_record) if is_json else self._csv_rows(lines):
            yield f"{self.path}, line {lines.number}", row

    def _parquet_rows(self) -> Iterator[Row]:
        try:
            for batch in pq.ParquetFile(self.path).iter_batches(10_000):
                yield from batch.to_pylist()
        except (pa.ArrowException, OSError) as error:
            raise WhyrecError(f"{self.path} is not Parquet ({error}). Save it again.") from None

    def _csv_rows(self, lines: LineReader) -> Iterator[Row]:
        csv.field_size_limit(MAX_LINE_BYTES)
        text = chain.from_iterable(io.StringIO(line, newline=None) for line in lines)
        header = self._header(text)
        reader = csv.reader(
            text, delimiter=self.delimiter or ",", strict=True, skipinitialspace=True
        )
        while True:
            began = lines.number + 1
            try:
                cells = [cell.strip() for cell in next(reader)]
            except StopIteration:
                return
            except csv.Error as error:
                if lines.number > began:
                    raise WhyrecError(
                        f"{self.path}, line {began}: a quote is never closed. Close it, or double"
                        " it inside quotes."
                    ) from None
                lines.refuse(f"a stray quote ({error})")
                continue
            if not any(cells) or cells == header:
                continue
            if len(cells) < len(header) or any(cells[len(header) :]):
                lines.refuse(f"{len(cells)} cells under a header of {len(header)}")
            else:
                lines.accept()
                yield {name: cell for name, cell in zip(header, cells, strict=False) if name}

    def _header(self, text: Iterator[str]) -> list[str]:
        wanted = set(map(header_key, self.id_headers))
        first = ""
        for line in islice(text, _MAX_TITLE_LINES):
            first = first or line.strip()
            # Sniffed on the header alone: a ragged row or a title misleads a whole-file guess.
            self.delimiter = ","
            with suppress(csv.Error):
                marks = re.sub(r'"[^"]*"|[^,;\t|]', "x", line[:10_000].rstrip("\n"))
                self.delimiter = csv.Sniffer().sniff(marks, ",;\t|").delimiter
            cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True), [])
            if wanted & set(map(header_key, cells)):
                names = [header_key(cell) for cell in cells if cell.strip()]
                if repeated := [name for name in names if names.count(name) > 1]:
                    raise WhyrecError(f"{self.path} has two '{repeated[0]}' columns. Rename one.")
                while not cells[-1].strip():
                    cells.pop()
                return [cell.strip() for cell in cells]
        raise WhyrecError(
            f"{self.path} has no header with '{self.id_headers[0]}'; it starts {first[:80]!r}."
            f" Add a header, set columns.{self.id_headers[-1]} to your column's name, or check"
            " that the files are not swapped."
        )
