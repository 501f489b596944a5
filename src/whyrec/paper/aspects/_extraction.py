"""Find (aspect, opinion, polarity) in review text: nouns with the adjectives said of them."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd
from pyarrow.dataset import Dataset

from whyrec.runtime import progress
from whyrec.sources import Mention, mention_table
from whyrec.text import OPINIONS, STOP_WORDS, polarity, singular, tags

_CLAUSE_END = re.compile(r"[.!?;:,()\n]|\b(?:but|however|although|though)\b")
_TOKEN = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_LINKS = frozenset(
    "is are was were be been isn't aren't wasn't weren't seem seems seemed feel feels felt look"
    " looks looked sound sounds sounded taste tastes tasted work works worked".split()
)
_NEGATIONS = frozenset({"not", "no", "never", "hardly", "barely", "without"})
_FILLERS = frozenset(
    {"a", "an", "the", "and", "so", "that", "pretty", "super", "do", "does", "did"}
)
# Nouns and adjectives that the lexicons accept, but that judge nothing about an item.
_VAGUE_NOUNS = frozenset(
    "thing one ones way time lot bit stuff reason idea day year month week people person anything"
    " something everything nothing anyone review star job part kind sort amount deal luck place"
    " point end use choice option addition problem issue".split()
)
_VAGUE_ADJECTIVES = frozenset(
    "first last new old many few several whole own other same real main much more most less little"
    " second previous entire particular certain long short full top single due sure able live"
    " electric black center average".split()
)


def mentions_in(interactions: Dataset) -> pd.DataFrame:
    tables = [mention_table([])]
    batches = interactions.to_batches(["user_id", "item_id", "text"], batch_readahead=1)
    with progress(None, "Finding aspects", "reviews", interactions.count_rows()) as bar:
        for batch in batches:
            tables.append(
                mention_table(extract_mentions(zip(*batch.to_pydict().values(), strict=True)))
            )
            bar.update(len(batch))
    return pd.concat(tables, ignore_index=True)


def extract_mentions(reviews: Iterable[tuple[str, str, str]]) -> list[Mention]:
    """Mentions in (user, item, text) rows. Polarity is 1 or -1, after negation."""
    return [
        Mention(user_id, item_id, *found)
        for user_id, item_id, text in reviews
        for clause in _CLAUSE_END.split(text.lower().replace("’", "'"))
        for found in _in_clause(_TOKEN.findall(clause))
    ]


def _in_clause(words: list[str]) -> Iterator[tuple[str, str, float]]:
    opinions = [
        i for i, word in enumerate(words) if word not in _VAGUE_ADJECTIVES and polarity(word)
    ]
    if not opinions:
        return
    # The tagger takes "overpriced" for a verb, and a word that it lacks for a noun.
    tagged = ["JJ" if w in OPINIONS else tag for w, tag in zip(words, tags(words), strict=True)]
    in_phrase = after_adjective = False
    for i, word in enumerate(words):
        # The tagger knows each word's commonest use only, and "a sturdy stand" holds no verb.
        if in_phrase and tagged[i] in ("VB", "VBP") and (word not in _LINKS or not after_adjective):
            tagged[i] = "NN"
        after_adjective = tagged[i].startswith("JJ")
        in_phrase = word in ("the", "a", "its", "my") or (in_phrase and after_adjective)
    for i in opinions:
        if not tagged[i].startswith("JJ"):
            continue
        noun = _noun_after(words, tagged, i)
        noun = _subject_before(words, tagged, i) if noun is None else noun
        if noun is None:
            continue
        aspect = singular(words[noun]) if tagged[noun] == "NNS" else words[noun]
        if len(aspect) > 2 and aspect not in _VAGUE_NOUNS and aspect not in STOP_WORDS:
            negated = any(map(_is_negation, words[max(0, i - 3) : i]))
            yield aspect, words[i], 1.0 if (polarity(words[i]) > 0) != negated else -1.0


def _is_negation(word: str) -> bool:
    return word in _NEGATIONS or word.endswith("n't")


def _is_noun(word: str, tag: str) -> bool:
    return tag in ("NN", "NNS") and "'" not in word


def _noun_after(words: list[str], tagged: list[str], adjective: int) -> int | None:
    """The head of "great warm guitar tone"."""
    at = adjective + 1
    while at < len(words) and tagged[at].startswith("JJ"):
        at += 1
    noun = None
    while at < len(words) and _is_noun(words[at], tagged[at]):
        if noun is not None and words[at] in _LINKS - {"sound", "taste", "feel", "look"}:
            break
        noun, at = at, at + 1
    return noun


def _subject_before(words: list[str], tagged: list[str], adjective: int) -> int | None:
    """The subject of "the strap is not very sturdy"."""
    linked = False
    for at in range(adjective - 1, max(-1, adjective - 7), -1):
        word = words[at]
        if linked and _is_noun(word, tagged[at]):
            return at
        if word in _LINKS:
            linked = True
        elif not (tagged[at].startswith(("RB", "JJ")) or _is_negation(word) or word in _FILLERS):
            return None
    return None
