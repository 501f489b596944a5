"""A store of finished work that survives a kill, a full disk and two runs at once."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from whyrec.core import WhyrecError

_FORMAT = 1


@dataclass(frozen=True)
class Cache:
    """Bytes by key, in one namespace of one SQLite file. Each `put` is one transaction."""

    path: Path
    namespace: str = ""

    def within(self, name: str) -> "Cache":
        return Cache(self.path, f"{self.namespace}/{name}")

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        return dict(self._select("key, value", keys))

    def missing(self, keys: Sequence[str]) -> list[str]:
        present = {key for (key,) in self._select("key", keys)}
        return [key for key in keys if key not in present]

    def put(self, values: Mapping[str, bytes]) -> None:
        rows = [(self.namespace, key, value) for key, value in values.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?)", rows)

    def clear(self) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM entries WHERE shelf = ?", [self.namespace])

    def _select(self, columns: str, keys: Sequence[str]) -> list[tuple]:
        rows, rest = [], iter(keys)
        with self._transaction() as database:
            while chunk := list(islice(rest, 900)):
                marks = ",".join("?" * len(chunk))
                query = f"SELECT {columns} FROM entries WHERE shelf = ? AND key IN ({marks})"
                rows += database.execute(query, [self.namespace, *chunk]).fetchall()
        return rows

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=600)) as database, database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > _FORMAT:
                    raise WhyrecError(f"{self.path} is from a newer whyrec. Upgrade whyrec.")
                if version == 0:
                    # The column `shelf` holds the namespace.
                    database.execute(
                        "CREATE TABLE IF NOT EXISTS entries"
                        " (shelf TEXT, key TEXT, value BLOB, PRIMARY KEY (shelf, key))"
                    )
                    database.execute(f"PRAGMA user_version = {_FORMAT}")
                yield database
        except sqlite3.DatabaseError as error:
            raise WhyrecError(
                f"Cannot use the cache {self.path}: {error}. Free some disk space, or delete the"
                " file: it holds only work that can be done again."
            ) from None
