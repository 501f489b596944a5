"""What a run reads but does not version: raw files, a file of pairs, and stores of work."""

import os
from pathlib import Path
from typing import Any, Literal

from kedro.io import AbstractDataset, DatasetError

from whyrec.core import WhyrecError, digest
from whyrec.project import file_digest, remembered_digest
from whyrec.runtime import Cache
from whyrec.sources import (
    GeneratorSettings,
    data_files,
    download_missing,
    generate,
    is_generated,
    is_read,
    parts_of,
    read_pairs,
)


class InputDataset(AbstractDataset[Any, Any]):
    # The parameters that choose its files. Lineage records the files' hashes in their place.
    _chosen_by: tuple[str, ...] = ()

    def __init__(self, *, path: str | None, metadata: dict[str, Any] | None = None) -> None:
        self._location = Path(path) if path else None
        self.metadata = metadata

    def _describe(self) -> dict[str, Any]:
        return {"path": self._location}

    def save(self, data: Any) -> None:
        raise DatasetError(f"{type(self).__name__} is read-only.")

    def _prepare(self) -> None:
        """Called before a run that will read it."""

    def _fingerprints(self, cache: Cache, source: str) -> dict[str, str] | None:
        """A hash of each file, or None if the files are gone."""
        return {}


class RawDataset(InputDataset):
    """Loads as the folder of raw files, after generating or downloading what it should hold.

    Args:
        path: The folder.
        generator: The parameter group of that name, if the corpus is generated.
        download: Addresses of files to fetch when they are absent.
        interactions: The name of that table, if it is not found by its name. Then only the named
            tables and an `aspects.*` file count as inputs, whatever else the folder holds.
        items: Likewise.
        users: The name of the table of users, if there is one.
        metadata: Kedro's own, such as the layer that kedro-viz shows.

    Examples:
        >>> raw = datasets.RawDataset(path=str(folder / "raw"), generator={"users": 5})
        >>> sorted(path.name for path in raw.load().glob("*Shop*"))
        ['Shop_5.json', 'meta_Shop.json']
    """

    _chosen_by = ("raw", "generator", "download")

    def __init__(
        self,
        *,
        path: str,
        generator: dict[str, Any] | None = None,
        download: list[str] | None = None,
        interactions: str | None = None,
        items: str | None = None,
        users: str | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(path=path, metadata=metadata)
        self._folder = Path(path)
        self._generator = GeneratorSettings(**generator) if generator else None
        self._download = download or []
        self._is_named = bool(interactions)
        self._named = [self._folder / name for name in (interactions, items, users) if name]

    def _prepare(self) -> None:
        if self._generator:
            generate(self._generator, self._folder)
        download_missing(self._download, self._folder)
        data_files(self._folder)

    def _reads(self, source: str, name: str) -> bool:
        """Whether that file counts. A stray one, such as Thumbs.db, makes nothing stale."""
        if self._is_named:
            return name.lower().startswith("aspects.") or any(
                Path(os.path.relpath(path, self._folder)).parts[0] == name for path in self._named
            )
        return is_read(source, name) or self._folder / name in self._named

    def _fingerprints(self, cache: Cache, source: str) -> dict[str, str] | None:
        files = data_files(self._folder) if self._folder.is_dir() else []
        files = [path for path in files if self._reads(source, path.name)]
        if (not files and not self._named) or not all(path.exists() for path in self._named):
            return None
        if self._generator and not is_generated(self._generator, self._folder):
            return {"generator": digest(self._generator.model_dump())}
        return {
            f"raw/{Path(os.path.relpath(part, self._folder)).as_posix()}": remembered_digest(
                part, cache
            )
            for path in [*files, *self._named]
            for part in parts_of(path)
        }

    def load(self) -> Path:
        self._prepare()
        return self._folder


class PairsDataset(InputDataset):
    """Loads as (user, item) rows, or as None where no file is named.

    Args:
        path: A table with `user_id` and `item_id` columns, or None.
        metadata: Kedro's own, such as the layer that kedro-viz shows.

    Examples:
        >>> interactions.to_csv(folder / "pairs.csv", index=False)
        >>> datasets.PairsDataset(path=str(folder / "pairs.csv")).load()[0]
        ('ann', '1')
    """

    _chosen_by = ("explanation.pairs",)

    def _prepare(self) -> None:
        if self._location and not self._location.is_file():
            raise WhyrecError(
                f"explanation.pairs: {self._location} is not a file. Name a table with user_id and"
                " item_id columns."
            )

    def _fingerprints(self, cache: Cache, source: str) -> dict[str, str] | None:
        if self._location is None:
            return {}
        return {"pairs": file_digest(self._location)} if self._location.is_file() else None

    def load(self) -> list[tuple[str, str]] | None:
        self._prepare()
        return read_pairs(self._location) if self._location else None


class HandleDataset(InputDataset):
    """A store that nodes add to as they work, so that a kill loses little.

    Args:
        path: Its file.
        kind: "cache" loads as a store of bytes by key, and "file" as the path.
        metadata: Kedro's own, such as the layer that kedro-viz shows.

    Examples:
        >>> datasets.HandleDataset(path="studies.sqlite", kind="file").load().name
        'studies.sqlite'
    """

    def __init__(
        self, *, path: str, kind: Literal["cache", "file"], metadata: dict[str, Any] | None = None
    ) -> None:
        super().__init__(path=path, metadata=metadata)
        self._handle = Cache(Path(path)) if kind == "cache" else Path(path)

    def load(self) -> Cache | Path:
        return self._handle
