"""What lifts an item most, counted over the users who are shown it."""

from collections import Counter

import numpy as np
import pandas as pd

from whyrec import causes
from whyrec.core import as_finite
from whyrec.questions.catalogue._lifts import strongest_lifts
from whyrec.questions.catalogue._lists import NOT_LISTED, UserList
from whyrec.questions.catalogue._removals import removals_of
from whyrec.wording import item_name, listed, plural

# Unless all users are asked for, the counting stops after this many queries.
_MOST_QUERIES = 50_000
_NAMED = 3
_COLUMNS = {"kind": object, "cause_id": object, "cause": object, "users": int, "decisive": int}


class AudienceCauses:
    """A user counts for one history item, as in `because`, and with `with_traits` for one trait."""

    def __init__(
        self, setup: "causes.Setup", item: int, with_traits: bool, is_bounded: bool
    ) -> None:
        self._model, self._item, items = setup.model, item, setup.items
        self._is_locked = np.zeros(len(items.ids), bool)
        self._is_locked[list(map(items.position, setup.constraints.locked_items))] = True
        self._traits = []
        if with_traits and self._model.declares.reads_listing:
            traits = setup.traits(item)
            self._traits = [trait for trait in traits.open if traits.fit([trait])]
        self._edited = [(item, causes.changed_fields(items, item, t.edits)) for t in self._traits]
        self._queries_left = _MOST_QUERIES if is_bounded else np.inf
        self._users: Counter[tuple[str, str]] = Counter()
        self._decisive: Counter[tuple[str, str]] = Counter()
        self._counted = 0

    def add(self, own: UserList, place: int) -> None:
        if self._queries_left <= 0:
            return
        self._counted += 1
        if self._model.declares.reads_history:
            (removals,) = removals_of(self._model, [(own, np.array([place]))], follows_one=True)
            self._queries_left -= removals.queries
            (lift,) = strongest_lifts(removals, self._is_locked)
            if lift.cause is not None:
                self._count("history", self._model.items.ids[lift.cause], lift.decisive)
        if self._traits:
            self._add_trait(own, place)

    def _add_trait(self, own: UserList, place: int) -> None:
        scores = self._model.score_changed([own.user.query] * len(self._edited), self._edited)
        strongest = int(scores.argmin())
        if as_finite(scores[strongest]) < own.scores[place] - own.rounding:
            after = own.served.astype(float)
            after[place] = scores[strongest]
            rank = own.ranks_in(after[None], np.array([place]))[0, 0]
            decisive = rank == NOT_LISTED or rank > own.lister.top_k
            self._count("trait", self._traits[strongest].cause, decisive)

    def _count(self, kind: str, cause_id: str, decisive: bool) -> None:
        self._users[kind, cause_id] += 1
        self._decisive[kind, cause_id] += bool(decisive)

    def table(self) -> pd.DataFrame:
        items, rows = self._model.items, []
        for (kind, cause_id), count in self._users.items():
            name = items.cause(items.positions[cause_id]) if kind == "history" else cause_id
            rows.append((kind, cause_id, name, count, self._decisive[kind, cause_id]))
        rows.sort(key=lambda row: (-row[3], -row[4], row[1]))
        return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)

    def notes(self, shown: int) -> list[str]:
        table, title_of = self.table(), self._model.items.title_of
        counts = [
            f"{item_name(row.cause_id, title_of(row.cause_id))} for {plural(row.users, 'user')}"
            for row in table[table.kind == "history"].head(_NAMED).itertuples()
        ]
        notes = [f"It is lifted most by {listed(counts)}."] if counts else []
        if self._counted < shown:
            notes.append(
                f"Causes are counted for a seeded {self._counted:,} of the {shown:,} who are shown"
                " it. For all, set max_users to all."
            )
        return notes
