"""Sentences to contextual word vectors."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from cachetools import LRUCache

from whyrec.core import WhyrecError, importing
from whyrec.runtime import Compute, Settings, added
from whyrec.text import all_word_spans, word_spans

if TYPE_CHECKING:
    from whyrec.paper.encoder._models import LoadedModel

DEFAULT_MODEL = "google-bert/bert-base-uncased"


class EncoderSettings(Settings):
    model: str = DEFAULT_MODEL
    precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    language_model: str | None = added("auto")


class Window(NamedTuple):
    """Token ids with their special tokens, and the range of them that each content word has."""

    ids: list[int]
    words: list[tuple[int, int]]


class Encoder:
    """Loads its model on first use. `fingerprint` names the weights that it must find.

    Threads may share it. Its errors name `parameter`, as the one that chose the model.
    """

    def __init__(
        self,
        settings: EncoderSettings,
        compute: Compute,
        fingerprint: str | None = None,
        parameter: str = "encoder.model",
    ) -> None:
        self.settings, self.compute = settings, compute
        self._fingerprint, self._parameter = fingerprint, parameter
        self._recent: LRUCache[str, np.ndarray] = LRUCache(compute.memory_mb * 2**20, _size)
        self._lock = threading.Lock()
        self.tokens = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.settings, self.compute, self._fingerprint, self._parameter)

    @cached_property
    def model(self) -> "LoadedModel":
        with importing:
            from whyrec.paper.encoder._model_files import UnfitModel
            from whyrec.paper.encoder._models import load_model

        name = self.settings.model
        try:
            model = load_model(name, self.settings.precision, self.compute.torch_device())
        except UnfitModel as problem:
            raise WhyrecError(f"{problem} Or set {self._parameter} to another.") from None
        if self._fingerprint not in (None, model.fingerprint):
            raise WhyrecError(
                f"The model '{name}' is no longer the one that made these features. Restore it,"
                " or run feature_extraction and the later pipelines again."
            )
        # From now on `auto` is settled, also for a worker with another processor.
        self.settings = self.settings.model_copy(update={"precision": model.precision})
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
            wanted = [[at for word in flat[i].words for at in range(*word)] for i in batch]
            pieces = self.model.states([flat[i].ids for i in batch], wanted)
            counts = np.array([last - first for i in batch for first, last in flat[i].words])
            ends = np.cumsum([len(flat[i].words) for i in batch])
            pooled |= zip(batch, np.split(_pool(pieces, counts), ends[:-1]), strict=True)
        in_order = (pooled[i] for i in range(len(flat)))
        none = np.zeros((0, self.model.width), np.float32)
        return [np.concatenate([none, *(next(in_order) for _ in parts)]) for parts in windows]

    def batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Group positions by length, into batches of a bounded number of tokens."""
        limit = 2048 if self.model.device == "cpu" else 32_768
        limit = min(limit, self.compute.memory_mb * 16)
        with self._lock:
            self.tokens += sum(lengths)
        order = sorted(range(len(lengths)), key=lengths.__getitem__)
        batch: list[int] = []
        size = 0
        for i in order:
            if batch and size + lengths[i] > limit:
                yield batch
                batch, size = [], 0
            batch.append(i)
            size += lengths[i]
        if batch:
            yield batch

    def unknown_words(self, sentences: Sequence[str]) -> tuple[list[str], int]:
        """The content words with a piece that the tokenizer lacks, and the count of all."""
        unknown, count, mark = [], 0, self.model.tokenizer.unk_token_id
        for sentence, tokens in zip(sentences, self.model.tokenize(sentences), strict=True):
            windows = self._cut(sentence, tokens.ids, tokens.offsets)
            pieces = [window.ids[first:last] for window in windows for first, last in window.words]
            words = zip(word_spans(sentence), pieces, strict=True)
            unknown += [sentence[start:end] for (start, end), ids in words if mark in ids]
            count += len(pieces)
        return unknown, count

    def windows(self, sentences: Sequence[str]) -> list[list[Window]]:
        """Cut sentences between words, into windows that fit the model."""
        parts = zip(sentences, self.model.tokenize(sentences), strict=True)
        return [self._cut(sentence, tokens.ids, tokens.offsets) for sentence, tokens in parts]

    def _cut(self, sentence: str, ids: list[int], offsets: list[tuple[int, int]]) -> list[Window]:
        starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
        words = [(bisect_right(ends, a), bisect_left(starts, b)) for a, b in word_spans(sentence)]
        before, after, room = self.model.before, self.model.after, self.model.room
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


def _size(words: np.ndarray) -> int:
    # A sentence of stop words has no vector, and takes room all the same.
    return words.nbytes + 256


def _pool(pieces: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean of each run of rows; zeros for a word that the tokenizer gave no piece."""
    starts = np.cumsum(counts) - counts
    means = np.zeros((len(counts), pieces.shape[1]), np.float32)
    for n in range(counts.max()):
        longer = counts > n
        means[longer] += pieces[starts[longer] + n]
    return means / np.maximum(counts, 1).astype(np.float32)[:, None]
