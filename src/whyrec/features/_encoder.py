"""Sentences to contextual word vectors."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from cachetools import LRUCache

from whyrec.core import WhyrecError
from whyrec.features._text import all_word_spans, word_spans
from whyrec.runtime import Compute, Settings

if TYPE_CHECKING:
    from whyrec.features._models import LoadedModel

DEFAULT_MODEL = "google-bert/bert-base-uncased"


class EncoderSettings(Settings):
    model: str = DEFAULT_MODEL
    precision: Literal["float32", "int8"] = "float32"


class Window(NamedTuple):
    """Token ids with their special tokens, and the range of them that each content word has."""

    ids: list[int]
    words: list[tuple[int, int]]


class Encoder:
    """Loads its model on first use. `fingerprint` names the weights that it must find.

    Threads may share it.
    """

    def __init__(
        self, settings: EncoderSettings, compute: Compute, fingerprint: str | None = None
    ) -> None:
        self.settings, self.compute = settings, compute
        self._fingerprint = fingerprint
        self._recent: LRUCache[str, np.ndarray] = LRUCache(compute.memory_mb * 2**20, _size)
        self._lock = threading.Lock()
        self.tokens = self.padding = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.settings, self.compute, self._fingerprint)

    @cached_property
    def model(self) -> "LoadedModel":
        from whyrec.features._models import load_model

        name = self.settings.model
        model = load_model(name, self.settings.precision, self.compute.torch_device())
        if self._fingerprint not in (None, model.fingerprint):
            raise WhyrecError(
                f"The model '{name}' is no longer the one that made these features. Restore it,"
                " or run feature_extraction and the later pipelines again."
            )
        return model

    def vectors(self, sentences: Sequence[str]) -> list[np.ndarray]:
        """As `encode`, but a sentence met recently is not encoded again."""
        with self._lock:
            found = {s: self._recent[s] for s in sentences if s in self._recent}
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in found]
        fresh = dict(zip(new, self.encode(new), strict=True))
        with self._lock:
            self._recent.update(
                (s, words) for s, words in fresh.items() if _size(words) <= self._recent.maxsize
            )
        found |= fresh
        return [found[sentence] for sentence in sentences]

    def encode(self, sentences: Sequence[str]) -> list[np.ndarray]:
        """A row for each content word of each sentence: the mean of its pieces."""
        if not sentences:
            return []
        windows = self.windows(sentences)
        flat = [window for sentence in windows for window in sentence]
        pooled: dict[int, np.ndarray] = {}
        for batch in self.batches([len(window.ids) for window in flat]):
            hidden = self.model.run(self.model.body, [flat[i].ids for i in batch]).numpy()
            for i, pieces in zip(batch, hidden, strict=True):
                pooled[i] = _pool(pieces, flat[i].words)
        in_order = (pooled[i] for i in range(len(flat)))
        none = np.zeros((0, self.model.width), np.float32)
        return [np.concatenate([none, *(next(in_order) for _ in parts)]) for parts in windows]

    def batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Group positions by length, starting afresh before padding costs more than a new batch."""
        limit = 2048 if self.model.device == "cpu" else 32_768
        limit = min(limit, self.compute.memory_mb * 16)
        batch: list[int] = []
        real = 0
        for i in [*sorted(range(len(lengths)), key=lengths.__getitem__), None]:
            padded = 0 if i is None else lengths[i] * len(batch)
            if batch and (i is None or padded > limit or padded - real > max(24, real // 40)):
                with self._lock:
                    self.tokens += real
                    self.padding += lengths[batch[-1]] * len(batch) - real
                yield batch
                batch, real = [], 0
            if i is not None:
                batch.append(i)
                real += lengths[i]

    def windows(self, sentences: Sequence[str]) -> list[list[Window]]:
        """Cut sentences between words, into windows that fit the model."""
        parts = zip(sentences, self.model.tokenize(sentences), strict=True)
        return [self._cut(sentence, tokens.ids, tokens.offsets) for sentence, tokens in parts]

    def _cut(self, sentence: str, ids: list[int], offsets: list[tuple[int, int]]) -> list[Window]:
        starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
        words = [(bisect_right(ends, a), bisect_left(starts, b)) for a, b in word_spans(sentence)]
        before, after = self._special_tokens
        room = self.model.max_tokens - len(before) - len(after)
        cuts = [0]
        if len(ids) > room:
            allowed = [0, *(bisect_right(ends, start) for start, _ in all_word_spans(sentence))]
            while len(ids) - cuts[-1] > room:
                cut = allowed[bisect_right(allowed, cuts[-1] + room) - 1]
                cuts.append(cut if cut > cuts[-1] else cuts[-1] + room)
        inside: list[list[tuple[int, int]]] = [[] for _ in cuts]
        stops = [*cuts[1:], len(ids)]
        for first, last in words:
            n = bisect_right(cuts, first) - 1
            shift = len(before) - cuts[n]
            inside[n].append((first + shift, max(first, min(last, stops[n])) + shift))
        return [
            Window([*before, *ids[cut:stop], *after], ranges)
            for cut, stop, ranges in zip(cuts, stops, inside, strict=True)
            if ranges
        ]

    @cached_property
    def _special_tokens(self) -> tuple[list[int], list[int]]:
        (sample,) = self.model.tokenize(["a"], special_tokens=True)
        ids, special = sample.ids, sample.special_tokens_mask
        return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def _size(words: np.ndarray) -> int:
    # A sentence of stop words has no vector, and takes room all the same.
    return words.nbytes + 256


def _pool(pieces: np.ndarray, words: list[tuple[int, int]]) -> np.ndarray:
    """The mean of each range of rows; zeros for a word that the tokenizer gave no piece."""
    bounds = np.array(words)
    counts = (bounds[:, 1] - bounds[:, 0]).astype(np.float32)[:, None]
    padded = np.concatenate([pieces, pieces[:1]])
    sums = np.add.reduceat(padded, bounds.ravel())[::2]
    return sums * (counts > 0) / np.maximum(counts, 1)
