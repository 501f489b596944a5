"""What an explainer proposes, and the verified result."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from whyrec.core._edits import Edits
from whyrec.core._markup import as_html


@dataclass(frozen=True)
class Proposal:
    """An explainer's answer, where a plain list of edits says too little.

    Only the verifier says whether it works.

    Args:
        edits: The edits, or none if the search failed.
        reason: Why it failed, and what to try.
        calls: Scores that it estimated through shortcuts. Real ones are counted for it.
        alternatives: Other sets of edits. Those that are verified are kept.
        sufficient: The ids of history items that, alone, should keep the item in the top K.
        nearest: Where no edits were found that work, those that come closest.

    Examples:
        >>> def hopeless(case):
        ...     return whyrec.Proposal(reason="it never looks")
        >>> run.explain("ann", 3, method=hopeless).reason
        'it never looks'
    """

    edits: Edits = ()
    reason: str | None = None
    calls: int = 0
    alternatives: tuple[Edits, ...] = ()
    sufficient: tuple[str, ...] = ()
    nearest: Edits = ()


@dataclass(frozen=True)
class Influence:
    """Where the item stands when one history item is left out.

    Args:
        item_id: The history item.
        rank_without: The explained item's rank without it, or None if it is then not listed.
        score_without: The explained item's score without it.

    Examples:
        >>> def effects_only(batch):
        ...     return [None for _ in batch.history_effects()]
        >>> run.explain("ann", 3, method=whyrec.Explainer("effects", effects_only)).influences[0]
        Influence(item_id='1', rank_without=5, score_without=-0.18)
    """

    item_id: str
    rank_without: int | None
    score_without: float


@dataclass(frozen=True)
class ValueTried:
    """The item's rank with another value. `share` is how common that is among the others."""

    value: str
    share: float
    rank: int | None


@dataclass(frozen=True)
class Explanation:
    """The result for one user and item, found or not. It prints as a few sentences.

    Attributes:
        user_id: Who asked, or None for a visitor.
        item_id: The item that was explained.
        method: The explainer's name.
        recommender: The recommender's name.
        candidates: What the item was ranked among: "catalogue", "sampled" or "given".
        found: Whether the edits are verified, or else work on stored word vectors.
        verified: Whether they work when the recommender scores the edited request.
        reason: Why they are not verified, and what to do next.
        size: The number of causes.
        edits: The changes, each an `Edit`.
        edited_item: The whole item after the edits, or None if its listing is not edited.
        score_before: The item's score.
        score_after: Its score after the edits.
        margin_score: The K-th best score among the other items, before the edits.
        rank_before: The item's rank, from 1, or None if it is `excluded`.
        rank_after: The rank at which it is served after the edits, or None if it is not listed.
        seconds: The pair's share of its batch's time.
        top_k: The length of the top list.
        proof: "smallest", "fewest_removals", "irreducible" or None.
        calls: How many edited requests the search scored.
        alternatives: Other sets of edits, all verified.
        causes: A string for each word, value, trait or history item that `size` counts.
        candidate_count: How many items were ranked.
        excluded: "owned" or "filtered" if the item cannot be recommended to this user at all.
        held_out: Whether the user went on to choose the item, unseen by the recommender.
        sufficient: The ids of the fewest history items found that, alone, keep it in the top K.
        influences: An `Influence` for each history item that was left out alone, strongest first.
        alternative_causes: The `causes` of each of the `alternatives`.
        holding_back: The ids of the causes that do not lift the item, but hold rivals back.
        held_back: The ids of those rivals, best first.
        whole_history: Whether the edits remove all of the history, since no part of it decides.
        all_tie: Whether all items have one score after the edits, so that `rank_after` is chance.
        tied_with: How many other items have its score before the edits.
        nearest: For a why-not with no answer, the few edits that came closest.
        nearest_rank: Its rank after those.
        stand_in: If the answer is about a model that stands in for the real one, what that is.
        found_on_stored: Whether the edits work on stored word vectors, which is the paper's test.
            None if the recommender has none, or if the edits add words or change the history.
        encoder_precision: What the text encoder ran in, such as "bfloat16". `verified`
            holds at that precision. None if whyrec encodes no text for it.
        other_values: For a column of the profile or the context, each other `value` that was
            tried, with its `share` of the weight and the item's `rank` with it.
        over: The item that it was compared with, if the goal was to fall below or pass that one.
        sentence: The answer in words.
        asides: Further sentences, on what else is enough or would work.

    Examples:
        >>> result = run.explain("ann", 3)
        >>> result.verified, result.causes, result.proof
        (True, ('Enamel',), 'smallest')
    """

    user_id: str | None
    item_id: str
    method: str
    recommender: str
    candidates: str
    found: bool
    verified: bool
    reason: str | None
    size: int
    edits: Edits
    edited_item: dict[str, Any] | None
    score_before: float
    score_after: float | None
    margin_score: float | None
    rank_before: int | None
    rank_after: int | None
    seconds: float
    top_k: int
    proof: str | None
    calls: int
    alternatives: tuple[Edits, ...]
    causes: tuple[str, ...] = ()
    candidate_count: int | None = None
    excluded: Literal["owned", "filtered"] | None = None
    held_out: bool | None = None
    sufficient: tuple[str, ...] = ()
    influences: tuple[Influence, ...] = field(default=(), repr=False)
    alternative_causes: tuple[tuple[str, ...], ...] = ()
    holding_back: tuple[str, ...] = ()
    held_back: tuple[str, ...] = ()
    whole_history: bool = False
    all_tie: bool = False
    tied_with: int = 0
    nearest: Edits = ()
    nearest_rank: int | None = None
    stand_in: str | None = None
    found_on_stored: bool | None = None
    encoder_precision: str | None = None
    _listing: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    other_values: tuple[ValueTried, ...] = field(default=(), repr=False)
    over: str | None = None
    sentence: str = ""
    asides: tuple[str, ...] = ()
    # The first sentence, and whether `sentence` gives a reason or only says what the edits do.
    _standing: str = field(default="", repr=False, compare=False)
    _is_reason: bool = field(default=False, repr=False, compare=False)
    _is_above: bool | None = field(default=None, repr=False, compare=False)
    _as_of: str | None = field(default=None, repr=False, compare=False)

    @property
    def recommended(self) -> bool:
        """Whether the item is in the top K before any edit, or above the item that it is `over`."""
        if self._is_above is not None:
            return self._is_above
        return self.rank_before is not None and self.rank_before <= self.top_k

    def __str__(self) -> str:
        parts = [self._standing, self.sentence, *self.asides, self.stand_in, self._as_of]
        return " ".join(filter(None, parts))

    def _repr_html_(self) -> str:
        return as_html(str(self), self._listing, self.edits)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values. JSON has no -inf, so a masked score is None."""
        row = {f.name: getattr(self, f.name) for f in fields(self) if not f.name.startswith("_")}
        return _unmasked(row) | {
            "edits": [asdict(edit) for edit in self.edits],
            "alternatives": [[asdict(edit) for edit in other] for other in self.alternatives],
            "causes": list(self.causes),
            "alternative_causes": list(map(list, self.alternative_causes)),
            "sufficient": list(self.sufficient),
            "holding_back": list(self.holding_back),
            "asides": list(self.asides),
            "other_values": list(map(asdict, self.other_values)),
            "held_back": list(self.held_back),
            "nearest": [asdict(edit) for edit in self.nearest],
            "influences": [_unmasked(vars(influence)) for influence in self.influences],
        }


def _unmasked(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: None if value == -math.inf else value for name, value in row.items()}
