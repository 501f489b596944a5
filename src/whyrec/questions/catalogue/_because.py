"""`because`: for each recommendation, the history item that lifts it most."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from whyrec.questions.catalogue._lifts import Lift, strongest_lifts
from whyrec.questions.catalogue._lists import Lister, UserList
from whyrec.questions.catalogue._naming import BecauseSettings, line_maker, private_items
from whyrec.questions.catalogue._removals import removals_for_tops
from whyrec.questions.catalogue._shards import Pass
from whyrec.ranking import User
from whyrec.wording import plural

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


@dataclass(frozen=True)
class _Lines:
    """Makes a shard's rows."""

    template: str
    is_private: np.ndarray

    def __call__(self, lister: Lister, user_ids: Sequence[str]) -> pa.RecordBatch:
        ids, rows = lister.model.items.ids, []
        line = line_maker(lister.model.items, self.template)
        for listed, own in self._lifts(lister, list(map(lister.model.user, user_ids))):
            for rank, (item, lift) in enumerate(zip(listed.top.tolist(), own, strict=True), 1):
                cause_id = text = None
                if lift.cause is not None:
                    cause_id, text = ids[lift.cause], line(item, lift.cause, lift.verb)
                tested = cause_id, lift.rank_without, lift.decisive
                rows.append((listed.user.id, ids[item], rank, *tested, text, lift.why_none))
        columns = list(zip(*rows, strict=True)) or [[]] * len(SCHEMA)
        return pa.record_batch(columns, schema=SCHEMA)

    def _lifts(self, lister: Lister, users: list[User]) -> Iterator[tuple[UserList, list[Lift]]]:
        if not lister.model.declares.reads_history:
            unread = Lift(why_none="the recommender reads no history")
            return ((listed, [unread] * len(listed.top)) for listed in lister.lists(users))
        removals = removals_for_tops(lister, users)
        return ((one.listed, strongest_lifts(one, self.is_private)) for one in removals)


def because(
    ranked: Pass, user_ids: Sequence[str], settings: BecauseSettings, locked: Sequence[str] = ()
) -> pa.RecordBatchReader:
    """The rows, made as they are read. `locked` items may not be removed, so they are no cause."""
    model = ranked.model
    is_private = private_items(model.items, settings)
    is_private[list(map(model.items.position, locked))] = True
    batches = ranked.over(user_ids, _Lines(settings.template, is_private), "Because")
    notes = {"stand_in": model.declares.stand_in} if model.declares.stand_in else {}
    return pa.RecordBatchReader.from_batches(
        SCHEMA.with_metadata(notes), _counting_users(batches, len(user_ids))
    )


def _counting_users(batches: Iterator[pa.RecordBatch], count: int) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        count -= len(batch["user_id"].unique())
        yield batch
    if count:
        logging.getLogger(__name__).warning(
            "No rows for %s: the recommender lists nothing for them, or fails on an empty history.",
            plural(count, "user"),
        )
