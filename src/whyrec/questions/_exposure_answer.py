"""What `exposure` returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from whyrec.core import as_html
from whyrec.wording import LIST_NAMES, capitalised, item_name, plural


@dataclass(frozen=True, eq=False)
class Exposure:
    """Who gets an item, and who doesn't. It prints as a few sentences.

    Attributes:
        item_id: The item.
        candidates: What it was ranked among: "catalogue", "sampled" or "given".
        top_k: The length of the top list.
        users: How many users could be given it, since they don't have it.
        shown: How many of them have it in their top K.
        ranks: Its rank for each of those users, by user id, best first.
        rivals: The items that take its place for the users who come closest: `item_id`, `title`,
            and how many of those `users` get it.
        causes: What lifts it most for the users who are shown it, the commonest first: its `kind`
            ("history" or "trait"), `cause_id` and `cause`, for how many `users` it does, and for
            how many of those it is `decisive`.
        lost_at: For `Stages`, how many of the users lose it at each stage.
        notes: Further sentences, with the plain cause where there is one.
        as_of: For a stored run, up to when its data runs, and whether it is out of date.

    Examples:
        >>> exposure = run.exposure(5)
        >>> exposure.shown, exposure.users, exposure.ranks.to_dict()
        (1, 2, {'bob': 1, 'ann': 4})
    """

    item_id: str
    candidates: str
    top_k: int
    users: int
    shown: int
    ranks: pd.Series = field(repr=False)
    rivals: pd.DataFrame = field(repr=False)
    causes: pd.DataFrame = field(repr=False)
    lost_at: dict[str, int]
    notes: list[str]
    _title: str = field(default="", repr=False)
    as_of: str | None = None

    def __str__(self) -> str:
        first = (
            f"{capitalised(item_name(self.item_id, self._title))} is in the top {self.top_k} of"
            f" {LIST_NAMES[self.candidates]} for {self.shown:,} of the "
            f"{plural(self.users, 'user')} who could be given it."
        )
        return "\n".join(filter(None, [first, *self.notes, self.as_of]))

    def _repr_html_(self) -> str:
        return as_html(str(self), {}, ())

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values, and the sentences as `text`."""
        row = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        tables = {"ranks": self.ranks.to_dict(), "rivals": self.rivals.to_dict("records")}
        tables["causes"] = self.causes.to_dict("records")
        return row | tables | {"text": str(self)}
