"""One version of an output: `NAME/<time>/NAME`, beside the record of what made it."""

import glob
import logging
import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from whyrec.core import WhyrecError, digest
from whyrec.project._digests import file_digest
from whyrec.project._folders import local_folder
from whyrec.project._formats import FORMATS, read_json, write_json
from whyrec.project._upgrades import upgraded_output, upgraded_record

# This release writes this one, and reads it and all earlier ones.
FORMAT_VERSION = 3
RECORD = "lineage.json"
_FIELDS = {"dataset", "bytes", "node", "identity", "parameters", "fingerprints", "inputs", "run"}


class _Unreadable(WhyrecError):
    """A version whose lineage is gone or damaged."""


@dataclass(frozen=True)
class Stored:
    folder: Path

    @property
    def version(self) -> str:
        return self.folder.name

    @property
    def path(self) -> Path:
        return self.folder / self.folder.parent.name

    @cached_property
    def record(self) -> dict[str, Any]:
        try:
            record = read_json(self.folder / RECORD)
            is_newer = record["format_version"] > FORMAT_VERSION
            is_whole = record.keys() >= _FIELDS
        except (OSError, ValueError, LookupError, TypeError):
            is_newer = is_whole = False
        if is_newer:
            raise WhyrecError(f"{self.path} was written by a newer whyrec. Upgrade whyrec.")
        if not is_whole:
            raise _Unreadable(
                f"{self.folder / RECORD} is gone or damaged. Restore it, or add --stale to the run."
            )
        return upgraded_record(record, self.path)

    @property
    def name(self) -> str:
        return self.record["dataset"]

    @property
    def identity(self) -> str:
        """Equal for two versions that can stand in for each other."""
        return self.record["identity"]

    @cached_property
    def inputs(self) -> dict[str, "Stored"]:
        folders = {
            name: self.folder / used["folder"] for name, used in self.record["inputs"].items()
        }
        return {name: Stored(Path(os.path.normpath(folder))) for name, folder in folders.items()}

    def with_ancestors(self, known: bool = False) -> list["Stored"]:
        """With `known`, it leaves out those whose lineage is gone, where it would fail."""
        return _with_ancestors([self], known)

    def has_lineage(self) -> bool:
        try:
            return bool(self.record)
        except _Unreadable:
            return False

    def is_whole(self, hashed: Callable[[Path], str] | None = None) -> bool:
        """Whether its files have the sizes that were written and, given `hashed`, the contents."""
        try:
            return self.path.exists() and all(
                (self.folder / name).stat().st_size == file["bytes"]
                and (
                    not hashed or not file["sha256"] or hashed(self.folder / name) == file["sha256"]
                )
                for name, file in self.record["files"].items()
            )
        except (OSError, _Unreadable):
            return False

    def check_whole(self) -> None:
        if not self.is_whole():
            raise WhyrecError(
                f"{self.path} was changed or removed after it was written. Restore it, or add"
                " --stale to the run."
            )

    def load(self) -> Any:
        form = FORMATS[self.record["format"]]
        self.check_whole()
        return upgraded_output(self.record, form.read(self.path))


def _with_ancestors(outputs: Iterable[Stored], known: bool = False) -> list[Stored]:
    found = list(outputs)
    seen = set(found)
    for stored in found:
        new = [parent for parent in stored.inputs.values() if parent not in seen]
        found += [p for p in new if not known or p.has_lineage()]
        seen.update(new)
    return found


def versions_of(dataset: Path) -> list[Stored]:
    """Newest first."""
    return _newest_first(dataset, "[!.]*")


def all_versions(data_dir: Path) -> list[Stored]:
    shared, own = "0[2-8]_*/*/*/[!.]*", "0[2-8]_*/*/*/*/[!.]*"
    return _newest_first(data_dir, shared, own)


