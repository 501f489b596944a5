"""A whole answer to `why`: the main reason first, and then what there is room for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from whyrec.core import Explanation

_SENTENCES = 4
_EVERYONE = "It is there for everyone"


class Note(NamedTuple):
    """A further sentence. One that `is_needed` is printed however long the answer is."""

    text: str
    is_needed: bool


def in_turn(reasons: Mapping[str, Explanation | None], main: str | None) -> list[Explanation]:
    """The verified reasons, the main one first. One that two kinds share is given once."""
    results = [reasons[main]] if main else []
    verified = (one for one in (*results, *reasons.values()) if one and one.verified)
    return list({id(one): one for one in verified}.values())


def answer_lines(
    plain: Explanation,
    first: Sequence[str],
    reasons: Mapping[str, Explanation | None],
    main: str | None,
    notes: Sequence[Note],
) -> list[str]:
    results = in_turn(reasons, main)
    # What a stage did is the whole answer. The user's purchases did not put the item there.
    if main == "stages":
        results = [one for one in results if one is reasons[main]]
    room = _SENTENCES - 1 - len(first) - len(results) - sum(note.is_needed for note in notes)
    room = room if main else len(notes)
    lines = [plain._standing, *first]
    opening = "It is also there because" if first and first[0].startswith(_EVERYONE) else "Because"
    for result in results:
        sentence, asides = result.sentence, result.asides[: max(room, 0)]
        if sentence.startswith("Because"):
            sentence, opening = opening + sentence.removeprefix("Because"), "And because"
        lines.append(" ".join([sentence, *asides]))
        room -= len(asides)
    for note in notes:
        if note.is_needed or (room > 0 and main != "stages"):
            lines.append(note.text)
            room -= not note.is_needed
    return lines
