"""Clean text, and cut it into sentences and words."""

import unicodedata

import regex
from icu4py.breakers import WordBreaker
from selectolax.lexbor import LexborHTMLParser

from whyrec.core import spelling
from whyrec.text._stop_words import STOP_WORDS

Span = tuple[int, int]

# Possessives and decimals stay whole, so no explanation is ever a stray "s".
_WORD = regex.compile(
    r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:(?:['’](?=\p{L})|(?<=\d)[.,](?=\d))[\p{L}\p{M}\p{N}]+)*"
)
_SENTENCE_END = regex.compile(
    r"\n|(?<=[.!?])(?<!\b(?:\p{L}|Mr|Mrs|Ms|Dr|St|Jr|No|vs)\.) "
    r"|(?<=\p{Ll}{2}[.!?])(?=\p{Lu}\p{Ll})|(?<=[。！？]) ?"
)
_URL = regex.compile(r"(?:https?://|\bwww\.)[^\s<>\"]*", regex.IGNORECASE)
_INVISIBLE = regex.compile(r"[\p{Cs}\p{Cc}\p{Cf}\ufffd--[\s\u200c\u200d]]", regex.V1)
_LETTER = regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}]")
_EMPTY_BRACKETS = regex.compile(r"\([-/.#]*\)|\[[-/.#]*\]")
_DIGIT = regex.compile(r"\d")
# HTML would read "a<b and so on" as a tag and lose the rest, so only likely tags count.
_BARE_ANGLE = regex.compile(
    r"<(?!/?[a-zA-Z][\w:-]{0,30}(?:\s*/?>|\s+[\w:-]+\s*=|\s[\w\s]{0,30}/?>)|!--|!\w|\?xml)"
)
# HTML would also read the "&not" of "salt&notes" as an entity, though it has no semicolon.
_BARE_AMPERSAND = regex.compile(r"&(?!#|\w+;|(?:amp|nbsp|quot|lt|gt)\b)")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_INLINE_TAGS = ["a", "b", "big", "em", "font", "i", "small", "span", "strong", "sub", "sup", "u"]
_MAX_PASSES = 20
_MAX_TAGS = 20_000


def clean_text(text: str, drop_mixed_words: bool = True, drop_urls: bool = True) -> str:
    """Text without markup, entities, URLs or words that mix digits and letters.

    Line breaks stay, as they part bullets and tips. Cleaning the result changes nothing.
    """
    # One step can uncover work for another, as when an entity decodes to a tag.
    for _ in range(_MAX_PASSES):
        cleaned = _clean_once(text, drop_mixed_words, drop_urls)
        if cleaned == text or (cleaned.isascii() and "&" not in cleaned and "<" not in cleaned):
            return cleaned
        text = cleaned
    raise ValueError(f"markup is escaped more than the limit of {_MAX_PASSES} times")


def clean_raw_text(text: str, drop_mixed_words: bool) -> str:
    """`clean_text`, with spaces between the words of scripts that are written without them.

    The spaces are stored, so edits and word vectors never depend on the dictionary that set them.
    """
    if not text.isascii() and _UNSPACED.search(text):
        text = _WORD.sub(_spaced, clean_text(text, drop_mixed_words=False))
    return clean_text(text, drop_mixed_words)


def _spaced(run: regex.Match[str]) -> str:
    return " ".join(WordBreaker(run[0], "und")) if _UNSPACED.search(run[0]) else run[0]


def visible_text(text: str) -> str:
    """The text as typed, but for characters that show nothing and runs of white space."""
    lines = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())


def first_tag(text: str) -> str | None:
    """The first piece of markup that cleaning takes out, if there is one."""
    tag = regex.search(r"<[^<>]{0,30}>?", _BARE_ANGLE.sub("", text)) if "<" in text else None
    return tag[0] if tag else None


def _clean_once(text: str, drop_mixed_words: bool, drop_urls: bool) -> str:
    if not (text.isascii() and text.replace("\n", "").isprintable()):
        text = _INVISIBLE.sub("", text)
    if "<" in text or "&" in text:
        text = _without_markup(text)
    if not (text.isascii() and text.replace("\n", "").isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    if drop_urls and ("://" in text or "ww." in text.lower()):
        text = _URL.sub(" ", text)
    lines = []
    for line in text.splitlines():
        chunks = line.split()
        if drop_mixed_words and _DIGIT.search(line):
            chunks = [c if c.isalpha() else _without_mixed(c) for c in chunks]
        if line := " ".join(filter(None, chunks)):
            lines.append(line)
    return "\n".join(lines)


def _without_markup(text: str) -> str:
    if text.count("<") > _MAX_TAGS:
        raise ValueError(f"a text holds more than the limit of {_MAX_TAGS:,} tags")
    tree = LexborHTMLParser("<body>" + _BARE_ANGLE.sub("&lt;", _BARE_AMPERSAND.sub("&amp;", text)))
    if "<" in text:
        tree.strip_tags(["script", "style", "noscript"], recursive=True)
        tree.unwrap_tags(_INLINE_TAGS, delete_empty=True)
        tree.merge_text_nodes()
    return tree.body.text(separator="\n") if tree.body else ""


def _without_mixed(chunk: str) -> str:
    rest = _WORD.sub(_unless_mixed, chunk)
    return rest if rest == chunk else _EMPTY_BRACKETS.sub("", rest)


def _unless_mixed(word: regex.Match[str]) -> str:
    return "" if _DIGIT.search(word[0]) and _LETTER.search(word[0]) else word[0]


def sentence_spans(text: str) -> list[Span]:
    spans, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        spans.append((start, end.start()))
        start = end.end()
    return [(first, last) for first, last in [*spans, (start, len(text))] if last > first]


def all_word_spans(text: str) -> list[Span]:
    return [word.span() for word in _WORD.finditer(text)]


def word_spans(text: str) -> list[Span]:
    """The content words: those that are features, and that an edit can touch."""
    return [word.span() for word in _WORD.finditer(text) if spelling(word[0]) not in STOP_WORDS]


def content_words(text: str) -> list[str]:
    return [spelling(text[start:end]) for start, end in word_spans(text)]


def is_readable(word: str) -> bool:
    """Whether a word means something alone, unlike a bare number or a single letter."""
    return any(map(str.isalpha, word)) and (len(word) > 1 or not word.isascii())
