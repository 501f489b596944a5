"""Which stored outputs fit today's parameters and files, and so which versions a run reads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node
from pydantic_core import to_jsonable_python

from whyrec.core import WhyrecError, suggest
from whyrec.datasets import InputDataset, OutputDataset, TunedDataset
from whyrec.explainers import METHODS, to_table
from whyrec.project import Origin, Parameters, Stored, flattened, recipe
from whyrec.runtime import code_fingerprint

# These change how fast or how far work goes, and make no finished output wrong.
_UNRECORDED = ("compute.", "tuning.trials", "derived.raw.")
# The report only lists these. A change to one reaches it through its inputs.
_ONLY_SHOWN = {"write_report": ("params:seed", "params:encoder", "params:constraints")}
_CODE = re.compile(
    r"recommender\.(scorer|ranker|model)|explanation\.custom\.(explainers\..*\.)?explainer"
)
_ADDED = Parameters.added_defaults()
# Format 1 had no such tables. Its runs are evaluated without them, until they are made.
_OPTIONAL = {f"explanations_{name}" for name, method in METHODS.items() if method.is_added}


@dataclass
class State:
    status: Literal["fresh", "stale", "missing"]
    why: str = ""
    outputs: dict[str, Stored] = field(default_factory=dict)


class Plan:
    """The state of every node of `graph`. `pins` are versions that the user chose."""

    def __init__(self, graph: Pipeline, catalog: Any, pins: dict[str, str] | None = None) -> None:
        self.graph, self._catalog = graph, catalog
        self.parameters: dict[str, Any] = to_jsonable_python(catalog.load("parameters"))
        self._flat = flattened(self.parameters)
        self._makers = {name: node for node in graph.nodes for name in node.outputs}
        self._asked = pins or {}
        self._pins = self._with_ancestors(self._asked)
        self.states: dict[str, State] = {}
        for node in graph.nodes:
            self.states[node.name] = self._state(node)

    def _with_ancestors(self, pins: dict[str, str]) -> dict[str, Stored]:
        pinned: dict[str, Stored] = {}
        for name, version in pins.items():
            if name not in self._makers:
                raise WhyrecError(
                    f"--load-versions: no output '{name}'. {suggest(name, self._makers)}"
                )
            history = {stored.version: stored for stored in self._catalog[name]._history()}
            if version not in history:
                known = ", ".join(list(history)[:5]) or "none"
                raise WhyrecError(
                    f"--load-versions: {name} has no version {version}. It has: {known}."
                )
            for stored in history[version].with_ancestors():
                if pinned.setdefault(stored.name, stored).identity != stored.identity:
                    raise WhyrecError(
                        f"--load-versions: {name}:{version} goes with another {stored.name} than"
                        " the others do. Name only the last output in the chain: what it was made"
                        " from comes with it."
                    )
        return pinned

    def stored_inputs(self, node: Node) -> list[str]:
        """Its inputs that other nodes make. Tuned values count only where they are used."""
        ignores_tuned = "params:use_tuned" in node.inputs and not self.parameters["use_tuned"]
        return [
            name
            for name in node.inputs
            if name in self._makers and not (self._is_tuned(name) and ignores_tuned)
        ]

    def _is_tuned(self, name: str) -> bool:
        return isinstance(self._catalog[name], TunedDataset)

    def _needed_inputs(self, node: Node) -> list[str]:
        """Tuned values and optional tables that were never made are not missed."""
        return [
            name
            for name in self.stored_inputs(node)
            if not (self._is_tuned(name) or name in _OPTIONAL) or self._catalog[name]._history()
        ]

    def _own_parameters(self, node: Node) -> dict[str, Any]:
        groups = [
            f"{name.removeprefix('params:')}."
            for name in node.inputs
            if name.startswith("params:") and name not in _ONLY_SHOWN.get(node.name, ())
        ]
        return {
            name: value
            for name, value in self._flat.items()
            if f"{name}.".startswith(tuple(groups))
            and not name.startswith(_UNRECORDED)
            and not (name in _ADDED and value == _ADDED[name])
        }

    def _fingerprints(self, node: Node) -> dict[str, Any] | None:
        parameters = self._own_parameters(node)
        found = {
            path: code_fingerprint(path)
            for key, path in parameters.items()
            if _CODE.fullmatch(key) and ":" in (path or "")
        }
        for name in node.inputs:
            if isinstance(dataset := self._catalog[name], InputDataset):
                if (files := dataset._fingerprints(self._catalog.load("work_cache"))) is None:
                    return None
                found |= files
        return found

    def _state(self, node: Node) -> State:
        history = {name: self._catalog[name]._history() for name in node.outputs}
        if pinned := next((self._pins[name] for name in node.outputs if name in self._pins), None):
            siblings = {
                name: self._match(history[name], pinned.record["recipe"]) for name in history
            }
            outputs = {name: stored for name, stored in siblings.items() if stored}
            return State(
                "fresh",
                "chosen by --load-versions",
                outputs | {name: self._pins[name] for name in history if name in self._pins},
            )
        if not all(history.values()):
            return State(
                "missing", "it has not run" if not any(history.values()) else "it did not finish"
            )
        last = self._last_of(history[node.outputs[0]])
        parameters, fingerprints = self._own_parameters(node), self._fingerprints(node)
        if fingerprints is None:
            # Raw files may be deleted once cleaned, but another path is another corpus.
            same_place = last.record["run"]["parameters"]["raw"] == self.parameters["raw"]
            fingerprints = last.record["fingerprints"] if same_place else {"raw": None}
        inputs = {name: self._fresh(name) for name in self._needed_inputs(node)}
        usable = {name: stored for name, stored in inputs.items() if stored}
        if len(usable) == len(inputs):
            expected = recipe(node.name, parameters, fingerprints, usable)
            found = {name: self._match(history[name], expected) for name in history}
            if all(found.values()):
                return State("fresh", outputs={name: s for name, s in found.items() if s})
        return State("stale", _changes(last.record, parameters, fingerprints, inputs))

    def _is_ours(self, stored: Stored) -> bool:
        return stored.record["run"]["parameters"]["experiment"] == self.parameters["experiment"]

    def _last_of(self, history: list[Stored]) -> Stored:
        return next(filter(self._is_ours, history), history[0])

    def _match(self, history: list[Stored], expected: str) -> Stored | None:
        """The version with that recipe. Of this experiment's own, only the newest may match.

        Users read the newest file, so an older one must not count as fresh.
        """
        for stored in history:
            if stored.record["recipe"] == expected:
                return stored
            if self._is_ours(stored) and not self._pins:
                break
        return None

    def _fresh(self, name: str) -> Stored | None:
        return self.states[self._makers[name].name].outputs.get(name)

    def outdated(self, nodes: Iterable[Node]) -> list[Node]:
        """Those of `nodes`, and of the nodes that they need, that are not fresh."""
        wanted = {node.name for node in nodes}
        for node in reversed(self.graph.nodes):
            if node.name in wanted:
                wanted |= {self._makers[name].name for name in self._needed_inputs(node)}
        # New tuned values outdate what was made without them.
        names: set[str] = set()
        for node in self.graph.nodes:
            follows = any(self._makers[name].name in names for name in self.stored_inputs(node))
            if node.name in wanted and (follows or self.states[node.name].status != "fresh"):
                names.add(node.name)
        return [node for node in self.graph.nodes if node.name in names]

    def obstacles(self, running: list[Node]) -> list[Node]:
        """Nodes outside a run whose outputs it needs, and which are not fresh."""
        outside = {
            self._makers[name]
            for node in running
            for name in self._needed_inputs(node)
            if self._makers[name] not in running and not self._fresh(name)
        }
        return self.outdated(outside)

    def apply(self, running: list[Node], run: dict[str, Any]) -> None:
        """Fix the version that each dataset reads, and the lineage that each output will record."""
        versions = {name: self._fresh(name) for name in self._makers}
        for name, stored in versions.items():
            self._catalog[name]._read_from(stored)
            if name in _OPTIONAL and not stored:
                why = f"{name.removeprefix('explanations_')} has not run. Add --stale to the run."
                self._catalog[name]._read_instead(to_table([], {"skipped": why}))
        for node in (node for node in self.graph.nodes if node in running):
            if clash := next((name for name in node.outputs if name in self._pins), None):
                raise WhyrecError(
                    f"--load-versions fixes {clash}, but this run would make it again. Choose later"
                    " nodes with --pipeline or --nodes."
                )
            inputs = {
                name: stored for name in self.stored_inputs(node) if (stored := versions[name])
            }
            origin = Origin(
                node.name, self._own_parameters(node), self._fingerprints(node) or {}, inputs, run
            )
            for name in node.outputs:
                dataset: OutputDataset = self._catalog[name]
                versions[name] = dataset._will_hold(name, origin)


def _changes(
    record: dict[str, Any],
    parameters: dict[str, Any],
    fingerprints: dict[str, Any],
    inputs: dict[str, Stored | None],
) -> str:
    def differing(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
        return [name for name in before | now if before.get(name) != now.get(name)]

    before = record["parameters"]
    changes = [
        f"{_as_typed(name)} was {before.get(name)}, is now {parameters.get(name)}"
        for name in differing(before, parameters)
    ]
    if files := differing(record["fingerprints"], fingerprints):
        changes.append(f"{', '.join(files)} changed")
    used = {name: stored["identity"] for name, stored in record["inputs"].items()}
    now = {name: stored.identity if stored else "" for name, stored in inputs.items()}
    if not changes and (names := differing(used, now)):
        state = "is not fresh" if now.get(names[0]) == "" else "changed"
        changes.append(f"its input {names[0]} {state}")
    return "; ".join(changes[:3]) or "it did not finish"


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
