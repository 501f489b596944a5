"""Which stored outputs fit today's parameters and files, and so which versions a run reads."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from whyrec.core import WhyrecError, suggest
from whyrec.datasets import InputDataset, OutputDataset, TunedDataset
from whyrec.evaluation import to_table
from whyrec.framework._recorded import Recorder, differing
from whyrec.project import GAINED_OUTPUTS, LATER_TABLES, Origin, Stored, with_later_parameters
from whyrec.runtime import concealed


@dataclass
class State:
    """A node is `untracked` if it reads or writes a dataset that keeps no lineage."""

    status: Literal["fresh", "stale", "missing", "untracked"]
    why: str = ""
    outputs: dict[str, Stored] = field(default_factory=dict)


class Freshness:
    """The state of every node of `graph`.

    `pins` are versions that the user chose. Users open an output's newest file, so of an
    experiment's own versions only the newest can be fresh. With `for_reading`, an older one can.
    """

    def __init__(
        self,
        graph: Pipeline,
        catalog: Any,
        pins: dict[str, str] | None = None,
        for_reading: bool = False,
    ) -> None:
        self.graph, self._catalog = graph, catalog
        self.recorder = Recorder(catalog)
        self.parameters = self.recorder.settings
        self._makers = {name: node for node in graph.nodes for name in node.outputs}
        self._ours = {name for name in self._makers if isinstance(catalog.get(name), OutputDataset)}
        self._whole: dict[Stored, bool] = {}
        # Kedro itself applies the pins of other datasets.
        self._pins = self._with_ancestors(
            {n: v for n, v in (pins or {}).items() if n in self._ours or n not in catalog}
        )
        self._takes_older = for_reading or bool(self._pins)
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
                        f"--load-versions: {name}:{version} and the other pinned outputs were made"
                        f" from different versions of {stored.name}. Pin only the last output;"
                        " its inputs follow."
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
        return isinstance(self._catalog.get(name), TunedDataset)

    def _needed_inputs(self, node: Node) -> list[str]:
        """Its stored inputs, without the optional ones that were never made."""
        return [
            name
            for name in self.stored_inputs(node)
            if not self._is_optional(name) or self._catalog[name]._history()
        ]

    def _is_optional(self, name: str) -> bool:
        is_later = name in LATER_TABLES or name in GAINED_OUTPUTS
        return self._is_tuned(name) or (is_later and name in self._ours)

    def _is_tracked(self, node: Node) -> bool:
        def is_known(name: str) -> bool:
            if name in self._makers:
                return self.states[self._makers[name].name].status != "untracked"
            is_parameter = name == "parameters" or name.startswith("params:")
            return is_parameter or isinstance(self._catalog.get(name), InputDataset)

        writes_ours = bool(node.outputs) and self._ours >= set(node.outputs)
        return writes_ours and all(map(is_known, node.inputs))

    def _state(self, node: Node) -> State:
        history = {
            name: self._catalog[name]._history() for name in node.outputs if name in self._ours
        }
        if pinned := next((self._pins[name] for name in node.outputs if name in self._pins), None):
            siblings = {
                name: stored
                for name, versions in history.items()
                for stored in reversed(versions)
                if stored.record["recipe"] == pinned.record["recipe"]
            }
            chosen = {name: self._pins[name] for name in history if name in self._pins}
            return State("fresh", "chosen by --load-versions", siblings | chosen)
        if not self._is_tracked(node):
            newest = {
                name: self._last_of(versions) for name, versions in history.items() if versions
            }
            return State("untracked", "it uses datasets that keep no lineage", newest)
        if not any(history.values()):
            return State("missing", "it has not run")
        gained = {name: history.pop(name) for name in GAINED_OUTPUTS if name in history}
        if absent := [name for name, versions in history.items() if not versions]:
            return State("missing", f"its output {absent[0]} is absent")
        found = {name: self._match(node, versions) for name, versions in history.items()}
        if lacking := next((name for name, stored in found.items() if not stored), None):
            return State(
                "stale", "; ".join(self._changes(node, self._last_of(history[lacking]))[:3])
            )
        found |= {name: self._match(node, versions) for name, versions in gained.items()}
        return State("fresh", outputs={name: stored for name, stored in found.items() if stored})

    def _changes(self, node: Node, stored: Stored) -> list[str]:
        """Why that version is not what the node would make now. Empty if it is."""
        record, recorder = stored.record, self.recorder
        if changes := recorder.changed_parameters(node, record) + recorder.changed_files(
            node, record
        ):
            return changes
        inputs = {name: self._fresh(name) for name in self._needed_inputs(node)}
        now = {name: fresh.identity if fresh else "" for name, fresh in inputs.items()}
        used = {name: made_from["identity"] for name, made_from in record["inputs"].items()}
        now = {name: one for name, one in now.items() if name in used or name not in GAINED_OUTPUTS}
        if names := differing(used, now):
            if now.get(names[0]) == "":
                return [f"its input {names[0]} is not fresh"]
            then = stored.inputs.get(names[0])
            causes = [f"{one}, so " for one in self.other_parameters(then)] if then else []
            return [f"{''.join(causes[:1])}its input {names[0]} changed"]
        if not self._is_whole(stored):
            damaged = (
                f"an input of {stored.name}" if stored.is_whole(recorder.hashed) else stored.name
            )
            return [f"{damaged} was changed or removed after it was written"]
        return []

    def other_parameters(self, stored: Stored) -> list[str]:
        """How the parameters that led to a version differ from today's, the earliest first."""
        made = stored.with_ancestors(known=True) if stored.has_lineage() else []
        records = {one.record["node"]: one.record for one in made}
        return [
            change
            for node in self.graph.nodes
            if node.name in records
            for change in self.recorder.changed_parameters(node, records[node.name], True)
        ]

    def _is_whole(self, stored: Stored) -> bool:
        """A recommender loads with what it was made from, so a version needs its inputs too."""
        if stored not in self._whole:
            self._whole[stored] = stored.is_whole(self.recorder.hashed) and all(
                map(self._is_whole, stored.inputs.values())
            )
        return self._whole[stored]

    def _is_ours(self, stored: Stored) -> bool:
        return stored.record["run"]["parameters"]["experiment"] == self.parameters["experiment"]

    def _last_of(self, history: list[Stored]) -> Stored:
        return next(filter(self._is_ours, history), history[0])

    def _match(self, node: Node, history: list[Stored]) -> Stored | None:
        for stored in self._at_one_value(node, history):
            if not self._changes(node, stored):
                return stored
            if self._is_ours(stored) and not self._takes_older:
                break
        return None

    def _at_one_value(self, node: Node, history: list[Stored]) -> list[Stored]:
        """Two values can serve `auto`. An experiment keeps to its own, or else to the first made.

        Otherwise a run of another experiment would change this one's inputs.
        """
        names = self.recorder.lineage(node).serves_auto
        values = {
            stored: [stored.record["parameters"][name] for name in names]
            for stored in history
            if names and not self.recorder.changed_parameters(node, stored.record)
        }
        if not values:
            return history
        kept = values[next(filter(self._is_ours, values), [*values][-1])]
        return [stored for stored in history if values.get(stored, kept) == kept]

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
            if self._makers[name] not in running
            and self.states[self._makers[name].name].status in ("stale", "missing")
        }
        return self.outdated(outside)

    def causes(self, nodes: list[Node]) -> list[str]:
        """Why the nodes are not fresh, without those that only wait for another."""
        states = [(node.name, self.states[node.name]) for node in nodes]
        lines = [f"{name} is {s.status}: {s.why}" for name, s in states if s.status != "fresh"]
        return [line for line in lines if not line.endswith("is not fresh")] or lines

    def origin(self, node: Node, versions: dict[str, Stored | None], run: dict[str, Any]) -> Origin:
        """The lineage of what the node makes from those versions."""
        inputs = {name: used for name in self.stored_inputs(node) if (used := versions.get(name))}
        parameters, fingerprints = self.recorder.parameters(node), self.recorder.fingerprints(node)
        # A later parameter at its default must not give the same output another identity.
        earlier = (
            stored.record["parameters"] for stored in self.states[node.name].outputs.values()
        )
        parameters = next(
            (then for then in earlier if with_later_parameters(then, parameters) == parameters),
            parameters,
        )
        is_tracked = self.states[node.name].status != "untracked"
        run = concealed(run) | {"parameters": self.parameters}
        return Origin(node.name, parameters, fingerprints, inputs, run, is_tracked)

    def apply(self, running: list[Node], run: dict[str, Any]) -> dict[str, Origin]:
        """Fix the version that each dataset reads, and the lineage that each output will record."""
        versions = {name: self._fresh(name) for name in self._ours}
        for name, stored in versions.items():
            self._catalog[name]._read_from(stored)
            if name in LATER_TABLES and not stored:
                why = f"{LATER_TABLES[name]} has not run. Add --stale to the run."
                self._catalog[name]._read_instead(to_table([], {"skipped": why}))
            if name in GAINED_OUTPUTS and not stored:
                self._catalog[name]._read_instead(GAINED_OUTPUTS[name]())
        origins = {}
        for node in (node for node in self.graph.nodes if node in running):
            if clash := next((name for name in node.outputs if name in self._pins), None):
                raise WhyrecError(
                    f"--load-versions fixes {clash}, but this run would make it again. Choose later"
                    " nodes with --pipeline or --nodes."
                )
            for name in (name for name in node.outputs if name in self._ours):
                if node.name not in origins:
                    origins[node.name] = self.origin(node, versions, run)
                versions[name] = self._catalog[name]._will_hold(name, origins[node.name])
        return origins
