"""The count of what was read and dropped, and what becomes of a broken line."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from whyrec.core import WhyrecError
from whyrec.data._settings import FileSettings


class Tally:
    """Rows read and dropped, by table and reason, and a warning for each topic that has one."""

    def __init__(self) -> None:
        self.read: Counter[str] = Counter()
        self.dropped: dict[str, Counter[str]] = defaultdict(Counter)
        self.warnings: dict[str, str] = {}

    def drop(self, table: str, reason: str, rows: int = 1) -> None:
        if rows:
            self.dropped[table][reason] += int(rows)

    def add(self, other: "Tally") -> None:
        self.read.update(other.read)
        self.warnings |= other.warnings
        for table, reasons in other.dropped.items():
            self.dropped[table].update(reasons)

    def report(self) -> dict[str, Any]:
        return {
            table: {
                "read": read,
                "kept": read - self.dropped[table].total(),
                "dropped": dict(self.dropped[table]),
            }
            for table, read in self.read.items()
        }


@dataclass
class Reading:
    """One table being read. A broken line stops that, or is skipped and counted."""

    table: str
    files: FileSettings = field(default_factory=FileSettings)
    skip_broken: bool = False
    tally: Tally = field(default_factory=Tally)
    # Finding a row's line means going through the file again, so it waits until it is shown.
    first_problem: Callable[[], str] | None = None

    def setting(self, name: str) -> Any:
        return self.files.of(self.table, name)

    def refuse(
        self,
        place: Callable[[], str],
        why: object,
        fix: str = "Fix it",
        rows: int = 1,
        reason: str = "broken line",
    ) -> None:
        def problem() -> str:
            return (
                f"{place()}: {why}. {fix}, or set cleaning.skip_broken_lines=true to skip and"
                " count what cannot be read."
            )

        if not self.skip_broken:
            raise WhyrecError(problem())
        self.first_problem = self.first_problem or problem
        self.tally.read[self.table] += rows
        self.tally.drop(self.table, reason, rows)

    def refuse_nothing_read(self) -> None:
        if self.first_problem:
            fault = self.first_problem().partition(", or set cleaning.skip_broken_lines")[0]
            raise WhyrecError(f"{fault}. No line of the file could be read.")
