"""What lineage records of a node, and how a stored version differs from that."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from kedro.pipeline.node import Node
from pydantic_core import to_jsonable_python

from whyrec.assembly import METHOD_NAMES
from whyrec.datasets import InputDataset, RawDataset
from whyrec.paper import TrainingSettings
from whyrec.pipeline_registry import _revisions
from whyrec.project import Parameters, as_set, flattened, remembered_digest
from whyrec.runtime import code_fingerprint, concealed

# These change how fast or how far work goes, and make no finished output wrong.
_UNRECORDED = ("compute.", "tuning.trials", "derived.raw.")
# The report only lists these. A change to one reaches it through its inputs.
_ONLY_SHOWN = {"write_report": ("seed", "encoder", "constraints")}
_LISTS = ("top_k", "seed", "sampled_negatives")
_ASPECTS: dict[str, tuple[str, ...]] = {
    "needs_aspects": ("explanation.methods", "recommender.model")
}
_SELECTION = ("explanation.methods", "explanation.max_users", "explanation.stability")
# A node that needs one fact about some keys records that fact, under `derived`, in their place.
_NARROWED: dict[str, dict[str, tuple[str, ...]]] = {
    "encode_text": {"needs_vectors": ("recommender.model", "recommender.ranker")},
    "find_aspects": _ASPECTS,
    "train_aspect_recommender": _ASPECTS,
    **{f"explain_{method}": {method: _SELECTION} for method in METHOD_NAMES},
    **{f"tune_{method}": {f"{method}.enabled": _SELECTION[:1]} for method in METHOD_NAMES},
}
# Input datasets read these. Lineage has the hashes of their files instead.
_BEHIND = {"raw_files": ("raw", "generator", "download"), "chosen_pairs": ("explanation.pairs",)}
_CODE = re.compile(
    r"recommender\.(scorer|ranker|model)|explanation\.custom\.(explainers\..*\.)?explainer"
)
_ENCODER_FILES = ("config.json", "model.safetensors", "tokenizer.json", "vocab.txt")
_ADDED = Parameters.added_defaults()


class Recorder:
    """Today's parameters and files, as each node's lineage would hold them."""

    def __init__(self, catalog: Any) -> None:
        self._catalog = catalog
        given = dict(catalog.load("parameters"))
        given["training"] = as_set(TrainingSettings.model_validate(given["training"]))
        every = concealed(to_jsonable_python(given, fallback=repr))
        self._flat = flattened(every)
        self.settings = {key: v for key, v in every.items() if key in Parameters.model_fields}
        self._revisions = _revisions()
        # Formats 1 and 2 knew only the paper's protocol, so it goes unrecorded.
        if self.settings["protocol"] == "paper":
            self._flat["protocol"] = None
        self._files: dict[str, dict[str, Any] | None] = {}

    def hashed(self, path: Path) -> str:
        return remembered_digest(path, self._cache)

    @cached_property
    def _cache(self) -> Any:
        return self._catalog.load("work_cache")

    def parameters(self, node: Node) -> dict[str, Any]:
        keys = {name.removeprefix("params:") for name in node.inputs if name.startswith("params:")}
        keys -= set(_ONLY_SHOWN.get(node.name, ()))
        narrowed = {"lists": (*_LISTS, "candidates"), "sampled_lists": _LISTS}
        for fact, sources in (narrowed | _NARROWED.get(node.name, {})).items():
            if keys >= set(sources):
                keys = keys - set(sources) | {f"derived.{fact}"}
        groups = ("",) if "parameters" in node.inputs else tuple(f"{key}." for key in keys)
        return {
            name: value
            for name, value in self._flat.items()
            if f"{name}.".startswith(groups)
            and not name.startswith(_UNRECORDED)
            and not (name in _ADDED and value == _ADDED[name])
        }

    def fingerprints(self, node: Node) -> dict[str, Any]:
        """Its revision, and hashes of the code, weights and files that it reads."""
        parameters = self.parameters(node)
        paths = [path for key, path in parameters.items() if _CODE.fullmatch(key) and path]
        found: dict[str, Any] = {path: code_fingerprint(path) for path in paths if ":" in path}
        if node.name not in self._revisions:
            found["its code"] = code_fingerprint(getattr(node.func, "__module__", ""))
        elif self._revisions[node.name] > 1:
            found["revision"] = self._revisions[node.name]
        for name in node.inputs:
            found |= self._files_of(name) or {}
        return found | self.encoder_files(node)

    def _files_of(self, name: str) -> dict[str, Any] | None:
        """None if an input's files are gone."""
        if name not in self._files:
            dataset = self._catalog.get(name)
            is_input = isinstance(dataset, InputDataset)
            source = self.settings["source"]
            self._files[name] = dataset._fingerprints(self._cache, source) if is_input else {}
        return self._files[name]

    def encoder_files(self, node: Node) -> dict[str, str]:
        """Hashes of those of the encoder's files that are on this machine, if the node reads it."""
        if node.name != "encode_text" or not self._flat["derived.needs_vectors"]:
            return {}
        model = self.settings["encoder"]["model"]
        folder = Path(model).expanduser()
        if not folder.is_dir():
            is_name = re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model)
            config = try_to_load_from_cache(model, "config.json") if is_name else None
            if not isinstance(config, str):
                return {}
            folder = Path(config).parent
        files = {*(folder / name for name in _ENCODER_FILES), *folder.glob("model-*.safetensors")}
        return {
            f"encoder/{file.name}": self.hashed(file) for file in sorted(files) if file.is_file()
        }

    def changed_parameters(
        self, node: Node, record: dict[str, Any], behind: bool = False
    ) -> list[str]:
        """With `behind`, also those that choose the node's files."""
        # Formats 1 and 2 stored secrets as they were.
        before, now = concealed(record["parameters"]), self.parameters(node)
        # `auto` asks for speed, so what was made in full precision serves it too.
        if (before.get("encoder.precision"), now.get("encoder.precision")) == ("float32", "auto"):
            before["encoder.precision"] = "auto"
        # Files may be deleted once they are read, but another path is another corpus.
        chosen = [name for name in node.inputs if behind or self._files_of(name) is None]
        groups = tuple(f"{key}." for name in chosen for key in _BEHIND.get(name, ()))
        for key, value in (
            flattened(concealed(record["run"]["parameters"])).items() if groups else ()
        ):
            if f"{key}.".startswith(groups):
                before[key], now[key] = value, self._flat.get(key)
        # An added parameter is not recorded at its default.
        usual = _ADDED | {"protocol": "paper", "derived.lists.histories": "cut short"}
        return [
            f"{_as_typed(name)} was {(usual | before).get(name)}, is now {(usual | now).get(name)}"
            for name in differing(before, now)
        ]

    def changed_files(self, node: Node, record: dict[str, Any]) -> list[str]:
        before, now = record["fingerprints"], self.fingerprints(node)
        names = [name for name in differing(before, now) if self._counts(node, name, before, now)]
        changes = ["whyrec now computes it differently"] * ("revision" in names)
        files = [name for name in names if name != "revision"]
        return changes + [f"{', '.join(files)} changed"] * bool(files)

    def _counts(self, node: Node, name: str, before: dict[str, Any], now: dict[str, Any]) -> bool:
        group, _, file = name.partition("/")
        if group == "encoder":
            # The model need not be on this machine, and release 0.1.0 recorded no hashes of it.
            return name in before and name in now
        if name in now or group not in ("raw", "pairs"):
            return True
        for input_name in node.inputs:
            dataset = self._catalog.get(input_name)
            if self._files_of(input_name) is None:
                return False
            if isinstance(dataset, RawDataset):
                # Release 0.1.0 hashed stray files too.
                return dataset._reads(self.settings["source"], file.partition("/")[0])
        return True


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
