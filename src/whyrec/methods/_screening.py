"""Find the edits that matter to a recommender that shows only scores, by testing groups."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice, zip_longest

from whyrec.core import Edit, Edits, feature
from whyrec.methods._edit_record import EditRecord
from whyrec.search import Steps

_TESTS_A_ROUND = 8


def _by_field(edits: Sequence[Edit]) -> list[list[Edit]]:
    """Removals by field, and the other edits by field. Equal words stand together."""
    fields: dict[tuple[str, bool], list[Edit]] = {}
    for edit in edits:
        fields.setdefault((edit.field, edit.kind == "remove"), []).append(edit)
    return [
        sorted(group, key=feature) if is_text else group for (_, is_text), group in fields.items()
    ]


def fair_order(edits: Sequence[Edit]) -> list[Edit]:
    """One edit from each field in turn, so that a budget cuts no field out."""
    return [edit for edit in chain(*zip_longest(*_by_field(edits))) if edit is not None]


class _Tests:
    """One field's next tests. A group of words is split once its removal has moved the score."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        parts = min(len(edits), _TESTS_A_ROUND) if edits[0].kind == "remove" else len(edits)
        self._numbers, self.splits = count(), parts < len(edits)
        self.waiting = [(0.0, next(self._numbers), part) for part in _split(edits, parts)]

    def take(self, most: int) -> list[Edits]:
        return [heapq.heappop(self.waiting)[2] for _ in range(min(most, len(self.waiting)))]

    def split(self, group: Edits, effect: float) -> None:
        """Groups that help are split first. One that hurts may still hide a word that helps."""
        for half in _split(group, 2):
            heapq.heappush(self.waiting, (effect, next(self._numbers), half))


def _split(edits: Sequence[Edit], parts: int) -> Iterator[Edits]:
    return (
        tuple(edits[len(edits) * n // parts : len(edits) * (n + 1) // parts]) for n in range(parts)
    )


def screen(record: EditRecord, edits: Sequence[Edit]) -> Steps[None]:
    """Measure the single edits that matter, within half of the budget."""
    reserve = record.room // 2
    if sum(not record.knows([edit]) for edit in edits) <= record.room - reserve:
        yield from record.measure([(edit,) for edit in edits])
        return
    fields = [_Tests(group) for group in _by_field(edits)]
    while (share := record.room - reserve) > 0 and (fields := [f for f in fields if f.waiting]):
        each = min(_TESTS_A_ROUND, max(1, share // (2 * len(fields))))
        if not any(field.splits for field in fields):
            # No test waits on another's result, so one call can take them all.
            each = max(1, share // len(fields))
        tests = [(field, group) for field in fields[:share] for group in field.take(each)]
        yield from record.measure([group for _, group in tests])
        for field, group in tests:
            effect = record.effect(group)
            if len(group) > 1 and abs(effect) > record.case.goal.tolerance:
                field.split(group, effect)


def from_everything(record: EditRecord, edits: Sequence[Edit]) -> Steps[None]:
    """Make every edit that does no harm at once, then take back all that is not needed.

    This finds causes that cover for each other, such as a word that occurs twice.
    """
    harmless = [e for e in edits if record.effect([e]) <= record.case.goal.tolerance]
    ranked = sorted(harmless, key=lambda edit: (record.effect([edit]), feature(edit)))
    words = [edit for edit in ranked if edit.kind == "remove"]
    options = [edit for edit in ranked if edit.kind not in ("remove", "insert")]
    others = [
        *(group[0] for group in _by_field(options)),
        *(e for e in ranked if e.kind == "insert"),
    ]
    # One word must stay, and it could be a cause itself, so a few choices are tried.
    empties = len(words) == len(record.case.allowed.words)
    choices = (
        [words[:-1], [*words[:-2], *words[-1:]][: len(words) - 1], words[1:]]
        if empties
        else [words]
    )
    starts = [start for kept in choices for start in ((*kept, *others), tuple(kept)) if start]
    for start in starts:
        if (yield from record.measure([start]))[0] < 0:
            yield from record.shrink(start)
            return


def exhaust(record: EditRecord, edits: Sequence[Edit], reserve: int) -> Steps[None]:
    """Spend all but `reserve` on every single edit, then on the smaller sets that it can pay for.

    The single edits show which is the strongest, and the sets can prove an answer smallest.
    """
    singles = ((edit,) for edit in fair_order(edits) if not record.knows([edit]))
    yield from record.measure(list(islice(singles, max(0, record.room - reserve))))
    yield from record.exhaust(edits, len(record.best) - 1, reserve)
