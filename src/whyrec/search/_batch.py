"""Several cases, for an explainer that shares work among them."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from whyrec.causes import Offer, Setup, history_too_long, stays_without_history
from whyrec.core import Edit, WhyrecError
from whyrec.ranking import Model, Request, ask, leave_out
from whyrec.search._case import Asked, Case, measure, offers_for, real_gaps
from whyrec.wording import capitalised

_FEW_RIVALS = 256


class Batch(list[Case]):
    """A list of `Case`, with calls that serve many of them at once.

    Attributes:
        memory_mb: The memory that one step of a search may take.

    Examples:
        >>> def first_word(batch):
        ...     gaps = batch.gaps([(case, case.edits[:1]) for case in batch])
        ...     return [case.edits[:1] if gap < 0 else None for case, gap in zip(batch, gaps)]
        >>> run.explain("ann", 3, method=whyrec.Explainer("first_word", first_word)).verified
        True
    """

    def __init__(self, setup: Setup, cases: Sequence[Case]) -> None:
        super().__init__(cases)
        self._setup = setup
        self.memory_mb = setup.compute.memory_mb

    def only(self, wanted: Sequence[bool]) -> "Batch":
        """The cases for which `wanted` is true, as a batch."""
        return Batch(self._setup, list(compress(self, wanted)))

    def gaps(self, requests: Sequence[Asked]) -> np.ndarray:
        """As `Case.gaps`, for `requests` that are each a case and a set of edits."""
        return real_gaps(requests)

    def list_scores(self, requests: Sequence[Asked]) -> Iterator[tuple[float, np.ndarray]]:
        """For each of the `requests`, its gap and `Case.list_scores` after the edits."""
        for (case, _), outcome in zip(requests, measure(requests), strict=True):
            scores = case.list_scores if outcome.scores is None else outcome.scores.copy()
            scores[case.rank - 1] = outcome.score
            yield outcome.gap, scores

    def stays_with(self, requests: Sequence[tuple[Case, Sequence[str]]]) -> list[bool]:
        """For each (case, item ids), whether the item stays in the top K with only that history."""
        model, answers, asked = self._setup.model, {}, {}
        for n, (case, item_ids) in enumerate(requests):
            pair, case._evidence.calls = case._pair, case._evidence.calls + 1
            request = Request(pair, pair.user.only(list(map(model.items.position, item_ids))))
            if not item_ids:
                answers[n] = stays_without_history(model, pair)
            elif not _loses_to_a_few(model, request):
                asked[n] = request
        answers |= {
            n: one.gap_to_stay < 0 for n, one in zip(asked, ask(model, asked.values()), strict=True)
        }
        return [answers.get(n, False) for n in range(len(requests))]

    def history_effects(self) -> list[np.ndarray]:
        """For each case, `Case.list_scores` after each of its `history_edits` alone, a row each.

        The cases of one list share these queries.
        """
        model, lists = self._setup.model, {case._pair.ranking: case for case in self}
        for reason in filter(None, (history_too_long(case._pair) for case in lists.values())):
            raise WhyrecError(f"{capitalised(reason)}.")

        wanted = [
            (ranking, np.array(case._history.positions(case._history.removals), int))
            for ranking, case in lists.items()
        ]
        by_list = dict(zip(lists, leave_out(model, wanted), strict=True))
        for case in self:
            left_out = case._evidence.left_out = by_list[case._pair.ranking]
            singles = (frozenset([edit]) for edit in case._history.removals)
            case._evidence.gaps |= zip(singles, left_out.gaps(case._pair).tolist(), strict=True)
            case._evidence.calls += left_out.queries
        return [by_list[case._pair.ranking].table for case in self]

    def replacements(self, words: Sequence[tuple[Case, int]]) -> list[Offer]:
        """For each (case, position in `allowed.words`), its replacements with their logits."""
        return offers_for(words)

    def replacement_vectors(self, edits: Sequence[tuple[Case, Edit]]) -> list[np.ndarray]:
        """For each (case, replacement), the encoder's vector for the new word in that place."""
        return self._setup.replacement_vectors([(case.allowed, edit) for case, edit in edits])

    def replacement_rows(self, edits: Sequence[tuple[Case, Edit]]) -> list[np.ndarray]:
        """For each (case, replacement), the new word's row of `vectors.item.words`."""
        vectors = self.replacement_vectors(edits)
        return [
            case.vectors.word_rows(edit.field, vector[None])[0]
            for (case, edit), vector in zip(edits, vectors, strict=True)
        ]

    def groups(self, lengths: Sequence[int], bytes_a_unit: int) -> Iterator[list[int]]:
        """Positions in `lengths`, in groups of like length that fit `memory_mb` once padded."""
        budget = self.memory_mb * 2**20
        group: list[int] = []
        real = 0
        for n in sorted(range(len(lengths)), key=lengths.__getitem__):
            padded = (len(group) + 1) * lengths[n]
            if group and (padded * bytes_a_unit > budget or padded > 1.3 * real + 1500):
                yield group
                group, real = [], 0
            group.append(n)
            real += lengths[n]
        if group:
            yield group


def _loses_to_a_few(model: Model, request: Request) -> bool:
    """Where each score is a pass through a network, the best rivals alone often settle it."""
    pair = request.pair
    if model.vectors is None or pair.ranking.count < 4 * _FEW_RIVALS or pair.rank > _FEW_RIVALS:
        return False
    scores = model.score_list(request.asker.query, pair.ranking.items[:_FEW_RIVALS])
    return bool(pair.goal.list_gaps(scores[None], pair.rank - 1)[0] < 0)
