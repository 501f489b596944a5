"""A corpus's word vectors, kept on disk with their spans."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyrec.paper.encoder._encoder import Encoder, EncoderSettings
from whyrec.runtime import Cache, Compute, map_shards, progress
from whyrec.text import sentence_spans, word_spans

_MANY_UNKNOWN = 0.1


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


class EncodedText:
    """A folder of three arrays: `offsets` says which `vectors` and `spans` each field has."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        self.fields: list[str] = self.about["fields"]
        self.width: int = self.about["width"]
        self.offsets = np.load(folder / "offsets.npy")
        self._map()

    def __reduce__(self) -> tuple[Any, ...]:
        return EncodedText, (self.folder,)

    def _map(self) -> None:
        self._vectors = np.load(self.folder / "vectors.npy", mmap_mode="r")
        self._bytes_touched = 0

    def encoder(self, compute: Compute) -> Encoder:
        """The encoder that made these vectors: edits are verified with no other."""
        settings = EncoderSettings(**self.about["encoder"])
        return Encoder(settings, compute, self.about["fingerprint"])

    def vectors(self, item: int, field: str) -> np.ndarray:
        position = item * len(self.fields) + self.fields.index(field)
        return self.rows(slice(self.offsets[position], self.offsets[position + 1]))

    def rows(self, which: slice | np.ndarray) -> np.ndarray:
        words = np.array(self._vectors[which])
        # Pages of a map count as the process's memory until the map is dropped.
        self._bytes_touched += words.nbytes
        if self._bytes_touched > 2**28:
            self._map()
        return words


@dataclass
class CachedEncoding:
    """Texts whose sentences are all in the cache, ready to be laid out as an `EncodedText`."""

    texts: list[str]
    cache: Cache
    about: dict[str, Any]

    def write(self, folder: Path) -> None:
        folder.mkdir()
        spans = [np.array(word_spans(text), np.int32).reshape(-1, 2) for text in self.texts]
        offsets = np.cumsum([0, *map(len, spans)])
        np.save(folder / "offsets.npy", offsets)
        np.save(folder / "spans.npy", np.concatenate([np.zeros((0, 2), np.int32), *spans]))
        shape = (int(offsets[-1]), self.about["width"])
        # Plain writes, because a full disk kills a process that writes through a memory map.
        with (folder / "vectors.npy").open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            sentences = (sentence for text in self.texts for sentence in sentences_of(text))
            while chunk := list(islice(sentences, 2000)):
                stored = self.cache.get(list(set(chunk)))
                file.writelines(stored[sentence] for sentence in chunk)
        (folder / "about.json").write_text(json.dumps(self.about), encoding="utf-8")


def encode_corpus(
    items: pd.DataFrame, fields: list[str], encoder: Encoder, cache: Cache
) -> CachedEncoding:
    """Encode each distinct sentence that the cache lacks, saving as it goes."""
    texts = [text for row in items[fields].itertuples(index=False) for text in row]
    about: dict[str, Any]
    if not fields:
        about = {"fields": fields, "encoder": _stored(encoder), "width": 0, "fingerprint": None}
        return CachedEncoding(texts, cache, about)

    model = encoder.model
    about = {"fields": fields, "encoder": _stored(encoder)}
    about |= {"width": model.width, "fingerprint": model.fingerprint}
    cache = cache.within(f"words/{model.digest}/{model.precision}/{model.device}")
    distinct = list(dict.fromkeys(sentence for text in texts for sentence in sentences_of(text)))
    _warn_of_unknown_words(distinct, encoder)
    missing = cache.missing(distinct)
    shards = list(_shards_by_length(missing, encoder))
    with progress(None, "Encoding", "sentences", len(missing)) as bar:
        for shard, vectors in map_shards(encoder.encode, shards, encoder.compute):
            cache.put({s: v.astype("<f4").tobytes() for s, v in zip(shard, vectors, strict=True)})
            bar.update(len(shard))
    return CachedEncoding(texts, cache, about | {"sentences_encoded": len(missing)})


def _stored(encoder: Encoder) -> dict[str, Any]:
    """Its settings, with the precision that it really has, and folders that hold from anywhere."""
    settings = encoder.settings.model_dump()
    if settings["language_model"] == "auto":
        del settings["language_model"]
    for key in ("model", "language_model"):
        if settings.get(key) and Path(settings[key]).is_dir():
            settings[key] = str(Path(settings[key]).resolve())
    return settings


def _warn_of_unknown_words(sentences: list[str], encoder: Encoder) -> None:
    unknown, count = encoder.unknown_words(sentences[:: 1 + len(sentences) // 2000])
    if len(unknown) > _MANY_UNKNOWN * count:
        logging.getLogger("whyrec").warning(
            f"Warning: the encoder '{encoder.settings.model}' cannot read"
            f" {len(unknown) / count:.0%} of the items' words, such as {unknown[0][:40]!r}, and"
            " takes them all for one word. Set encoder.model to a model of their language."
        )


def _shards_by_length(sentences: list[str], encoder: Encoder) -> Iterator[list[str]]:
    lengths: list[int] = []
    for start in range(0, len(sentences), 10_000):
        chunk = sentences[start : start + 10_000]
        lengths += map(len, encoder.model.tokenize(chunk, special_tokens=True))
    # A few seconds of work a shard, whatever the model's size.
    budget = max(8192, 8192 * 768 // encoder.model.width)
    shard: list[str] = []
    size = 0
    for i in np.argsort(lengths, kind="stable"):
        shard.append(sentences[i])
        size += lengths[i]
        if size >= budget:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard
