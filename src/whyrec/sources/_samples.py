"""The first rows of a file whose schema is not known yet."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from whyrec.core import WhyrecError
from whyrec.sources._cells import is_blank
from whyrec.sources._files import SUFFIXES, data_files, suffix
from whyrec.sources._record_files import Row
from whyrec.sources._settings import FileSettings, header_key
from whyrec.sources._source import Source, Tally
from whyrec.sources._table_files import TableFile
from whyrec.sources._tables import find_table

SAMPLE_ROWS = 50_000


@dataclass
class Sample:
    """`file` reads as the sample was read. `problem` is what would stop a run."""

    file: TableFile
    rows: list[tuple[str, Row]]
    warnings: dict[str, str]
    quotes: str | None
    problem: str | None = None

    @cached_property
    def headers(self) -> list[str]:
        return list(dict.fromkeys(header for _, row in self.rows for header in row))

    def find(self, name: str) -> str | None:
        """The header that `name` names, in any case and with any spacing."""
        alike = (header for header in self.headers if header_key(header) == header_key(name))
        return name if name in self.headers else next(alike, None)

    def stated(self, header: str) -> list[Any]:
        return [row[header] for _, row in self.rows if not is_blank(row.get(header))]


def with_names(folder: Path, files: FileSettings) -> FileSettings:
    """A folder holds `interactions.*` and `items.*`, or one file of order lines."""
    if files.interactions:
        return files
    tables = [path for path in data_files(folder) if suffix(path) in SUFFIXES]
    if len(tables) == 1 and not files.items:
        return files.model_copy(update={"interactions": tables[0].name})
    names = {"interactions": find_table(folder, "interactions").name}
    return files.model_copy(
        update=names | {"items": files.items or find_table(folder, "items").name}
    )


def sample_of(
    path: Path, table: str, id_header: str, likely_ids: str, files: FileSettings
) -> Sample:
    """Read with the usual quoting, or with another where only that makes a row of each line."""
    given = files.of(table, "quotes")

    def read(quotes: str | None, skip_broken: bool = False) -> Sample:
        source = Source(path.parent, skip_broken, files.model_copy(update={"quotes": quotes}))
        file, tally = TableFile(source, path, table, [id_header], likely_ids), Tally()
        if not (rows := list(islice(file.rows(tally), SAMPLE_ROWS))):
            raise WhyrecError(f"{path} has no rows. Check that it is the right file.")
        return Sample(file, rows, tally.warnings, quotes)

    def attempt(quotes: str | None, skip_broken: bool = False) -> Sample | None:
        try:
            return read(quotes, skip_broken)
        except WhyrecError:
            return None

    def unquoted() -> Sample | None:
        # Tab-separated files often have no quoting at all. Those with commas cannot do without.
        sample = None if given else attempt("none")
        is_plain = sample and sample.file.separator == "\t" and '"' not in "".join(sample.headers)
        return sample if is_plain else None

    try:
        usual = read(given)
    except WhyrecError as error:
        if not given and (other := unquoted() or attempt("backslash")):
            return other
        if (partial := attempt(given, skip_broken=True)) is None:
            raise
        partial.problem = str(error)
        return partial
    return (f"quotes of {table}" in usual.warnings and unquoted()) or usual
