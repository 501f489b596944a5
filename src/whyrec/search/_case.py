"""One pair, as any explainer sees it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from whyrec import causes as lazily
from whyrec import search
from whyrec.causes import Evidence, HistoryKind, Kinds, ListingKind, Offer, Setup, without_history
from whyrec.core import (
    Cause,
    Edit,
    Edits,
    Goal,
    Query,
    Trait,
    WhyrecError,
    generator,
    history_addition,
)
from whyrec.ranking import Outcome, Pair, ask


class Case:
    """One user and item to explain. An explainer takes it, and returns a list of `Edit` or None.

    Attributes:
        user_id: The user's id as a string, or None for a visitor.
        item_id: The item's id as a string.
        query: The `Query` that the recommender was asked.
        rank: The item's rank, from 1.
        goal: The `Goal`: to "leave" the top K or, for an item outside it, to "enter".

    Examples:
        >>> def best_single_edit(case):
        ...     gaps = case.gaps([[edit] for edit in case.edits])
        ...     return [case.edits[gaps.argmin()]] if gaps.min() < 0 else None
        >>> run.explain("ann", 3, method=best_single_edit).causes
        ('Enamel',)
    """

    def __init__(
        self, setup: Setup, pair: Pair, method: str = "custom", kinds: Kinds | None = None
    ) -> None:
        self._setup, self._pair, self._method = setup, pair, method
        self._kinds, self._evidence = kinds or Kinds(setup, pair), Evidence()
        self.user_id: str | None = pair.user.id
        self.item_id: str = setup.items.ids[pair.item]
        self.query: Query = pair.user.query
        self.rank: int = pair.rank
        self.goal: Goal = pair.goal

    @cached_property
    def item(self) -> dict[str, Any]:
        """The listing, as field to value."""
        return self._setup.items.listing(self._pair.item)

    @cached_property
    def edits(self) -> list[Edit]:
        """The allowed single edits to the listing, apart from new words."""
        return [*self.allowed.removals(self.allowed.removable), *self.allowed.other_edits()]

    @cached_property
    def history_edits(self) -> list[Edit]:
        """The allowed removals from the history, oldest first."""
        return list(self._history.removals)

    @property
    def traits(self) -> list[Trait]:
        """The item's traits that the constraints allow to be absent, for `edits="traits"`."""
        return cast(list[Trait], self._kinds.all[ListingKind].causes)

    def traits_fit(self, traits: Sequence[Trait]) -> bool:
        """Whether `traits` may be absent together, within `max_size` and leaving a word."""
        return self._setup.traits(self._pair.item).fit(traits)

    @cached_property
    def allowed(self) -> "lazily.AllowedEdits":
        """What the constraints allow on the listing, word by word and field by field."""
        return self._setup.allowed(self._pair.item, self.goal.kind == "enter")

    @property
    def _history(self) -> HistoryKind:
        return cast(HistoryKind, self._kinds.all[HistoryKind])

    @property
    def causes(self) -> list[Cause]:
        """What may be taken away, each as its `cause` and `edits`, from the part that is searched.

        For `edits="any"`, that is every part but the listing, whose edits are in `edits`.
        """
        kinds = [self._kinds.searched] if self._kinds.searched else self._kinds.outside_listing
        return [cause for kind in kinds for cause in kind.causes]

    @property
    def item_count(self) -> int:
        """How many items there are, candidates or not."""
        return len(self._setup.items.ids)

    @property
    def has_scores(self) -> bool:
        """False for `Stages`, whose scores are minus the rank, or -inf for an unlisted item."""
        return self._setup.model.stages is None

    @property
    def max_size(self) -> int:
        """The most causes in one explanation."""
        return self._setup.constraints.most_causes

    @cached_property
    def whole_history(self) -> Edits:
        """The removal of every history item, if the item then leaves or all items tie."""
        self._evidence.calls += 1
        whole = self._history.whole
        outcome = without_history(self._setup.model, self._pair) if whole else None
        return whole if outcome and (outcome.gap < 0 or outcome.all_tie) else ()

    def known_gap(self, edits: Iterable[Edit]) -> float | None:
        """The gap after the `edits`, if this search has already asked for it."""
        return self._evidence.gaps.get(frozenset(edits))

    @property
    def margin(self) -> float:
        """The K-th best score among the other items. Below it, the item is out of the top K."""
        return float(self._setup.model.to_probability(self._pair.margin))

    @property
    def gap(self) -> float:
        """The gap before any edit. See `gaps`."""
        return float(self._pair.gap(self._pair.score))

    @property
    def list_scores(self) -> np.ndarray:
        """Every candidate's score, best first and before any sigmoid. The item's is at `rank`."""
        return self._pair.ranking.scores.copy()

    @cached_property
    def rng(self) -> np.random.Generator:
        """Random numbers seeded by the run's seed, the explainer's name, the user and the item."""
        self._setup.has_drawn = True
        return generator(self._method, self._setup.seed, self.user_id, self.item_id)

    @property
    def has_vectors(self) -> bool:
        """Whether the recommender offers `vectors`."""
        return self._setup.model.vectors is not None

    @property
    def is_additive(self) -> bool:
        """Whether the recommender declares that the effects of history items add up exactly."""
        return self._setup.model.declares.additive

    @cached_property
    def vectors(self) -> "search.VectorShortcut":
        """Word vectors and gradients. Raises `MissingShortcut` if the recommender has none."""
        return search.VectorShortcut(self._setup, self._pair, self.allowed)

    def score(self, edit_sets: Sequence[Sequence[Edit]]) -> np.ndarray:
        """The item's real score after each of the `edit_sets`."""
        scores = [outcome.score for outcome in measure([(self, edits) for edits in edit_sets])]
        return self._setup.model.to_probability(np.array(scores))

    def gaps(self, edit_sets: Sequence[Sequence[Edit]]) -> np.ndarray:
        """How far the goal is after each of the `edit_sets`, by real scores. Below 0 it is met.

        Unlike `score`, this allows for ties, for a why-not, and for rivals that a history moves.
        """
        return real_gaps([(self, edits) for edits in edit_sets])

    def replacements(self, edit: Edit) -> list[Edit]:
        """The allowed replacements of the word that `edit` removes, from a language model."""
        word = self.allowed.positions.get((edit.field, edit.start))
        if word is None or word not in self.allowed.replaceable:
            return []
        return [new for new, _ in offers_for([(self, word)])[0]]

    def history_additions(self, count: int) -> list[Edit]:
        """Up to `count` allowed additions: what a history of this item alone brings first."""
        model, user, ids = self._setup.model, self._pair.user, self._setup.items.ids
        if not self._history.is_open:
            return []
        self._evidence.calls += 1
        alone = user.only([]).adding([self._pair.item])
        scores = model.score_list(alone.query, np.arange(len(ids)))
        theirs = len(user.history) + len(user.seen)
        if self.has_scores:
            best = np.argsort(-scores, kind="stable")[: (scores > -np.inf).sum()]
        else:
            # A list shows only a few items, so what others have with this one follows them.
            best = np.lexsort((-model.histories.companions(self._pair.item), -scores))
        best = best[: count + theirs + self.goal.top_k + 1]
        return [history_addition(ids[item]) for item in best if self._history.may_add(item)][:count]


