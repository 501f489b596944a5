"""How old the data behind a stored recommender is, and whether anything has outdated it."""

from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from whyrec.project._digests import remembered_digest
from whyrec.project._versions import Stored, versions_of
from whyrec.runtime import Cache
from whyrec.sources import parts_of
from whyrec.wording import listed

# As seconds, this is in 1973. A smaller timestamp is taken for a count of rows or days.
_FIRST_REAL_TIME = 1e8


class DataAge:
    """A server outlives its files, so each sentence looks again. It hashes only a touched file."""

    def __init__(self, recommender: Stored) -> None:
        self.recommender = recommender
        self._parts = {stored.name: stored for stored in recommender.with_ancestors()}
        self._cleaned = self._parts["item_schema"]
        self._digests: dict[tuple[Path, int, int], str] = {}

    def sentence(self) -> str:
        return " ".join([self.extent, *self.warnings()])

    @cached_property
    def extent(self) -> str:
        until = self._cleaned.load().get("until") or self._parts["splits"].load().timestamp.max()
        if until >= _FIRST_REAL_TIME:
            return f"The data runs to {_day(datetime.fromtimestamp(until, UTC))}."
        return f"The data was read on {_day(datetime.fromisoformat(self._cleaned.version[:10]))}."

    def warnings(self) -> list[str]:
        newest = versions_of(self.recommender.folder.parent)[:1]
        if newest and newest[0].identity != self.recommender.identity:
            return ["A newer run exists, and this answer is from the older one. Load it again."]
        changed, gone = self._outdated_files()
        if changed:
            verb = "has" if len(changed) == 1 else "have"
            return [
                f"{listed(changed)} {verb} changed since that run, so this may be out of date."
                " Run the pipelines again."
            ]
        return [f"{listed(gone)} cannot be found, and may have changed."] if gone else []

    def _outdated_files(self) -> tuple[list[str], list[str]]:
        """The names of the raw files that have changed, and of those that are gone."""
        recorded = self._cleaned.record["fingerprints"]
        names = {name.removeprefix("raw/"): then for name, then in recorded.items() if "/" in name}
        digests = {self._folder / name: then for name, then in names.items()}
        gone = [path.name for path in digests if not path.is_file()]
        changed = [p.name for p, then in digests.items() if p.is_file() and self._digest(p) != then]
        # A table in parts may have gained or lost one.
        for table in {self._folder / name.partition("/")[0] for name in names if name[:2] != ".."}:
            parts = {path for path in digests if table in path.parents}
            if table.is_dir() and set(parts_of(table)) != parts:
                changed.append(table.name)
        return changed[:3], gone[:3]

    @cached_property
    def _folder(self) -> Path:
        then, data_dir = self._cleaned.record["run"]["parameters"], self._cleaned.folder.parents[3]
        if not then["raw"]:
            return data_dir.absolute() / "01_raw" / then["corpus"]
        # A relative folder moves with the project.
        raw = Path(then["raw"]).expanduser()
        beside_the_data = data_dir.absolute().parent / raw
        return beside_the_data if beside_the_data.is_dir() else raw.absolute()

    def _digest(self, path: Path) -> str:
        status = path.stat()
        if (key := (path, status.st_size, status.st_ctime_ns)) not in self._digests:
            cache = Cache(self._cleaned.folder.parents[1] / "cache.sqlite")
            self._digests[key] = remembered_digest(path, cache)
        return self._digests[key]


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"
