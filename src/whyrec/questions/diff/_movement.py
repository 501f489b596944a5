"""The figures and tables of a diff."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from whyrec.core import as_html
from whyrec.wording import listed, plural

_ROWS_NAMED = 3


@dataclass(frozen=True, eq=False)
class Movement:
    """`whyrec.Diff` describes these, and adds the verbs."""

    top_k: int
    overlap: float
    refit_overlap: float | None
    parts: dict[str, float]
    users: pd.DataFrame = field(repr=False)
    items: pd.DataFrame = field(repr=False)
    groups: pd.DataFrame = field(repr=False)
    changes: pd.DataFrame = field(repr=False)
    findings: list[str]
    notes: list[str]

    @property
    def compared(self) -> pd.DataFrame:
        """The rows of `users` whose lists were compared."""
        return self.users[self.users.overlap.notna()]

    @property
    def figures(self) -> dict[str, float]:
        """`overlap`, the share of lists that `changed`, and such as `overlap[country=France]`."""
        groups = self.groups[["by", "group", "overlap"]].to_numpy()
        return {
            "overlap": self.overlap,
            "changed": float((self.compared.overlap < 1).mean()),
        } | {f"overlap[{by}={group}]": overlap for by, group, overlap in groups}

    @property
    def headline(self) -> str:
        """How far the lists moved, in a sentence or two."""
        users, changed = len(self.compared), int((self.compared.overlap < 1).sum())
        if not changed:
            return (
                f"The top {self.top_k} is unchanged for the {plural(users, 'user')} of both runs."
            )
        text = (
            f"The top {self.top_k} has changed for {changed:,} of {plural(users, 'user')}. The old"
            f" and the new lists overlap by {self.overlap:.3f}."
        )
        if self.refit_overlap is None:
            return text
        return f"{text} A mere refit with another seed gives {self.refit_overlap:.3f}."

    def __str__(self) -> str:
        most = self.compared[self.compared.overlap < 1].head(_ROWS_NAMED)
        named = [f"{row.user_id} ({row.overlap:.2f})" for row in most.itertuples()]
        whose = [f"The lists that changed most are those of {listed(named)}."] if named else []
        return "\n".join([self.headline, *self.findings, *whose, *self.notes])

    def _repr_html_(self) -> str:
        return as_html(str(self), {}, ())

    def to_dict(self) -> dict[str, Any]:
        """The attributes and `figures` as plain JSON values, and the sentences as `text`."""
        row = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        tables = {name: _records(v) for name, v in row.items() if isinstance(v, pd.DataFrame)}
        return row | tables | {"figures": self.figures, "text": str(self)}


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [{key: list(v) if isinstance(v, tuple) else v for key, v in row.items()} for row in rows]
