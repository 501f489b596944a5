"""The command or call that shows a rank again. A rank means little without its list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from whyrec.core import joined_ids
from whyrec.runtime import shell_command


@dataclass(frozen=True)
class Repeat:
    """A run that was made from frames has no `corpus`, and is asked from Python."""

    candidates: str | Sequence[str]
    top_k: int
    corpus: str | None = None
    experiment: str = "main"
    data_dir: str = "data"

    @classmethod
    def of_run(cls, parameters: Mapping[str, Any]) -> "Repeat":
        names = ("candidates", "top_k", "corpus", "experiment", "data_dir")
        return cls(*(parameters[name] for name in names))

    def why(self, user_id: str, item_id: str) -> str:
        return self.example("why", [user_id, item_id])

    def example(self, verb: str, ids: Sequence[str]) -> str:
        if self.corpus:
            return self.command(verb, ids)
        among = repr(self.candidates) if isinstance(self.candidates, str) else "candidates"
        return f"run.{verb}({', '.join(map(repr, ids))}, {among}, k={self.top_k})"

    def command(self, verb: str, ids: Sequence[str], *more: str) -> str:
        among = self.candidates if isinstance(self.candidates, str) else joined_ids(self.candidates)
        flags = ["--corpus", str(self.corpus), "--candidates", among, "-k", str(self.top_k), *more]
        if self.experiment != "main":
            flags += ["--experiment", self.experiment]
        if self.data_dir != "data":
            flags += ["--data-dir", self.data_dir]
        if any(name.startswith("-") and name != "-" for name in ids):
            return shell_command(["whyrec", verb, *flags, "--", *ids])
        return shell_command(["whyrec", verb, *ids, *flags])


def flags_of(given: Mapping[str, Any]) -> list[str]:
    """The options that repeat a verb's `history`, `over`, `profile` and `context`."""
    flags = [] if given.get("history") is None else ["--history", joined_ids(given["history"])]
    flags += [f"--over={given['over']}"] if given.get("over") else []
    for part in ("profile", "context"):
        flags += [f"--{part}={name}={value}" for name, value in (given.get(part) or {}).items()]
    return flags
