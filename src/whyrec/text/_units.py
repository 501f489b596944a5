"""Cut a sentence into the smallest things that a person would say: words and measures."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from whyrec.core import spelling
from whyrec.text._stop_words import STOP_WORDS
from whyrec.text._text import all_word_spans, is_readable

_NUMBER = r"(?:\d+(?:[.,]\d+)*(?:[- ]\d+/\d+|/\d+)?)"
_UNITS = (
    "inch(?:es)?|f(?:oo|ee)?t|yards?|yds?|[mck]?m|(?:milli|centi|kilo)?met(?:er|re)s?|mil|pt|point"
    "|(?:fl\\.? )?oz|ounces?|lbs?|pounds?|[mk]?g|grams?|m?l|lit(?:er|re)s?|gallons?|quarts?|cups?"
    "|[kmgt]b|[kmg]?hz|dpi|ppm|mp|v|volts?|w|watts?|mah|percent|degrees?|gsm"
    "|seconds?|minutes?|hours?|days?|weeks?|months?|years?"
    "|count|ct|packs?|pk|pieces?|pcs?|sheets?|pages?|rolls?|pads?|players?|rings?|tabs?|holes?"
)
_UNIT = rf"(?:[- ]?(?:{_UNITS})\b|[- ]?in\b(?=\.|[,)]|$| [x×])|[\"”″%]|'')"
_SIDE = rf"{_NUMBER}{_UNIT}?(?: ?[WHLD]\b)?"
_MEASURE = (
    rf"(?<![\w.,/]|\w-)(?:{_SIDE}(?: ?[x×] ?{_SIDE})+(?: in\b)?|{_NUMBER}[- ]in[- ]{_NUMBER}"
    rf"|(?:{_NUMBER}(?:-| to ))?{_NUMBER}{_UNIT}|{_NUMBER}(?: per |/)(?:pack|box|set|roll|pad)"
    rf"|(?:pack|set|box|case) of {_NUMBER})(?![\w/]|[.,]\d)"
)
_MODEL_NUMBER = regex.compile(r" (?:[#-] ?)?(\d{3,})(?![\w/-]|[.,]\d)")
_JOINT = regex.compile(r"[-&]|(?<=\d)/")
_MEASURE_PARTS = regex.compile(r"\d+(?:[.,/]\d+)*|\p{L}+|[\"”″%]")
_INCH = {"in": "inch", '"': "inch", "”": "inch", "″": "inch"}
# What may stand between two words of a name, as in "Ash & Elm" or "Man of Steel".
_GLUE = regex.compile(
    r"[®™]? ?(?:&|\+|(?:and|of|the|of the|to|for|may|a|on|in|in the|['’]?n['’]?) )? ?",
    regex.IGNORECASE,
)


# Verbs that any listing might use, and that say nothing of the item.
_FILLERS = frozenset(
    "include includes included including featuring features works made comes fits designed"
    " provides offers use uses used using makes allows helps".split()
)
_LINKS = frozenset("a an the and or of for with in on to by at from this it".split())


class Unit(NamedTuple):
    """A span, and the dictionary form of each of its content words. A measure has one form.

    A filler is no term by itself, but may be part of a name, as "My" is of "My Little Pony".
    """

    start: int
    end: int
    key: tuple[str, ...]
    is_measure: bool = False
    is_filler: bool = False


@cache
def _measure() -> "regex.Pattern[str]":
    """Compiling it takes 30 ms, which a command that reads no text need not spend."""
    return regex.compile(_MEASURE, regex.IGNORECASE)


@lru_cache(maxsize=200_000)
def lemma(word: str) -> str:
    """One form for a word and its inflections. An irregular one, such as "saw", stays apart."""
    import simplemma

    word = spelling(word).removesuffix("'s")
    base = simplemma.lemmatize(word, lang="en").lower() if word.isalpha() else word
    return base if len(base) > 2 and word.startswith(base[:3]) else word


def units_of(sentence: str) -> list[Unit]:
    """Hyphens join words. A bare letter or number is no unit, nor is a stop word in lower case."""
    units = [
        Unit(found.start(), found.end(), (_measure_key(found[0]),), True)
        for found in _measure().finditer(sentence)
    ]
    measured = {place for unit in units for place in range(unit.start, unit.end)}
    for spans in _compounds(sentence, measured):
        words = [sentence[a:b] for a, b in spans if spelling(sentence[a:b]) not in STOP_WORDS]
        start, end = spans[0][0], spans[-1][1]
        whole = spelling(sentence[start:end])
        if any(map(is_readable, words)):
            units.append(Unit(start, end, tuple(map(lemma, words)), is_filler=whole in _FILLERS))
        elif not words and sentence[start].isupper() and len(whole) > 1 and whole not in _LINKS:
            units.append(Unit(start, end, (whole,), is_filler=True))
    return sorted(units)


def _compounds(sentence: str, taken: set[int]) -> Iterator[list[tuple[int, int]]]:
    spans: list[tuple[int, int]] = []
    for start, end in all_word_spans(sentence):
        if spans and (start in taken or not _JOINT.fullmatch(sentence, spans[-1][1], start)):
            yield spans
            spans = []
        if start not in taken:
            spans.append((start, end))
    if spans:
        yield spans


def _measure_key(text: str) -> str:
    return " ".join(_INCH.get(part) or lemma(part) for part in _MEASURE_PARTS.findall(text.lower()))


def are_adjacent(sentence: str, first: Unit, second: Unit) -> bool:
    """Whether two words could belong to one name."""
    if first.is_measure or second.is_measure:
        return False
    return _GLUE.fullmatch(sentence, first.end, second.start) is not None


def with_model_number(sentence: str, unit: Unit) -> Unit:
    """A capitalised word takes the number that follows it, as in "Falcon 7965"."""
    number = _MODEL_NUMBER.match(sentence, unit.end)
    if not number or unit.is_measure or unit.is_filler or not sentence[unit.start].isupper():
        return unit
    if _measure().match(sentence, number.start(1)):
        return unit
    return Unit(unit.start, number.end(), (*unit.key, number[1]))
