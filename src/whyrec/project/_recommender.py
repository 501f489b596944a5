"""A checkpoint together with the very features that it was trained on."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from whyrec.assembly import Asking, aspect_model, model_of
from whyrec.data import EventLog, Histories
from whyrec.models import Checkpoint
from whyrec.paper import EncodedItems, Encoder
from whyrec.project._versions import Stored
from whyrec.ranking import Model
from whyrec.runtime import Compute


@lru_cache(maxsize=2)
def _checkpoint(stored: Stored, is_whole: bool) -> Checkpoint:
    """Some twenty nodes load the same weights in turn. A version never changes, unless damaged."""
    return stored.load()


@lru_cache(maxsize=1)
def _shared_encoder(text: Stored, model: str, compute: Compute) -> Encoder:
    """Methods try many of the same edits, and an encoder remembers its recent sentences."""
    encoded = text.load()
    encoded.about["encoder"]["model"] = model
    return encoded.encoder(compute)


@dataclass
class StoredRecommender:
    stored: Stored

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers share the storage, so they get its path and not the arrays.
        return StoredRecommender, (Stored(self.stored.folder),)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return _checkpoint(self.stored, self.stored.is_whole())

    @property
    def skipped(self) -> str | None:
        """Why nothing was trained, if nothing was."""
        return self.checkpoint.about.get("skipped")

    def model(self, compute: Compute, shares_encoder: bool = False) -> Model:
        """With `shares_encoder`, it reuses the sentences that another such model has encoded."""
        parts = {stored.name: stored for stored in self.stored.with_ancestors()}
        splits = parts["splits"].load()
        if "aspect_matrices" in parts:
            return aspect_model(self.checkpoint, parts["aspect_matrices"].load(), splits, compute)
        table, vectors, text = (parts[n].load() for n in ("items", "item_vectors", "encoded_text"))
        name = _encoder_now(parts["encoded_text"], text.about["encoder"]["model"])
        text.about["encoder"]["model"] = name
        items, schema = EncodedItems(table, vectors, text, compute), parts["item_schema"].load()
        if shares_encoder:
            items.encoder = _shared_encoder(parts["encoded_text"], name, compute)
        log = EventLog(parts["event_log"].load()) if "event_log" in parts else None
        events, users = (
            parts[n].load() if n in parts else None for n in ("served_events", "user_profiles")
        )
        asking = Asking.stored(events, users, **self.checkpoint.about.get("asking", {}))
        if log and schema["protocol"] == "shop":
            histories = Histories(splits, items.ids, others=[*log.user_ids(), *asking.user_ids])
            return model_of(self.checkpoint, items, histories, asking, log, schema["unlisted"])
        histories, cleaning = (
            Histories(splits, items.ids),
            parts["item_schema"].record["parameters"],
        )
        items.why_unknown = partial(_why_dropped, log, cleaning, "item")
        histories.why_unknown = partial(_why_dropped, log, cleaning, "user")
        return model_of(self.checkpoint, items, histories, asking)


def _why_dropped(
    log: EventLog | None, cleaning: dict[str, Any], kind: str, name: str
) -> str | None:
    """For an id that a run by the paper's protocol lacks."""
    rule = (
        f"users with fewer than {cleaning['cleaning.min_user_rows']} items (cleaning.min_user_rows)"
        f" and items with fewer than {cleaning['cleaning.min_item_rows']} users"
        " (cleaning.min_item_rows)"
    )
    if log is None:
        # Without an event log, nothing says which ids were dropped.
        return (
            f"the run has no such id, and it dropped {rule}. Check the id, or run it again with"
            " protocol=shop, which keeps everyone."
        )
    if reasons := log.dropped(f"{kind}_id", name):
        return (
            f"the files have that id, but its lines were dropped: {reasons}. The paper's protocol"
            f" drops {rule}. Lower those, or set protocol=shop to keep everyone."
        )
    return None


def _encoder_now(text: Stored, then: str) -> str:
    """An encoder that was named by a relative path moves with the project."""
    typed = text.record["parameters"].get("encoder.model", then)
    beside_the_data = text.folder.absolute().parents[4] / typed
    places = (beside_the_data, Path(then), Path(typed))
    return str(next((place.resolve() for place in places if place.is_dir()), then))
