"""Parts of speech and opinion words, from the tagger and lexicons inside TextBlob, and our own."""

from functools import cache, lru_cache
from typing import Any

from whyrec.core import importing
from whyrec.text._opinions import OPINIONS
from whyrec.text._text import all_word_spans, sentence_spans


@cache
def _english() -> Any:
    with importing:
        import textblob.en

        # Each fills itself on first use, and another thread would read it half full.
        len(textblob.en.lexicon)
        len(textblob.en.sentiment)
    return textblob.en


def tags(words: list[str]) -> list[str]:
    """Penn Treebank tags."""
    return [tag for _, tag in _english().parser.find_tags(words)]


def polarity(word: str) -> float:
    """From -1 to 1; 0 for a word that holds no opinion."""
    if word in OPINIONS:
        return OPINIONS[word]
    senses = _english().sentiment.get(word)
    return float(senses[None][0]) if senses else 0.0


@lru_cache(maxsize=65_536)
def singular(noun: str) -> str:
    with importing:
        from textblob.en.inflect import singularize

    guesses = (noun.removesuffix("s"), singularize(noun))
    return next((guess for guess in guesses if _english().lexicon.get(guess)), guesses[0])


def is_common_word(word: str) -> bool:
    """Whether the lexicon knows the word in lower case, and not as a name."""
    return not (_english().lexicon.get(word.lower()) or "NNP").startswith("NNP")


def noun_starts(text: str) -> set[int]:
    starts = set()
    for first, last in sentence_spans(text):
        spans = [(first + a, first + b) for a, b in all_word_spans(text[first:last])]
        # Titles capitalise every word, which a tagger would take for names.
        tagged = tags([text[a:b].lower() for a, b in spans])
        starts |= {a for (a, _), tag in zip(spans, tagged, strict=True) if tag.startswith("NN")}
    return starts
