"""Which files of a raw folder a source reads, told by their names alone."""

from pathlib import Path

from whyrec.sources._files import SUFFIXES, suffix
from whyrec.sources.corpora._amazon import _is_metadata, _is_reviews
from whyrec.sources.corpora._aspect_file import _is_aspects
from whyrec.sources.corpora._yelp import _is_named


def is_read(source: str, name: str) -> bool:
    path = Path(name)
    if _is_aspects(path) or name == "planted.json":
        return True
    if source == "amazon":
        return _is_metadata(path) or _is_reviews(path)
    if source == "yelp":
        return any(_is_named(table, path) for table in ("business", "review", "tip"))
    return name.lower().startswith(("interactions.", "items.")) and suffix(path) in SUFFIXES
