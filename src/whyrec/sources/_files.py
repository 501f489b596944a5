"""Find raw files and stream their lines, within the stated limits."""

import ast
import codecs
import gzip
import json
import tarfile
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from whyrec.core import WhyrecError
from whyrec.runtime import progress
from whyrec.sources._source import Source, Tally

MAX_LINE_BYTES = 16 * 2**20
MAX_NESTING = 64
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet", ".dat", *WORKBOOKS)
_ARCHIVES = (".tar", ".tgz", ".zip", ".7z", ".rar", ".bz2", ".xz", ".zst")
_LITERAL = ("{'", "{u'", '{u"')

Row = TypeVar("Row")


class WrongFile(ValueError):
    """A well-formed line of some other kind of file."""


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def refuse_archive(path: Path) -> None:
    unknown = path.is_file() and suffix(path) not in SUFFIXES
    if unknown and (suffix(path) in _ARCHIVES or tarfile.is_tarfile(path)):
        raise WhyrecError(f"{path} is an archive. Unpack it, and use the files that it holds.")


def data_files(folder: Path) -> list[Path]:
    """The folder's files, and its folders that hold one table in parts."""
    refuse_archive(folder)
    if not folder.is_dir():
        state = "is a file" if folder.exists() else "does not exist"
        raise WhyrecError(f"raw: {folder} {state}. Set raw to the folder that holds your files.")
    shown = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return sorted(path for path in shown if path.is_file() or suffix(path) in SUFFIXES)


def parts_of(path: Path) -> list[Path]:
    """The file, or a folder's part files without the marks that Spark and Dask leave."""
    if not path.is_dir():
        return [path]
    files = (part.relative_to(path) for part in path.rglob("*") if part.is_file())
    return sorted(path / file for file in files if all(n[0] not in "._" for n in file.parts))


def find_files(folder: Path, expected: str, matches: Callable[[Path], bool]) -> list[Path]:
    files = data_files(folder)
    if found := [path for path in files if matches(path)]:
        # A plain file is often exported beside the workbook or the parts that it came from.
        return [p for p in found if p.is_file() and suffix(p) not in (".dat", *WORKBOOKS)] or found
    for path in files:
        refuse_archive(path)
    names = ", ".join(path.name for path in files[:10]) or "nothing"
    raise WhyrecError(
        f"{folder} has no {expected}; it holds {names}. Add the file, choose the --env for these"
        " files (amazon, yelp or tables), or name yours with whyrec init --interactions FILE."
    )


def only_file(found: list[Path], expected: str) -> Path:
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise WhyrecError(
            f"{found[0].parent} should hold one {expected}, but has {names}. Keep one."
        )
    return found[0]


def find_file(folder: Path, expected: str, matches: Callable[[Path], bool]) -> Path:
    return only_file(find_files(folder, expected, matches), expected)


class LineReader:
    """A plain or gzipped text file. A broken line stops the run, or is skipped and counted."""

    def __init__(self, source: Source, path: Path, table: str, tally: Tally) -> None:
        self.path, self.table, self.tally, self.skip_broken = path, table, tally, source.skip_broken
        self.encoding: str = source.files.of(table, "encoding")
        self._name, self.unit, self.number = str(path), "line", 0
        self._accepted = 0
        self._may_be_utf8 = "utf" not in codecs.lookup(self.encoding).name
        self._first_problem: str | None = None

    @property
    def place(self) -> str:
        return f"{self._name}, {self.unit} {self.number}"

    def open(self, errors: str = "surrogateescape") -> IO[str]:
        opener: Any = gzip.open if self.path.name.lower().endswith(".gz") else open
        return opener(self.path, "rt", encoding=self.encoding, errors=errors)

    def __iter__(self) -> Iterator[str]:
        with self.open() as file, progress(None, f"Reading {self.path.name}", "lines") as bar:
            try:
                while line := file.readline(MAX_LINE_BYTES + 1):
                    self.number += 1
                    if not self.number % 4096:
                        bar.update(4096)
                    if len(line) > MAX_LINE_BYTES:
                        self.refuse(f"longer than the limit of {MAX_LINE_BYTES >> 20} MB")
                        while line and not line.endswith("\n"):
                            line = file.readline(MAX_LINE_BYTES)
                    elif line.isascii() or self._is_decoded(line):
                        yield line.removeprefix("\ufeff")
            except UnicodeError:
                why = f"{self.path} is not {self.encoding} text. {self.encoding_fix}."
                raise WhyrecError(why) from None
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                self.number += 1
                why = f"cut-off or damaged gzip ({error})"
                self.refuse(why, "Download it again", "cut-off end of file")
        if self._first_problem and not self._accepted:
            raise WhyrecError(f"{self._first_problem} No line of the file could be read.")

    @property
    def encoding_fix(self) -> str:
        setting = "Set files.encoding to the file's encoding (such as cp1252 or utf-16), or save"
        return f"{'Save' if self.table == 'pairs' else setting} it as UTF-8"

    def _is_decoded(self, line: str) -> bool:
        try:
            line.encode()
        except UnicodeEncodeError:
            self.refuse(f"not {self.encoding.upper()} text", self.encoding_fix)
            return False
        if self._may_be_utf8:
            # Most encodings accept any bytes, but real text in them is hardly ever valid UTF-8.
            self._may_be_utf8 = False
            with suppress(UnicodeError):
                meant = line.encode(self.encoding).decode().strip()
                self.tally.warnings[f"encoding of {self.table}"] = (
                    f"{self.place} is read as {self.encoding}, but looks like UTF-8:"
                    f" {meant[:60]!r}. files.encoding.interactions and files.encoding.items set"
                    " the encoding of one file alone."
                )
        return True

    def numbered(self, rows: Iterable[Row], unit: str) -> Iterator[Row]:
        """For a file that is not read by lines: each of its `rows` in turn is the place."""
        self.unit = unit
        for row in rows:
            self.number += 1
            yield row

    def accept(self) -> None:
        self._accepted += 1
        self.tally.read[self.table] += 1

    def refuse(self, why: object, fix: str = "Fix it", reason: str = "broken line") -> None:
        problem = f"{self.place}: {why}."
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


def parse_literal(text: str) -> Any:
    """Parse a Python literal. Nothing in it is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        raise ValueError(
            f"not a plain literal, or nested deeper than the limit of {MAX_NESTING}"
        ) from None


def check_nesting(record: dict[str, Any]) -> None:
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
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)
