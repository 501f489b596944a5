"""Find raw files and stream their lines, within the stated limits."""

import ast
import gzip
import json
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from whyrec.core import WhyrecError
from whyrec.runtime import progress
from whyrec.sources._source import Tally

MAX_LINE_BYTES = 16 * 2**20
MAX_NESTING = 64

Row = TypeVar("Row")


class WrongFile(ValueError):
    """A well-formed line of some other kind of file."""


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def data_files(folder: Path) -> list[Path]:
    if folder.name.lower().endswith((".tar", ".tgz", ".tar.gz", ".zip")):
        raise WhyrecError(f"{folder} is an archive. Unpack it and set raw to the folder.")
    if not folder.is_dir():
        state = "is a file" if folder.exists() else "does not exist"
        raise WhyrecError(f"raw: {folder} {state}. Set raw to the folder that holds your files.")
    return sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith((".", "~$")))


def find_file(folder: Path, expected: str, matches: Callable[[Path], bool]) -> Path:
    files = data_files(folder)
    found = [path for path in files if matches(path)]
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(path.name for path in found)
        raise WhyrecError(f"{folder} should hold one {expected}, but has {names}. Keep one.")
    for path in files:
        if suffix(path) in (".tar", ".tgz", ".zip"):
            raise WhyrecError(f"{path} is an archive. Unpack it in that folder and run again.")
    names = ", ".join(path.name for path in files[:10]) or "nothing"
    raise WhyrecError(
        f"{folder} has no {expected}; it holds {names}. Add the file, or choose the --env for"
        " these files: amazon, yelp or tables."
    )


class LineReader:
    """A plain or gzipped UTF-8 file. A broken line stops the run, or is skipped and counted."""

    def __init__(self, path: Path, table: str, tally: Tally, skip_broken: bool) -> None:
        self.path, self.table, self.tally, self.skip_broken = path, table, tally, skip_broken
        self.number = 0
        self._accepted = 0
        self._first_problem: str | None = None

    def __iter__(self) -> Iterator[str]:
        opener: Any = gzip.open if self.path.name.lower().endswith(".gz") else open
        label = f"Reading {self.path.name}"
        with opener(self.path, "rb") as file, progress(None, label, "lines") as bar:
            try:
                while line := file.readline(MAX_LINE_BYTES + 1):
                    self.number += 1
                    if not self.number % 4096:
                        bar.update(4096)
                    if len(line) > MAX_LINE_BYTES:
                        self.refuse(f"longer than the limit of {MAX_LINE_BYTES >> 20} MB")
                        while line and not line.endswith(b"\n"):
                            line = file.readline(MAX_LINE_BYTES)
                        continue
                    try:
                        yield line.decode("utf-8-sig")
                    except UnicodeDecodeError:
                        self.refuse("not UTF-8 text", "Save the file as UTF-8")
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                self.number += 1
                why = f"cut-off or damaged gzip ({error})"
                self.refuse(why, "Download it again", "cut-off end of file")
        if self._first_problem and not self._accepted:
            raise WhyrecError(f"{self._first_problem} No line of the file could be read.")

    def accept(self) -> None:
        self._accepted += 1
        self.tally.read[self.table] += 1

    def refuse(self, why: object, fix: str = "Fix it", reason: str = "broken line") -> None:
        problem = f"{self.path}, line {self.number}: {why}."
        if not self.skip_broken:
            if isinstance(why, WrongFile) and not self._accepted:
                raise WhyrecError(f"{problem} Are the files swapped or misnamed?")
            raise WhyrecError(
                f"{problem} {fix}, or set cleaning.skip_broken_lines=true to skip and count"
                " what cannot be read."
            )
        self._first_problem = self._first_problem or problem
        self.tally.read[self.table] += 1
        self.tally.drop(self.table, reason)

    def parsed(self, parse: Callable[[str], Row]) -> Iterator[Row]:
        """`parse(line)` for each line that isn't blank. `parse` raises ValueError to refuse."""
        for line in self:
            if line := line.strip():
                try:
                    row = parse(line)
                except ValueError as error:
                    self.refuse(error)
                else:
                    self.accept()
                    yield row


def read_lines(
    path: Path, parse: Callable[[str], Row], table: str, tally: Tally, skip_broken: bool
) -> Iterator[Row]:
    return LineReader(path, table, tally, skip_broken).parsed(parse)


def parse_record(line: str) -> dict[str, Any]:
    """One JSON object, or the Python dictionary literal that older dumps hold instead."""
    try:
        record = parse_literal(line) if line.startswith("{'") else json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not one JSON object ({error.msg}, column {error.colno})") from None
    except RecursionError:
        raise ValueError(f"nested deeper than the limit of {MAX_NESTING}") from None
    if not isinstance(record, dict):
        raise WrongFile("expected one JSON object a line")
    if line.count("[") + line.count("{") > MAX_NESTING:
        _check_nesting(record)
    return record


def parse_literal(text: str) -> Any:
    """Parse a Python literal. Nothing in it is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        raise ValueError(
            f"not a plain literal, or nested deeper than the limit of {MAX_NESTING}"
        ) from None


def _check_nesting(record: dict[str, Any]) -> None:
    level: list[Any] = [record]
    for _ in range(MAX_NESTING):
        children = (c for v in level for c in (v.values() if isinstance(v, dict) else v))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return
    raise ValueError(f"nested deeper than the limit of {MAX_NESTING}")


def first_of(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def as_id(value: Any) -> str | None:
    if value is None:
        return None
    text = str(value).strip()
    if isinstance(value, dict | list) or not text.isprintable():
        raise ValueError(f"{text[:40]!r} is not an id")
    return text or None


def as_number(value: Any, name: str) -> float | None:
    try:
        return None if value is None or value == "" else float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} should be a number, not {str(value)[:40]!r}") from None


def as_text(value: Any) -> str:
    """Text, with the entries of a list one a line."""
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    return "" if value is None else str(value)
