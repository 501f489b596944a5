"""Open files whose names and quoting are not known yet."""

from contextlib import suppress
from pathlib import Path

from whyrec.core import WhyrecError
from whyrec.data import FileSettings, Reading, Table
from whyrec.sources._files import SUFFIXES, data_files, find_table, suffix
from whyrec.sources.tables._forms import read_table
from whyrec.sources.tables._header import IdHeaders
from whyrec.sources.tables._roles import LIKELY_IDS


def with_names(folder: Path, files: FileSettings) -> FileSettings:
    """A folder holds `interactions.*` and `items.*`, or one file of order lines."""
    if files.interactions:
        return files
    tables = [
        path for path in data_files(folder) if suffix(path) in SUFFIXES and path.name != files.users
    ]
    if len(tables) == 1 and not files.items:
        return files.model_copy(update={"interactions": tables[0].name})
    names = {"interactions": find_table(folder, "interactions").name}
    return files.model_copy(
        update=names | {"items": files.items or find_table(folder, "items").name}
    )


def opened(path: Path, table: str, id_header: str, files: FileSettings) -> Table:
    """With the usual quoting, or with another where only that makes a row of each line."""
    ids = IdHeaders([id_header], LIKELY_IDS[table])
    usual = Reading(table, files, skip_broken=True)
    error = read = None
    try:
        read = read_table(path, usual, ids)
    except WhyrecError as refusal:
        error = refusal
    is_doubtful = error or usual.first_problem or f"quotes of {table}" in usual.tally.warnings
    if is_doubtful and not files.of(table, "quotes"):
        for quotes in ("none", "backslash")[: 2 if error or usual.first_problem else 1]:
            with suppress(WhyrecError):
                other = Reading(table, files.model_copy(update={"quotes": quotes}))
                again = read_table(path, other, ids)
                # Tab-separated files often have no quoting at all. Those with commas need some.
                if quotes != "none" or (again.separator == "\t" and '"' not in str(again.headers)):
                    other.skip_broken = True
                    return again
    if read is None:
        raise WhyrecError(str(error))
    return read
