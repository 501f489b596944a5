"""What users themselves said about items, to compare explanations with."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pyarrow.dataset import Dataset

from whyrec.core import spelling
from whyrec.paper import Encoder
from whyrec.text import content_words

Said = dict[tuple[str, str], set[str]]


@dataclass
class Reviews:
    """By (user, item). `source` says where `words` come from, and is None if from nowhere."""

    words: Said
    aspects: Said
    source: str | None

    @classmethod
    def read(
        cls, interactions: Dataset, mentions: pd.DataFrame, users: Collection[str]
    ) -> "Reviews":
        wanted = pc.field("user_id").isin(sorted(users) or [""]) & (pc.field("text") != "")
        rows = interactions.to_table(["user_id", "item_id", "text"], wanted).to_pylist()
        words = {(row["user_id"], row["item_id"]): set(content_words(row["text"])) for row in rows}
        aspects: Said = {}
        opinions: Said = {}
        for row in mentions[mentions.user_id.isin(users)].itertuples():
            key = row.user_id, row.item_id
            aspects.setdefault(key, set()).add(row.aspect)
            opinions.setdefault(key, set()).update(
                map(spelling, f"{row.aspect} {row.opinion}".split())
            )
        if words:
            return cls(words, aspects, "review text")
        return cls(opinions, aspects, "aspect and opinion words" if opinions else None)


class Meanings:
    """Each word encoded alone, less the mean of the reviews' words, which all vectors share."""

    def __init__(self, encoder: Encoder, said: Said) -> None:
        self._encoder = encoder
        vocabulary = sorted(set().union(*said.values()))
        self._centre = np.zeros(encoder.model.width)
        self._centre = self.of(vocabulary[:: max(1, len(vocabulary) // 300)]).mean(0)

    def of(self, words: Collection[str]) -> np.ndarray:
        vectors = [rows.mean(0) for rows in self._encoder.vectors(sorted(words)) if len(rows)]
        return np.reshape(vectors, (-1, len(self._centre))) - self._centre