Asked = tuple[Case, Sequence[Edit]]


def measure(requests: Sequence[Asked]) -> Iterator[Outcome]:
    """Score each case after its edits, and keep the result as that case's evidence."""
    if not requests:
        return
    model, sets = requests[0][0]._setup.model, [_distinct(edits) for _, edits in requests]
    edited = (case._kinds.request(e) for (case, _), e in zip(requests, sets, strict=True))
    for (case, _), edits, outcome in zip(requests, sets, ask(model, edited), strict=True):
        case._evidence.calls += 1
        case._evidence.gaps[frozenset(edits)] = outcome.gap
        yield outcome


def real_gaps(requests: Sequence[Asked]) -> np.ndarray:
    return np.array([outcome.gap for outcome in measure(requests)])


def offers_for(words: Sequence[tuple[Case, int]]) -> list[Offer]:
    if not words:
        return []
    offers = words[0][0]._setup.replacements([(case.allowed, word) for case, word in words])
    for (case, word), offer in zip(words, offers, strict=True):
        case._evidence.offers[int(word)] = list(offer)
    return offers


def _distinct(edits: Sequence[Edit]) -> Edits:
    if isinstance(edits, Edit):
        raise WhyrecError("Give sets of edits, as in [[edit] for edit in case.edits].")
    return tuple(dict.fromkeys(edits))
