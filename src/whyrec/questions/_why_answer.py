"""What `why` returns."""

import math
from dataclasses import dataclass, field
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING, Any

from whyrec.core import Explanation, as_html
from whyrec.wording import asides, outcome, place, standing

if TYPE_CHECKING:
    import pandas as pd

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
        history: The `Explanation` by the history, or None if the history plays no part.
        traits: The `Explanation` by the listing, or None if the listing plays no part.
        influences: A row for each history item and trait, those that matter most first: `kind`
            ("history" or "trait"), `cause`, `rank_without` (NA if it is then not listed) and
            `score_without`.
        notes: Further sentences.
        as_of: For a stored run, up to when its data runs, and whether it is out of date.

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
    history: Explanation | None
    traits: Explanation | None
    influences: "pd.DataFrame" = field(repr=False)
    notes: list[str]
    # The pair with no edits.
    _plain: Explanation = field(repr=False)
    as_of: str | None = None

    @property
    def _leading_notes(self) -> int:
        """How far off an item is, or that everyone gets it, comes before any reason."""
        return int(self.for_everyone or not self.recommended)

    def __str__(self) -> str:
        first = self._leading_notes
        lines = [standing(self._plain), *self.notes[:first]]
        opening = "It is also there because" if self.for_everyone else "Because"
        for result in (self.history, self.traits):
            if result and result.verified:
                reason = outcome(result)
                if reason.startswith("Because"):
                    reason, opening = opening + reason.removeprefix("Because"), "And because"
                lines.append(" ".join([reason, *asides(result)]))
        return "\n".join(filter(None, [*lines, *self.notes[first:], self.as_of]))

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
            bar = (
                f'<div style="height: 12px; width: {width:.0f}px; background: {_COLOURS[row.kind]};'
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
        influences = self.influences.replace(-math.inf, math.nan).astype(object)
        return row | {
            "score": None if self.score == -math.inf else self.score,
            "history": self.history and self.history.to_dict(),
            "traits": self.traits and self.traits.to_dict(),
            "influences": influences.where(influences.notna(), None).to_dict("records"),
            "text": str(self),
        }
