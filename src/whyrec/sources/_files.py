"""Find raw files."""

import tarfile
from collections.abc import Callable
from pathlib import Path

from whyrec.core import WhyrecError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet", ".dat", *WORKBOOKS)
_ARCHIVES = (".tar", ".tgz", ".zip", ".7z", ".rar", ".bz2", ".xz", ".zst")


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


def find_table(folder: Path, name: str) -> Path:
    def matches(path: Path) -> bool:
        return path.name.lower().startswith(f"{name}.") and suffix(path) in SUFFIXES

    return find_file(folder, f"{name}.csv, .xlsx, .jsonl or .parquet", matches)
