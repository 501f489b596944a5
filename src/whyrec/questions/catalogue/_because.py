"""`because`: for each recommendation, the history item that lifts it most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from whyrec.questions.catalogue._lists import NOT_LISTED, Lister
from whyrec.questions.catalogue._naming import BecauseSettings, private_items
from whyrec.questions.catalogue._removals import Removals, removals_of
from whyrec.questions.catalogue._shards import Pass

SCHEMA = pa.schema(
    {
        "user_id": pa.string(),
        "item_id": pa.string(),
        "rank": pa.int64(),
        "cause_id": pa.string(),
        "rank_without": pa.int64(),
        "decisive": pa.bool_(),
        "text": pa.string(),
        "why_no_line": pa.string(),
    }
)
# Among scores a step apart, a smaller share of one is rounding.
_LEAST_LIFT = 1e-4


class Lift(NamedTuple):
    """The history item that lifts a recommendation most, or `why_none` does."""

    cause: int | None = None
    rank_without: int | None = None
    decisive: bool = False
    why_none: str | None = None


def strongest_lifts(removals: Removals, is_private: np.ndarray) -> list[Lift]:
    """For each of the followed places. Among equal lifts, the newest item is the cause."""
    listed, items, falls = removals.listed, removals.items, removals.falls
    if not len(items) or not len(removals.places):
        return [Lift(why_none="no history")] * len(removals.places)
    best = listed.served[listed.top]
    step = min(float(best[0] - best[-1]) / len(best), float(np.abs(best).min()))
    lifts = falls > listed.rounding + _LEAST_LIFT * step
    liked = lifts
    named = liked & ~is_private[items, None]
    rows = len(items) - 1 - np.where(named, falls, 0)[::-1].argmax(0)
    columns = np.flatnonzero(named.any(0))
    ranks = dict(zip(columns.tolist(), removals.ranks(rows[columns], columns).tolist(), strict=True))
    found = []
    for column, cause in enumerate(items[rows].tolist()):
        if (rank := ranks.get(column)) is None:
            found.append(Lift(why_none=_why_none(lifts[:, column], liked[:, column])))
        elif rank == NOT_LISTED:
            found.append(Lift(cause, None, True))
        else:
            found.append(Lift(cause, rank, rank > listed.lister.top_k))
    return found


def _why_none(lifts: np.ndarray, liked: np.ndarray) -> str:
    if liked.any():
        return "only private items lift it"
    return "only items that they did not like lift it" if lifts.any() else "no item lifts it"


@dataclass(frozen=True)
class _Lines:
    """Makes a shard's rows."""

    template: str
    is_private: np.ndarray

    def __call__(self, lister: Lister, user_ids: Sequence[str]) -> pa.RecordBatch:
        model, ids, label = lister.model, lister.model.items.ids, lister.model.items.label
        lists = list(lister.lists(map(model.user, user_ids)))
        if model.declares.reads_history:
            removals = removals_of(model, [(listed, listed.top) for listed in lists])
            lifts = [strongest_lifts(one, self.is_private) for one in removals]
        else:
            unread = Lift(why_none="the recommender reads no history")
            lifts = [[unread] * len(listed.top) for listed in lists]
        rows = []
        for listed, own in zip(lists, lifts, strict=True):
            for rank, (item, lift) in enumerate(zip(listed.top.tolist(), own, strict=True), 1):
                cause_id = text = None
                if lift.cause is not None:
                    cause_id = ids[lift.cause]
                    text = self.template.format(
                        did="chose",
                        cause=label(lift.cause),
                        cause_id=cause_id,
                        item=label(item),
                        item_id=ids[item],
                    )
                tested = cause_id, lift.rank_without, lift.decisive
                rows.append((listed.user.id, ids[item], rank, *tested, text, lift.why_none))
        columns = list(zip(*rows, strict=True)) or [[]] * len(SCHEMA)
        return pa.record_batch(columns, schema=SCHEMA)


def because(
    ranked: Pass, user_ids: Sequence[str], settings: BecauseSettings, locked: Sequence[str] = ()
) -> pa.RecordBatchReader:
    """The rows, made as they are read. `locked` items may not be removed, so they are no cause."""
    model = ranked.model
    is_private = private_items(model.items, settings)
    is_private[list(map(model.items.position, locked))] = True
    batches: Iterator[pa.RecordBatch] = ranked.over(
        user_ids, _Lines(settings.template, is_private), "Because"
    )
    notes = {"stand_in": model.declares.stand_in} if model.declares.stand_in else None
    return pa.RecordBatchReader.from_batches(SCHEMA.with_metadata(notes or {}), batches)
