"""What `audit` returns."""

import json
import textwrap
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from whyrec.core import WhyrecError, as_html
from whyrec.questions._limits import unmet_limits
from whyrec.wording import plural

_MEANINGS = {
    "coverage": "of the items are in someone's list",
    "concentration": "of the recommendations are of the few most shown items",
    "best_sellers": "of the recommendations are best sellers",
    "impersonal": "of the recommendations stay if a user is given another's history",
    "fragile": "of the users lose over half of their list without one item",
    "decided_by": "of the recommendations change with another value",
    "stage": "of the recommendations change without that stage",
}


def _meaning_of(figure: str) -> str:
    """The words that follow a figure's value."""
    return _MEANINGS[figure.partition(".")[0]]


@dataclass(frozen=True)
class Finding:
    """One thing that an audit found. Only `user_id` and `command` name a user.

    Attributes:
        kind: "for everyone", "never shown", "steers", "fragile", "profile", "context" or "history".
        cause: As in `Audit.items`, such as "item bias", "profile: country" or "stage: stock".
        is_warning: Whether it looks like a fault. Any sound system has some of the others.
        share: Of the places, users or items that `text` counts.
        text: What was found, and its cause.
        test: How the cause was tested.
        command: What shows an example.
        user_id: The example's user, if it has one.
        item_ids: The items that it is about, the example's first.

    Examples:
        >>> [finding.cause for finding in run.audit().findings]
        ['just outside']
    """

    kind: str
    cause: str
    is_warning: bool
    share: float
    text: str
    test: str
    command: str
    user_id: str | None = None
    item_ids: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        label = "Warning" if self.is_warning else "Note"
        return f"{label}: {self.text}\nTest: {self.test}\nExample: {self.command}"


@dataclass(frozen=True, eq=False)
class Audit:
    """All lists together: figures, and findings that name their causes. It prints as a summary.

    Attributes:
        top_k: The length of each list.
        figures: Shares from 0 to 1, by name. One that could not be measured is None. A group's is
            named like `impersonal[country=France]`.
        intervals: The 95% interval of each figure that was measured on a sample of users.
        findings: Each a `Finding`. Warnings come first, the widest first.
        statement: A paragraph on which kinds of cause decide the lists, and how much each does.
        notes: What was sampled, and what was not tested.
        items: `item_id`, `title`, its `buyers`, to how many users it is `shown`, how many lists it
            `steers`, and the `cause` if it is shown to nobody or to most.
        users: `user_id`, their `history` size, their own shares, and what their list `hangs_on`.
        groups: `column`, `value`, the number of `users`, and the figures of each group.
        as_of: For a stored run, up to when its data runs, and whether it is out of date.

    Examples:
        >>> audit = run.audit()
        >>> audit.figures["coverage"], audit.items.shown.tolist()
        (0.5, [0, 0, 1, 0, 1, 2])
    """

    top_k: int
    figures: dict[str, float | None]
    intervals: dict[str, tuple[float, float]]
    findings: list[Finding]
    statement: str
    notes: list[str]
    items: pd.DataFrame = field(repr=False)
    users: pd.DataFrame = field(repr=False)
    groups: pd.DataFrame = field(repr=False)
    as_of: str | None = None

    def unmet(
        self,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> list[str]:
        """A sentence for each limit that `require` would fail on."""
        return unmet_limits(self.figures, at_least, at_most)

    def require(
        self,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> None:
        """Raise `WhyrecError` unless each named figure is within its limit."""
        if unmet := self.unmet(at_least, at_most):
            raise WhyrecError(" ".join(["The audit failed.", *unmet]))

    def summary(self) -> dict[str, Any]:
        """As `to_dict`, without the row for each item and user."""
        return {
            "top_k": self.top_k,
            "user_count": len(self.users),
            "item_count": len(self.items),
            "figures": self.figures,
            "meanings": {name: _meaning_of(name) for name in self.groups.columns[3:]},
            "intervals": {name: list(ends) for name, ends in self.intervals.items()},
            "findings": [asdict(one) | {"item_ids": list(one.item_ids)} for one in self.findings],
            "items_by_cause": self.items.cause.value_counts().to_dict(),
            "statement": self.statement,
            "notes": self.notes,
            "groups": _records(self.groups),
            "as_of": self.as_of,
        }

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values, and the sentences as `text`."""
        tables = {"items": _records(self.items), "users": _records(self.users)}
        return self.summary() | tables | {"text": str(self)}

    def __str__(self) -> str:
        overall = list(self.groups.columns[3:])
        width = max(map(len, overall))
        parts = [
            f"Top-{self.top_k} lists of {plural(len(self.users), 'user')}, among"
            f" {plural(len(self.items), 'item')}.",
            "\n".join(f"{name:{width}}  {self._figure(name)}" for name in overall),
            self._largest_groups(overall),
            *(textwrap.indent(str(finding), "  ").lstrip() for finding in self.findings),
            self.statement,
            " ".join(filter(None, [*self.notes, self.as_of])),
        ]
        return "\n\n".join(filter(None, parts))

    def _figure(self, name: str) -> str:
        if (value := self.figures[name]) is None:
            return "not measured"
        interval = (
            " ({:.1%} to {:.1%})".format(*self.intervals[name]) if name in self.intervals else ""
        )
        return f"{value:6.1%}{interval} {_meaning_of(name)}"

    def _largest_groups(self, figures: list[str]) -> str:
        if self.groups.empty:
            return ""
        largest = self.groups.groupby("column", sort=False).head(8)
        shares = dict.fromkeys(figures, "{:.1%}".format)
        table = largest.to_string(index=False, formatters=shares, na_rep="")
        hidden = len(self.groups) - len(largest)
        return f"{table}\nand {plural(hidden, 'smaller group')}" if hidden else table

    def _repr_html_(self) -> str:
        return as_html(str(self), {}, ())


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records", double_precision=15))
