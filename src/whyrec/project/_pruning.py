"""Find and delete versions that nothing kept depends on."""

import shutil
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from whyrec.core import WhyrecError
from whyrec.project._versions import all_versions


@contextmanager
def in_use(data_dir: Path) -> Iterator[None]:
    """Held by each run, so that pruning never takes what it is reading."""
    path = data_dir / ".locks" / f"run-{uuid.uuid4().hex}"
    lock = FileLock(path, thread_local=False)
    with FileLock(path.with_name("prune")):
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
        path.unlink(missing_ok=True)


def prunable(data_dir: Path, keep: int, caches: bool) -> list[Path]:
    """All but each experiment's `keep` newest versions of an output, and what those came from."""
    versions = all_versions(data_dir)
    newer: Counter[tuple[Path, str]] = Counter()
    kept = set()
    for stored in versions:
        owner = stored.folder.parent, stored.record["run"]["parameters"]["experiment"]
        newer[owner] += 1
        if newer[owner] <= keep:
            kept.update(stored.with_ancestors(known=True))
    # A node is fresh only with all of its outputs, also those that nothing was made from.
    together = {(stored.record["node"], stored.record["recipe"], stored.version) for stored in kept}
    kept |= {s for s in versions if (s.record["node"], s.record["recipe"], s.version) in together}
    patterns = ["0[2-8]_*/**/.partial-*", *["02_intermediate/*/cache.sqlite*"] * caches]
    leftovers = [path for pattern in patterns for path in data_dir.glob(pattern)]
    # Newest first, so that a prune which is cut short leaves no version without its inputs.
    return [stored.folder for stored in versions if stored not in kept] + leftovers


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


@contextmanager
def alone_in(data_dir: Path) -> Iterator[None]:
    with FileLock(data_dir / ".locks" / "prune"):
        for path in (data_dir / ".locks").glob("run-*"):
            try:
                with FileLock(path, timeout=0):
                    pass
            except Timeout:
                raise WhyrecError(f"A run is using {data_dir}. Prune when it has ended.") from None
            path.unlink(missing_ok=True)
        yield


def delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path.rename(path.with_name(f".partial-{uuid.uuid4().hex}")))
    else:
        path.unlink()
