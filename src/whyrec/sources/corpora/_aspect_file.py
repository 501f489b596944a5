"""A supplied `aspects.*` file: `user,item,aspect:opinion:polarity,...` on each line."""

import math
from collections.abc import Iterator
from pathlib import Path

from whyrec.data import Tally
from whyrec.sources._files import data_files, find_file
from whyrec.sources._source import Mention, Source
from whyrec.sources.corpora._streams import as_number, streamed


def read_aspect_lines(source: Source, tally: Tally) -> Iterator[list[Mention]]:
    if any(map(_is_aspects, data_files(source.folder))):
        path = find_file(source.folder, "aspects.* file", _is_aspects)
        yield from streamed(path, source.reading("aspects", tally), _mentions)


def _is_aspects(path: Path) -> bool:
    return path.name.lower().startswith("aspects.")


def _mentions(line: str) -> list[Mention]:
    cells = [cell.strip() for cell in line.rstrip(",").split(",")]
    triples = [cell.rsplit(":", 2) for cell in cells[2:]]
    if not triples or any(len(triple) != 3 for triple in triples):
        raise ValueError("expected user,item,aspect:opinion:polarity,...")
    mentions = []
    for aspect, opinion, written in triples:
        polarity = as_number(written, "the polarity")
        if polarity is None or not math.isfinite(polarity):
            raise ValueError(f"the polarity of {aspect!r} should be a number")
        mentions.append(Mention(cells[0], cells[1], aspect, opinion, polarity))
    return mentions
