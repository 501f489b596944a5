"""What `why` returns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from numbers import Integral
from typing import Any

import pandas as pd

from whyrec.core import Explanation, as_html
from whyrec.wording import in_turn, place

_BARS = 12
_COLOURS = {"history": "#1f5fa8", "trait": "#c2570c"}


@dataclass(frozen=True, eq=False)
class Why:
    """Why an item is in a user's top K, or why not. It prints as a few sentences.

    Attributes:
        user_id: Who asked, or None for a visitor.
        item_id: The item.
        rank: Its rank, from 1, or None if it is not listed at all.
        candidate_count: How many items were ranked.
        candidates: What they were: "catalogue", "sampled" or "given".
        top_k: The length of the top list.
        score: The item's score.
        recommended: Whether it is in the top K.
        for_everyone: Whether a visitor with no history gets it too or, where the recommender
            cannot serve one, every stranger who was tried.
        main: The kind that the sentences lead with: "stages", "context", "profile", "history" or
            "traits". None if no reason was found.
        reasons: By kind of cause, its `Explanation`, or None if that kind plays no part.
        influences: A row for each cause, those that matter most first: `kind`, such as "history"
            or "trait", `cause`, `rank_without` (NA if it is then not listed) and `score_without`.
        trace: For `Stages`, a row for each `stage`, with the item's `rank` after it. Else None.
        notes: Further sentences. Only those that there is room for are printed.
        as_of: For a stored run, up to when its data runs, and whether it is out of date.
        over: The item that it was compared with, if any. The reasons are then for their order.
        other_traits: In such a comparison, the reason in the other item's listing.

    Examples:
        >>> why = run.why("ann", 3)
        >>> why.rank, why.history.causes, why.traits.causes
        (1, ('Enamel flour tin',), ('Enamel',))
    """

    user_id: str | None
    item_id: str
    rank: int | None
    candidate_count: int
    candidates: str
    top_k: int
    score: float
    recommended: bool
    for_everyone: bool
    main: str | None
    reasons: Mapping[str, Explanation | None]
    influences: pd.DataFrame = field(repr=False)
    trace: pd.DataFrame | None = field(repr=False)
    notes: list[str]
    # The pair with no edits.
    _plain: Explanation = field(repr=False)
    _lines: list[str] = field(repr=False)
    # How many of the notes come before any reason.
    _leading_notes: int = field(repr=False)
    as_of: str | None = None
    over: str | None = None
    other_traits: Explanation | None = None

    @property
    def history(self) -> Explanation | None:
        """The reason in the history, or None if the history plays no part."""
        return self.reasons["history"]

    @property
    def traits(self) -> Explanation | None:
        """The reason in the listing, or None if the listing plays no part."""
        return self.reasons["traits"]

    @property
    def profile(self) -> Explanation | None:
        """The reason in their profile, or None if it plays no part. Its causes are columns."""
        return self.reasons["profile"]

    @property
    def context(self) -> Explanation | None:
        """The reason in the context, or None if it plays no part. Its causes are its keys."""
        return self.reasons["context"]

    @property
    def stages(self) -> Explanation | None:
        """The stages that put it there or that drop it, or None if no stage is to be tried."""
        return self.reasons["stages"]

    @property
    def _verified(self) -> list[Explanation]:
        return in_turn(self.reasons, self.main)

    def __str__(self) -> str:
        return "\n".join(filter(None, [*self._lines, self.as_of]))

    def _repr_html_(self) -> str:
        edits = self.traits.edits if self.traits and self.traits.verified else ()
        return as_html(str(self), self._plain._listing, edits) + self._chart()

    def _chart(self) -> str:
        """A bar for the score that each cause adds, or costs if it points left."""
        rows = self.influences.assign(effect=self.score - self.influences.score_without)
        rows = rows[rows.effect.abs() < math.inf]
        rows = rows.loc[rows.effect.abs().nlargest(_BARS).index].sort_values("effect")[::-1]
        if not (widest := rows.effect.abs().max()) > 0:
            return ""
        lines = []
        for row in rows.itertuples():
            width = 100 * abs(row.effect) / widest
            colour = _COLOURS.get(row.kind, "#666")
            bar = (
                f'<div style="height: 12px; width: {width:.0f}px; background: {colour};'
                f' margin-left: {100 - width * (row.effect < 0):.0f}px"></div>'
            )
            rank = int(row.rank_without) if isinstance(row.rank_without, Integral) else None
            cells = (row.kind, escape(row.cause), bar, place(rank))
            lines.append("".join(f'<td style="text-align: left">{cell}</td>' for cell in cells))
        headers = ("Kind", "Cause", "Lowers or raises the score", "Rank without")
        head = "".join(f'<th style="text-align: left">{header}</th>' for header in headers)
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in (head, *lines))}</table>"

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values, and the sentences as `text`."""
        row = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        reasons = row.pop("reasons")
        return row | {
            "score": None if self.score == -math.inf else self.score,
            **{name: result and result.to_dict() for name, result in reasons.items()},
            "influences": _records(self.influences.replace(-math.inf, math.nan)),
            "trace": None if self.trace is None else _records(self.trace),
            "other_traits": self.other_traits and self.other_traits.to_dict(),
            "text": str(self),
        }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
