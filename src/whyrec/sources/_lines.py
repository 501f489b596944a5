"""Stream a file of JSON objects or Python literals, one a line, within the stated limits."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

from whyrec.core import WhyrecError
from whyrec.data import MAX_NESTING, Reading, parse_literal
from whyrec.runtime import progress

MAX_LINE_BYTES = 16 * 2**20
DAMAGED_GZIP = (EOFError, gzip.BadGzipFile, zlib.error)
_ENCODING_FIX = (
    "Set files.encoding to the file's encoding (such as cp1252 or utf-16), or save it as UTF-8"
)
_LITERAL = ("{'", "{u'", '{u"')

Row = TypeVar("Row")


class WrongFile(ValueError):
    """A well-formed line of some other kind of file."""


def open_text(path: Path, reading: Reading) -> IO[str]:
    """Bytes that are no text in the file's encoding become surrogates, for `fault_of` to find."""
    opener: Any = gzip.open if path.name.lower().endswith(".gz") else open
    return opener(path, "rt", encoding=reading.setting("encoding"), errors="surrogateescape")


def not_text(path: Path, reading: Reading) -> WhyrecError:
    return WhyrecError(f"{path} is not {reading.setting('encoding')} text. {_ENCODING_FIX}.")


def fault_of(line: str, reading: Reading) -> tuple[str, str] | None:
    """Why a line of any file cannot be read, and the fix."""
    if len(line) > MAX_LINE_BYTES:
        return f"longer than the limit of {MAX_LINE_BYTES >> 20} MB", "Fix it"
    if not line.isascii():
        try:
            line.encode()
        except UnicodeEncodeError:
            fix = "Save it as UTF-8" if reading.table == "pairs" else _ENCODING_FIX
            return f"not {reading.setting('encoding').upper()} text", fix
    return None


def refuse_line(reading: Reading, path: Path, number: int, *fault: Any, **count: Any) -> None:
    reading.refuse(lambda: f"{path}, line {number}", *fault, **count)


def numbered_lines(path: Path, reading: Reading) -> Iterator[tuple[int, str]]:
    """Each line that is text, after its number."""
    number = 0
    with open_text(path, reading) as file:
        lines = iter(lambda: file.readline(MAX_LINE_BYTES + 1), "")
        try:
            for number, line in enumerate(progress(lines, f"Reading {path.name}", "lines"), 1):
                if fault := fault_of(line, reading):
                    refuse_line(reading, path, number, *fault)
                    while line and not line.endswith("\n"):
                        line = file.readline(MAX_LINE_BYTES)
                else:
                    yield number, line.removeprefix("\ufeff")
        except UnicodeError:
            raise not_text(path, reading) from None
        except DAMAGED_GZIP as error:
            fault = f"cut-off or damaged gzip ({error})", "Download it again"
            refuse_line(reading, path, number + 1, *fault, reason="cut-off end of file")


def parsed_lines(
    path: Path, reading: Reading, parse: Callable[[str], Row]
) -> Iterator[tuple[int, Row]]:
    """`parse(line)` after its number, unless it is blank. `parse` raises ValueError to refuse."""
    is_first = True
    for number, line in numbered_lines(path, reading):
        if line := line.strip():
            try:
                row = parse(line)
            except ValueError as error:
                if isinstance(error, WrongFile) and is_first and not reading.skip_broken:
                    why = f"{path}, line {number}: {error}. Are the files swapped or misnamed?"
                    raise WhyrecError(why) from None
                refuse_line(reading, path, number, error)
            else:
                is_first = False
                yield number, row
    if is_first:
        reading.refuse_nothing_read()


def parse_record(line: str) -> dict[str, Any]:
    """One JSON object, or the Python dictionary literal that older dumps hold instead."""
    try:
        record = parse_literal(line) if line.startswith(_LITERAL) else json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not one JSON object ({error.msg}, column {error.colno})") from None
    except RecursionError:
        raise ValueError(f"nested deeper than the limit of {MAX_NESTING}") from None
    if not isinstance(record, dict):
        raise WrongFile("expected one JSON object a line")
    if line.count("[") + line.count("{") > MAX_NESTING:
        check_nesting(record)
    return record


def check_nesting(record: dict[str, Any]) -> None:
    level: list[Any] = [record]
    for _ in range(MAX_NESTING):
        children = (c for v in level for c in (v.values() if isinstance(v, dict) else v))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return
    raise ValueError(f"nested deeper than the limit of {MAX_NESTING}")
