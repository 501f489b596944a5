"""A whole answer to `why`: the main reason first, and then what there is room for."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from whyrec.core import Explanation

When = Literal["always", "if there is room", "if there is no reason"]

_SENTENCES = 4
_EVERYONE = "It is there for everyone"


class Note(NamedTuple):
    """A further sentence, and when it is printed."""

    text: str
    when: When = "if there is room"

    @property
    def is_needed(self) -> bool:
        return self.when == "always"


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
    # Where a stage put the item there, the user's purchases did not.
    if main == "stages" and plain.recommended:
        results = [one for one in results if one is reasons[main]]
    room = _SENTENCES - 1 - len(first) - len(results) - sum(note.is_needed for note in notes)
    lines = [plain._standing, *first]
    if main == "stages" and not plain.recommended:
        # What became of the item comes before what the user could change.
        own = [one.sentence for one in results if one is reasons[main]]
        others = [one.sentence for one in results if one is not reasons[main]]
        return [*lines, *own, *(note.text for note in notes if note.is_needed), *others[:1]]
    opening = "It is also there because" if first and first[0].startswith(_EVERYONE) else "Because"
    for result in results:
        sentence, asides = result.sentence, result.asides[: max(room, 0)]
        if sentence.startswith("Because"):
            sentence, opening = opening + sentence.removeprefix("Because"), "And because"
        lines.append(" ".join([sentence, *asides]))
        room -= len(asides)
    for note in notes:
        has_room = room > 0 and main != "stages" and note.when == "if there is room"
        if note.is_needed or has_room or not main:
            lines.append(note.text)
            room -= not note.is_needed
    return lines