def _newest_first(root: Path, *patterns: str) -> list[Stored]:
    records = (
        record for pattern in patterns for record in local_folder(root).glob(f"{pattern}/{RECORD}")
    )
    versions = []
    for stored in (Stored(record.parent) for record in records):
        if stored.has_lineage():
            versions.append(stored)
        else:
            _warn_of(stored.folder)
    return sorted(versions, key=lambda stored: stored.version, reverse=True)


@cache
def _warn_of(folder: Path) -> None:
    logging.getLogger(__name__).warning("Ignoring %s, whose %s is damaged.", folder, RECORD)


def origin_hash(
    node: str, parameters: dict[str, Any], fingerprints: dict[str, Any], inputs: dict[str, Stored]
) -> str:
    """A hash of all that decides a node's outputs."""
    return digest(node, parameters, fingerprints, {n: s.identity for n, s in inputs.items()})


@dataclass(frozen=True)
class Origin:
    """The node that is about to write an output, and what it was given.

    `is_repeatable` is false where more than this decided the output, as when a user saves it.
    """

    node: str
    parameters: dict[str, Any]
    fingerprints: dict[str, Any]
    inputs: dict[str, Stored]
    run: dict[str, Any]
    is_repeatable: bool = True


def save(target: Stored, name: str, format_name: str, data: Any, origin: Origin) -> None:
    """Write beside the target and rename, so that a version is either whole or absent."""
    _require_one_history(origin)
    staging = target.folder.with_name(f".partial-{target.version}-{os.getpid()}")
    path, form = staging / target.path.name, FORMATS[format_name]
    made_by = origin_hash(origin.node, origin.parameters, origin.fingerprints, origin.inputs)
    try:
        staging.mkdir(parents=True)
        form.write(path, data)
        written = sorted(filter(Path.is_file, staging.rglob("*")))
        files = {
            file.relative_to(staging).as_posix(): {
                "bytes": file.stat().st_size,
                "sha256": file_digest(file),
            }
            for file in written
        }
        record = {
            "format_version": FORMAT_VERSION,
            "dataset": name,
            "format": format_name,
            "bytes": path.stat().st_size,
            "files": files,
            "node": origin.node,
            # The same for all outputs of one node. It has nothing to do with `training.recipe`.
            "recipe": made_by,
            "identity": digest(made_by, form.content(path) if origin.is_repeatable else files),
            "parameters": origin.parameters,
            "fingerprints": origin.fingerprints,
            "inputs": {
                used: {
                    "version": stored.version,
                    "identity": stored.identity,
                    "folder": Path(os.path.relpath(stored.folder, target.folder)).as_posix(),
                }
                for used, stored in origin.inputs.items()
            },
            "run": origin.run,
        }
        write_json(staging / RECORD, record)
        for file in [*written, staging / RECORD]:
            with file.open("rb+") as opened:
                os.fsync(opened)
        staging.rename(target.folder)
    except OSError as error:
        raise WhyrecError(
            f"Cannot write {target.path}: {error.strerror or error}. Earlier versions are intact."
            " If the disk is full, `whyrec prune` frees old ones."
        ) from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _require_one_history(origin: Origin) -> None:
    """Catches a node of this run that gave another result than the one its peers were built on."""
    identities: dict[str, str] = {}
    for stored in _with_ancestors(origin.inputs.values()):
        if identities.setdefault(stored.name, stored.identity) != stored.identity:
            raise WhyrecError(
                f"The inputs of {origin.node} come from two versions of {stored.name}. Add --stale"
                " to the run to bring them together."
            )


def outputs_of(data_dir: Path, corpus: str, experiment: str) -> list[Stored]:
    """An experiment's own outputs, newest first."""
    return _newest_first(
        data_dir, f"0[5-8]_*/{glob.escape(corpus)}/{glob.escape(experiment)}/*/[!.]*"
    )


def trained_experiments(data_dir: Path) -> list[tuple[str, str]]:
    found = _newest_first(data_dir, "06_models/*/*/recommender.safetensors/[!.]*")
    return sorted({(s.folder.parents[2].name, s.folder.parents[1].name) for s in found})
