"""What lineage records of a node, and how a stored version differs from that."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from kedro.pipeline.node import Node
from pydantic_core import to_jsonable_python

from whyrec.datasets import InputDataset
from whyrec.paper import TrainingSettings
from whyrec.pipeline_registry import declared_lineage
from whyrec.project import (
    Lineage,
    Parameters,
    as_set,
    flattened,
    remembered_digest,
    with_later_parameters,
)
from whyrec.runtime import code_fingerprint, concealed

# These change how fast or how far work goes, and make no finished output wrong.
_UNRECORDED = ("compute.", "tuning.trials", "derived.raw.")
# Any node that is given all the parameters of a list records the list's rule in their place.
_SAMPLING = ("top_k", "seed", "sampled_negatives")
_LIST_RULES = {"lists": (*_SAMPLING, "candidates"), "sampled_lists": _SAMPLING}
# These name the user's own code.
_CODE = re.compile(
    r"recommender\.(scorer|ranker|model)|explanation\.custom\.(explainers\..*\.)?explainer"
)


class Recorder:
    """Today's parameters and files, as each node's lineage would hold them."""

    def __init__(self, catalog: Any) -> None:
        self._catalog = catalog
        given = dict(catalog.load("parameters"))
        given["training"] = as_set(TrainingSettings.model_validate(given["training"]))
        every = concealed(to_jsonable_python(given, fallback=repr))
        self._flat = flattened(every)
        self.settings = {key: v for key, v in every.items() if key in Parameters.model_fields}
        self._declared = declared_lineage()
        self._files: dict[str, dict[str, Any] | None] = {}

    def hashed(self, path: Path) -> str:
        return remembered_digest(path, self._cache)

    @cached_property
    def _cache(self) -> Any:
        return self._catalog.load("work_cache")

    def lineage(self, node: Node) -> Lineage:
        """What the node declares. A user's own node need declare nothing."""
        return self._declared.get(node.name, Lineage())

    def parameters(self, node: Node) -> dict[str, Any]:
        lineage = self.lineage(node)
        keys = {name.removeprefix("params:") for name in node.inputs if name.startswith("params:")}
        keys -= set(lineage.only_shown)
        for fact, sources in {**_LIST_RULES, **lineage.derived}.items():
            if keys >= set(sources):
                keys = keys - set(sources) | {f"derived.{fact}"}
        groups = ("",) if "parameters" in node.inputs else tuple(f"{key}." for key in keys)
        return {
            name: value
            for name, value in self._flat.items()
            if f"{name}.".startswith(groups) and not name.startswith(_UNRECORDED)
        }

    def fingerprints(self, node: Node) -> dict[str, Any]:
        """Its revision, and hashes of the code, weights and files that it reads."""
        paths = [path for key, path in self.parameters(node).items() if _CODE.fullmatch(key)]
        found: dict[str, Any] = {p: code_fingerprint(p) for p in paths if p and ":" in p}
        if node.name not in self._declared:
            found["its code"] = code_fingerprint(getattr(node.func, "__module__", ""))
        elif self.lineage(node).revision > 1:
            found["revision"] = self.lineage(node).revision
        for name in node.inputs:
            found |= self._files_of(name) or {}
        return found | self.model_fingerprints(node)

    def model_fingerprints(self, node: Node) -> dict[str, str]:
        """Hashes of the pretrained model that the node reads, as far as it is on this machine."""
        find = self.lineage(node).model_files
        files = find(self.parameters(node)) if find else {}
        return {name: self.hashed(path) for name, path in files.items()}

    def _files_of(self, name: str) -> dict[str, Any] | None:
        """The hashes of an input's files, or None if the files are gone."""
        if name not in self._files:
            dataset = self._catalog.get(name)
            is_input = isinstance(dataset, InputDataset)
            source = self.settings["source"]
            self._files[name] = dataset._fingerprints(self._cache, source) if is_input else {}
        return self._files[name]

    def changed_parameters(
        self, node: Node, record: dict[str, Any], with_paths: bool = False
    ) -> list[str]:
        """With `with_paths`, also those that choose the node's files."""
        now = self.parameters(node)
        before = with_later_parameters(record["parameters"], now)
        for name, value in self.lineage(node).serves_auto.items():
            if (before[name], now[name]) == (value, "auto"):
                before[name] = "auto"
        # Files may be deleted once they are read, but another path is another corpus.
        groups = tuple(
            f"{key}."
            for name in node.inputs
            if with_paths or self._files_of(name) is None
            for key in getattr(self._catalog.get(name), "_chosen_by", ())
        )
        if groups:
            for key, value in flattened(concealed(record["run"]["parameters"])).items():
                if f"{key}.".startswith(groups):
                    before[key], now[key] = value, self._flat.get(key)
        return [
            f"{_as_typed(name)} was {before.get(name)}, is now {now.get(name)}"
            for name in differing(before, now)
        ]

    def changed_files(self, node: Node, record: dict[str, Any]) -> list[str]:
        before, now = record["fingerprints"], self.fingerprints(node)
        names = differing(before, now)
        if self.lineage(node).model_files:
            # The model need not be on this machine now, nor have been when it was recorded.
            names = [n for n in names if n == "revision" or (n in before and n in now)]
        if any(self._files_of(name) is None for name in node.inputs):
            # Files may be deleted once they are read.
            names = [n for n in names if n in now or not n.startswith(("raw/", "pairs"))]
        changes = ["whyrec now computes it differently"] if "revision" in names else []
        if files := [name for name in names if name != "revision"]:
            changes.append(f"{', '.join(files)} changed")
        return changes


def differing(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [name for name in before | now if before.get(name) != now.get(name)]


def _as_typed(name: str) -> str:
    """The parameter that a derived one comes from."""
    if not name.startswith("derived."):
        return name
    group, _, rest = name.removeprefix("derived.").partition(".")
    if group.endswith("lists"):
        return "sampled_negatives" if rest == "negatives" else rest
    if rest == "enabled" or group == "needs_aspects":
        return f"'{group if rest else 'counter'} in explanation.methods'"
    return f"explanation.{rest}" if rest else "'the recommender reads word vectors'"
