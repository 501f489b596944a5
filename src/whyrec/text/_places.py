"""Where a word stands in its sentence."""

from typing import NamedTuple

from whyrec.text._text import sentence_spans, word_spans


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
