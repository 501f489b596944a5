"""JSON and Parquet files, whose rows carry their columns' names."""

import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from whyrec.core import WhyrecError
from whyrec.sources._files import LineReader, check_nesting, parse_record
from whyrec.sources._settings import header_key

MAX_DOCUMENT_BYTES = 2**28
# A list, an object set out over lines, or an object that starts with a list of others.
_DOCUMENT = re.compile(r'\[|\{ *\n|(?P<wrapped>\{ *"\w+": *\[\s*\{)')

Row = dict[str, Any]


def refuse_repeats(path: Path, headers: list[str]) -> None:
    seen = set()
    for header in filter(None, headers):
        if header.lower() in seen:
            fix = "If it has no header, set files.header" if header.isdigit() else "Rename one"
            raise WhyrecError(f"{path} has two '{header}' columns. {fix}.")
        seen.add(header.lower())


def parquet_rows(lines: LineReader) -> Iterator[Row]:
    try:
        file = pq.ParquetFile(lines.path)
        refuse_repeats(lines.path, file.schema_arrow.names)
        for batch in file.iter_batches(10_000):
            for row in lines.numbered(batch.to_pylist(), "row"):
                lines.accept()
                yield row
    except (pa.ArrowException, OSError) as error:
        raise WhyrecError(f"{lines.path} is not Parquet ({error}). Save it again.") from None


def json_rows(lines: LineReader, ids: set[str]) -> Iterator[Row]:
    """An object a line, or one document that holds a list of them. A row has one of the `ids`."""
    if not _is_document(lines):
        yield from lines.parsed(parse_record)
        return
    for row in lines.numbered(_document_rows(lines, ids), "entry"):
        if isinstance(row, dict):
            lines.accept()
            yield row
        else:
            lines.refuse("expected an object with a key for each column")


def _is_document(lines: LineReader) -> bool:
    try:
        with lines.open() as file:
            start = _DOCUMENT.match(file.read(1000).lstrip("\ufeff \t\n"))
            if start and start["wrapped"]:
                # JSON lines may start so too, but their next line starts another object.
                file.seek(0)
                first = file.readline(MAX_DOCUMENT_BYTES).strip()
                return not (first.endswith("}") and file.read(1000).strip())
            return bool(start)
    except (UnicodeError, EOFError, OSError, zlib.error):
        # Reading it by lines names the fault.
        return False


def _document_rows(lines: LineReader, ids: set[str]) -> list[Any]:
    try:
        with lines.open("strict") as file:
            text = file.read(MAX_DOCUMENT_BYTES + 1)
        if len(text) > MAX_DOCUMENT_BYTES:
            raise ValueError(f"longer than the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
        document = json.loads(text.removeprefix("\ufeff"))
        check_nesting({"": document})
    except UnicodeError:
        why = f"{lines.path} is not {lines.encoding} text. {lines.encoding_fix}."
        raise WhyrecError(why) from None
    except (ValueError, RecursionError, EOFError, OSError, zlib.error) as error:
        raise WhyrecError(
            f"{lines.path} cannot be read as one JSON document: {error}. Fix it, or save it with"
            " one object a line."
        ) from None
    if isinstance(document, list):
        return document
    lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    return lists[0] if len(lists) == 1 and not ids & set(map(header_key, document)) else [document]
