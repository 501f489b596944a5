"""A checkpoint together with the very features that it was trained on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from whyrec.features import EncodedItems, Histories
from whyrec.project._versions import Stored
from whyrec.recommenders import Checkpoint, Model, aspect_model, model_of
from whyrec.runtime import Compute


@dataclass
class StoredRecommender:
    stored: Stored

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers share the storage, so they get its path and not the arrays.
        return StoredRecommender, (Stored(self.stored.folder),)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return self.stored.load()

    @property
    def skipped(self) -> str | None:
        """Why nothing was trained, if nothing was."""
        return self.checkpoint.about.get("skipped")

    def model(self, compute: Compute) -> Model:
        parts = {stored.name: stored for stored in self.stored.with_ancestors()}
        splits = parts["splits"].load()
        if "aspect_matrices" in parts:
            return aspect_model(self.checkpoint, parts["aspect_matrices"].load(), splits, compute)
        table, vectors, text = (parts[n].load() for n in ("items", "item_vectors", "encoded_text"))
        text.about["encoder"]["model"] = _encoder_now(
            parts["encoded_text"], text.about["encoder"]["model"]
        )
        items = EncodedItems(table, vectors, text, compute)
        return model_of(self.checkpoint, items, Histories(splits, items.ids))


def _encoder_now(text: Stored, then: str) -> str:
    """An encoder that was named by a relative path moves with the project."""
    typed = text.record["parameters"].get("encoder.model", then)
    beside_the_data = text.folder.absolute().parents[4] / typed
    places = (beside_the_data, Path(then), Path(typed))
    return str(next((place.resolve() for place in places if place.is_dir()), then))
