"""Words that a masked language model would put in a word's place."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from whyrec.core import WhyrecError, spelling
from whyrec.paper.encoder._encoder import DEFAULT_MODEL, Encoder, EncoderSettings
from whyrec.text import STOP_WORDS, content_words, sentence_spans, word_spans

_KEPT = 60
_PARAMETER = "encoder.language_model to null, which replaces no words, or"

# Words with their logits, best first.
_Candidates = list[tuple[str, float]]


class Place(NamedTuple):
    """A content word, by its span within its own sentence."""

    sentence: str
    start: int
    end: int

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Place":
        first, last = next((a, b) for a, b in sentence_spans(text) if a <= start < b)
        return cls(text[first:last], start - first, end - first)

    @property
    def word(self) -> str:
        return self.sentence[self.start : self.end]

    @property
    def number(self) -> int:
        return word_spans(self.sentence).index((self.start, self.end))

    def with_word(self, word: str) -> str:
        return self.sentence[: self.start] + word + self.sentence[self.end :]


class Replacer:
    """Asks `encoder.language_model`: by default the encoder's own head, or else BERT's.

    Threads may share it.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._known: LRUCache[Place, _Candidates] = LRUCache(50_000)
        self._lock = threading.Lock()

    @cached_property
    def predictor(self) -> Encoder:
        own = self._encoder
        name = own.settings.language_model
        if name == "auto" and own.model.language_model is not None:
            return own
        # It only proposes words, so it need not match the features in a precision that it lacks.
        precision = "auto" if own.settings.precision == "bfloat16" else own.settings.precision
        settings = EncoderSettings(
            model=DEFAULT_MODEL if name in (None, "auto") else str(name), precision=precision
        )
        other = Encoder(settings, own.compute, parameter=_PARAMETER)
        if other.model.language_model is None:
            raise WhyrecError(
                f"The model '{settings.model}' has no trained head for masked words. Set"
                f" {_PARAMETER} to another."
            )
        return other

    def candidates(self, places: Sequence[Place]) -> list[_Candidates]:
        """Whole content words with their logits, best first and in the original's case."""
        if self._encoder.settings.language_model is None:
            return [[] for _ in places]
        with self._lock:
            found = {place: self._known[place] for place in places if place in self._known}
        if new := [place for place in dict.fromkeys(places) if place not in found]:
            predicted = self._predict(new)
            with self._lock:
                self._known.update(predicted)
            found |= predicted
        return [found[place] for place in places]

    def _predict(self, places: list[Place]) -> dict[Place, _Candidates]:
        predictor = self.predictor
        mask = predictor.model.tokenizer.mask_token_id
        rows, positions = [], []
        for place, windows in zip(
            places, predictor.windows([p.sentence for p in places]), strict=True
        ):
            ids, (first, last) = [(w.ids, span) for w in windows for span in w.words][place.number]
            rows.append([*ids[:first], mask, *ids[last:]])
            positions.append(first)
        token_ids, words = self._vocabulary
        predicted = {}
        for batch in predictor.batches(list(map(len, rows))):
            logits = predictor.model.logits_at(
                [rows[i] for i in batch], [positions[i] for i in batch]
            )
            best = logits[:, token_ids].topk(min(_KEPT, len(words)))
            for i, values, choices in zip(
                batch, best.values.tolist(), best.indices.tolist(), strict=True
            ):
                original = places[i].word
                found: dict[str, float] = {}
                for choice, logit in zip(choices, values, strict=True):
                    if words[choice] != spelling(original):
                        found.setdefault(_in_case_of(original, words[choice]), logit)
                predicted[places[i]] = list(found.items())
        return predicted

    @cached_property
    def _vocabulary(self) -> tuple[list[int], list[str]]:
        """The tokens that are a whole word by themselves, and those words."""
        tokenizer = self.predictor.model.tokenizer
        tokens = sorted((number, token) for token, number in tokenizer.get_vocab().items())
        words = {n: token.lstrip("Ġ▁") for n, token in tokens}
        words = {
            n: w
            for n, w in words.items()
            if w.isalpha() and len(w) > 2 and w.lower() not in STOP_WORDS
        }
        alone = self.predictor.model.tokenize([f" {word}" for word in words.values()])
        whole = [n for n, pieces in zip(words, alone, strict=True) if pieces.ids == [n]]
        return whole, [words[n].lower() for n in whole]

    def vectors(self, swaps: Sequence[tuple[Place, str]]) -> list[np.ndarray]:
        """Each word's vector in its new place."""
        encoded = self._encoder.vectors([place.with_word(word) for place, word in swaps])
        numbers = (len(content_words(place.sentence[: place.start])) for place, _ in swaps)
        return [words[min(n, len(words) - 1)] for words, n in zip(encoded, numbers, strict=True)]


def _in_case_of(original: str, word: str) -> str:
    if original.isupper() and len(original) > 1:
        return word.upper()
    return word.capitalize() if original[0].isupper() else word
