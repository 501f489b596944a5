"""Several cases, for an explainer that shares work among them."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from whyrec.causes import Context, Offer, history_too_long
from whyrec.core import Edit, WhyrecError
from whyrec.ranking import Model, Trial, leave_out, run_trials
from whyrec.search._case import Case, Request, measure, offers_for, real_gaps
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

    def __init__(self, context: Context, cases: Sequence[Case]) -> None:
        super().__init__(cases)
        self._context = context
        self.memory_mb = context.compute.memory_mb

    def only(self, wanted: Sequence[bool]) -> "Batch":
        """The cases for which `wanted` is true, as a batch."""
        return Batch(self._context, list(compress(self, wanted)))

    def gaps(self, requests: Sequence[Request]) -> np.ndarray:
        """As `Case.gaps`, for `requests` that are each a case and a set of edits."""
        return real_gaps(requests)

    def list_scores(self, requests: Sequence[Request]) -> Iterator[tuple[float, np.ndarray]]:
        """For each of the `requests`, its gap and `Case.list_scores` after the edits."""
        for (case, _), outcome in zip(requests, measure(requests), strict=True):
            scores = case.list_scores if outcome.scores is None else outcome.scores.copy()
            scores[case.rank - 1] = outcome.score
            yield outcome.gap, scores

    def stays_with(self, requests: Sequence[tuple[Case, Sequence[str]]]) -> list[bool]:
        """For each (case, item ids), whether the item stays in the top K with only that history."""
        model, trials = self._context.model, []
        for case, item_ids in requests:
            history, kept = case._pair.user.history, list(map(model.items.position, item_ids))
            trials.append(Trial(case._pair, {}, history[np.isin(history, kept)]))
            case._evidence.calls += 1
        hopeful = [not _loses_to_a_few(model, trial) for trial in trials]
        outcomes = run_trials(model, compress(trials, hopeful))
        return [has_hope and next(outcomes).gap_to_stay < 0 for has_hope in hopeful]

    def history_effects(self) -> list[np.ndarray]:
        """For each case, `Case.list_scores` after each of its `history_edits` alone, a row each.

        The cases of one list share these queries.
        """
        model, lists = self._context.model, {case._pair.ranking: case for case in self}
        for reason in filter(None, (history_too_long(case._pair) for case in lists.values())):
            raise WhyrecError(f"{capitalised(reason)}.")

        wanted = [(ranking, case._history.removable) for ranking, case in lists.items()]
        by_list = dict(zip(lists, leave_out(model, wanted), strict=True))
        for case in self:
            left_out = case._evidence.left_out = by_list[case._pair.ranking]
            singles = (frozenset([edit]) for edit in case._history.removals)
            case._evidence.gaps |= zip(singles, left_out.gaps(case._pair).tolist(), strict=True)
            case._evidence.calls += len(left_out.items)
        return [by_list[case._pair.ranking].table for case in self]

    def replacements(self, words: Sequence[tuple[Case, int]]) -> list[Offer]:
        """For each (case, position in `allowed.words`), its replacements with their logits."""
        return offers_for(words)

    def replacement_rows(self, edits: Sequence[tuple[Case, Edit]]) -> list[np.ndarray]:
        """For each (case, replacement), the new word's row of `vectors.item.words`."""
        vectors = self._context.replacement_vectors([(case.allowed, e) for case, e in edits])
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


def _loses_to_a_few(model: Model, trial: Trial) -> bool:
    """Where each score is a pass through a network, the best rivals alone often settle it."""
    pair, history = trial.pair, trial.history
    if model.vectors is None or history is None or pair.ranking.count < 4 * _FEW_RIVALS:
        return False
    scores = model.score_list(model.query(pair.user, history), pair.ranking.items[:_FEW_RIVALS])
    return pair.rank <= _FEW_RIVALS and pair.goal.list_gaps(scores[None], pair.rank - 1)[0] < 0
