"""Find the header among the first lines of a text file or a sheet."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from whyrec.core import WhyrecError
from whyrec.data import Reading, header_key

MAX_TITLE_LINES = 50


class Line(NamedTuple):
    number: int
    cells: list[str]
    separator: str = ","


class IdHeaders(NamedTuple):
    """The header is the first line that holds one of `names`, unless `files.header` says.

    A file whose schema is unknown may have none of them. Then `likely` is a pattern of headers to
    try next, and failing those the header is the first line of its table.
    """

    names: Sequence[str]
    likely: str | None = None

    def are_in(self, cells: Sequence[str]) -> bool:
        return not set(map(header_key, self.names)).isdisjoint(map(header_key, cells))

    def lines_in(self, top: list[Line]) -> list[Line]:
        if (found := [line for line in top if self.are_in(line.cells)]) or not self.likely:
            return found
        pattern = re.compile(self.likely)
        keys = [(line, [*filter(None, map(header_key, line.cells))]) for line in top]
        return [line for line, own in keys if len(own) > 1 and any(map(pattern.fullmatch, own))]


def find_header(path: Path, top: list[Line], reading: Reading, ids: IdHeaders) -> Line:
    """`top` has the first lines, each cut at every separator in turn, the most cells first."""
    given = reading.setting("header")
    top = [line for line in top if any(cell.strip() for cell in line.cells)]
    if not top:
        raise WhyrecError(f"{path} has no rows. Check that it is the right file.")
    if given is False or isinstance(given, list):
        return Line(0, given or [str(n + 1) for n in range(len(top[0].cells))], top[0].separator)
    if type(given) is int:
        found = [line for line in top if line.number == given]
    elif not (found := ids.lines_in(top)) and (ids.likely or reading.setting("wide")):
        found = [line for line in top if _starts_table(line, top)] or top
    if not found:
        start = top[0].separator.join(top[0].cells).strip()
        setting = {"items": "catalogue_id", "users": "profile_id"}.get(reading.table, "user_id")
        raise WhyrecError(
            f"{path} has no header with '{ids.names[0]}'; it starts {start[:80]!r}."
            f" Set columns.{setting} to your column's name, check files.separator"
            " and that the files are not swapped, or name the columns in files.header."
        )
    cells = [cell.strip() for cell in found[0].cells]
    while not cells[-1]:
        cells.pop()
    refuse_repeats(path, cells)
    return found[0]._replace(cells=cells)


def _starts_table(line: Line, top: list[Line]) -> bool:
    """Unlike a title, a header names most of the cells of some row below it."""
    below = (o.cells for o in top if o.number > line.number and o.separator == line.separator)
    names = sum(bool(cell.strip()) for cell in line.cells)
    return names > 1 and any(names <= len(cells) < 2 * names for cells in below)


def refuse_repeats(path: Path, headers: list[str]) -> None:
    seen = set()
    for header in filter(None, headers):
        if header.lower() in seen:
            fix = "If it has no header, set files.header" if header.isdigit() else "Rename one"
            raise WhyrecError(f"{path} has two '{header}' columns. {fix}.")
        seen.add(header.lower())
