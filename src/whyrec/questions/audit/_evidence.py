"""What findings are drawn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.questions.audit._answer import Finding
from whyrec.questions.audit._figures import Figures
from whyrec.questions.audit._survey import Survey
from whyrec.ranking import Model
from whyrec.wording import item_names

# Gives the command, or the call, of a verb with those ids.
Example = Callable[[str, Sequence[str]], str]

# Fewer users share items and lists by chance, and a smaller group could give a person away.
LEAST_USERS = 10
_MOST_IDS = 100


@dataclass(frozen=True)
class Seen:
    figures: Figures
    example: Example

    @property
    def model(self) -> Model:
        return self.figures.model

    @property
    def survey(self) -> Survey:
        return self.figures.survey

    @cached_property
    def shown(self) -> np.ndarray:
        return self.figures.shown()

    @cached_property
    def able(self) -> np.ndarray:
        """For each item, how many of the users could be given it."""
        return len(self.figures.user_ids) - self.survey.counts("has it")

    def names(self, items: np.ndarray, most: int = 3) -> str:
        ids = self.model.items.ids
        return item_names([ids[item] for item in items], self.model.items.title_of, most)

    def such_as(self, items: np.ndarray) -> str:
        """A clause to end a count of the items with."""
        return f"{', such as' if len(items) > 2 else ':'} {self.names(items[:2])}"

    def finding(
        self,
        kind: str,
        cause: str,
        share: float,
        text: str,
        test: str,
        *,
        is_warning: bool,
        items: np.ndarray | Sequence[int] = (),
        pair: tuple[int, int] | None = None,
    ) -> Finding:
        """The example is `why` for a `pair` of a row and an item, or an item's `exposure`."""
        ids = self.model.items.ids
        item_ids = [ids[item] for item in [*(pair[1:] if pair else ()), *items[:_MOST_IDS]]]
        user_id = self.figures.user_ids[pair[0]] if pair else None
        if user_id is None:
            command = self.example("exposure", item_ids[:1])
        else:
            command = self.example("why", [user_id, item_ids[0]])
        named = tuple(dict.fromkeys(item_ids))
        return Finding(
            kind, cause, bool(is_warning), float(share), text, test, command, user_id, named
        )

    def pair_at(self, places: np.ndarray) -> tuple[int, int]:
        """The highest of the marked places, for a user whose history can be read at a glance."""
        rows = np.flatnonzero(places.any(1))
        distance = np.abs(self.survey.of_users["history"][rows] - 8)
        row = int(rows[np.lexsort((distance, places[rows].argmax(1)))[0]])
        return row, int(self.survey.top[row, places[row].argmax()])


def percent(share: float | None) -> str:
    """Neither none nor all is claimed for what only rounds to it."""
    if share is None:
        return "none"
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
