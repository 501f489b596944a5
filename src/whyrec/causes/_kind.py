"""A kind of cause. A new one is a subclass in a file of its own, and a line in `KINDS`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from whyrec.causes._evidence import Evidence, Verdict
from whyrec.causes._influences import CauseInfluence, Influences
from whyrec.causes._setup import Setup
from whyrec.core import Cause, Edits, Explanation, Proposal, edits_of
from whyrec.data import Items
from whyrec.ranking import Model, Outcome, Pair, Request, User, ask
from whyrec.wording import capitalised, plain_reason


class Kind(ABC):
    """One part of a request, for one pair: what can be taken from it, and how that is said.

    A subclass must give the names below, `causes` and `apply`. The rest has defaults.
    """

    # Its key in `Why.reasons`, and the `edits` that its explainers declare.
    name: ClassVar[str]
    # As in "their history".
    subject: ClassVar[str]
    # The values of `Edit.kind` that it owns.
    edit_kinds: ClassVar[tuple[str, ...]]
    # The method that `why` uses, with its settings. By default, small sets of causes are tried.
    method: ClassVar[tuple[str, Mapping[str, Any]] | None] = None
    # Whether `why` asks `is_read` before it searches, since the search would cost more.
    is_probed_first: ClassVar[bool] = True
    # Whether `why` names its strongest causes where none decides.
    names_influences: ClassVar[bool] = True

    def __init__(self, setup: Setup, pair: Pair, scope: str = "any", may_empty: bool = False):
        """`scope` and `may_empty` are those of the explainer that will search."""
        self.setup, self.model, self.pair = setup, setup.model, pair
        self.scope, self.may_empty = scope, may_empty

    @classmethod
    def covers(cls, scope: str) -> bool:
        """Whether an explainer that declares these `edits` searches this kind."""
        return scope == cls.name

    @classmethod
    def label(cls) -> str:
        """Its name in `Why.influences` and in counts of causes."""
        return cls.name

    @classmethod
    def part(cls) -> str:
        """Its name on the scoreboard."""
        return cls.name

    # What a search may do.

    @property
    @abstractmethod
    def causes(self) -> Sequence[Cause]:
        """Those that the constraints allow to be taken away."""

    @abstractmethod
    def apply(self, request: Request, edits: Edits) -> Request:
        """The request after edits of this kind."""

    def among(self, edits: Edits) -> list[Cause]:
        return [cause for cause in self.causes if not set(cause.edits).isdisjoint(edits)]

    def names(self, edits: Edits) -> tuple[str, ...]:
        """The causes that the edits take away. An explanation's size is their number."""
        return tuple(cause.cause for cause in self.among(edits))

    def violation(self, edits: Edits) -> str | None:
        """Why the edits are not allowed, if they are not."""
        if len(edits) == len(set(edits)) and set(edits) == set(edits_of(self.among(edits))):
            return None
        return f"the edits are not ones that the constraints allow on {self.subject}"

    @classmethod
    def why_unfit(cls, model: Model, scope: str) -> str | None:
        """Why an explainer of this kind cannot run on the model, in words to follow its name."""
        return None

    @classmethod
    def why_skipped(cls, model: Model, scope: str) -> str | None:
        """As `why_unfit`, for a scoreboard, which also leaves out what could find nothing."""
        return cls.why_unfit(model, scope)

    def too_large(self) -> str | None:
        """Why a search is refused, if this part is past a limit."""
        return None

    def obstacle(self) -> str | None:
        """Why no search could succeed, if that is plain beforehand."""
        return self.too_large() if self.causes else f"nothing in {self.subject} can be changed"

    def diagnose(self, evidence: Evidence) -> str | None:
        """Why a search found nothing, where the recommender and not the search is the cause."""
        return None

    # What the verifier asks.

    def works(self, edits: Edits, outcome: Outcome, drift: float) -> bool:
        return outcome.gap + 2 * drift < 0

    def works_on_stored(self, edits: Edits) -> bool | None:
        """The paper's own test, where it applies."""
        return None

    def checks(self, proposal: Proposal, evidence: Evidence) -> list[Request]:
        """Further requests that `findings` needs answered."""
        return []

    def findings(self, verdict: Verdict) -> dict[str, Any]:
        """The values of `Explanation` that only this kind knows."""
        return {}

    def proof(self, verdict: Verdict) -> str | None:
        """What the search's real scores prove about the size of verified edits of this kind."""
        own = [cause.edits for cause in self.among(verdict.edits)]
        pool = [cause.edits for cause in self.causes]

        def fits(edits: Edits) -> bool:
            return self.violation(edits) is None

        if verdict.all_fail(pool, range(1, len(own)), fits):
            return "smallest"
        return "irreducible" if verdict.all_fail(own, [len(own) - 1], fits) else None

    # What `why` asks.

    def opening(self) -> str | None:
        """Where the item stands, if this kind can say that better than its score."""
        return None

    def untested(self) -> str | None:
        """Why `why` leaves this kind alone, as a sentence. An empty one says nothing."""
        return None if self.causes else ""

    def is_read(self) -> bool:
        """Whether this part moves the list at all. It should cost a call or two."""
        requests = (self.apply(Request(self.pair), cause.edits) for cause in self.causes)
        return any(outcome.has_moved for outcome in ask(self.model, requests))

    def unread(self) -> str:
        """The sentence for a part that is not read, if it needs one."""
        return ""

    def influences(self, result: Explanation) -> list[CauseInfluence]:
        """Each cause taken away alone. `result` is the search's."""
        return self.measure(self.causes)

    def measure(self, causes: Sequence[Cause]) -> list[CauseInfluence]:
        requests = [self.apply(Request(self.pair), cause.edits) for cause in causes]
        return Influences(self.model, self.pair).measured([c.cause for c in causes], requests)

    def last_resorts(self) -> list[Edits]:
        """Edits that no method may make, but that a person would take as a reason."""
        return []

    def no_reason(self, result: Explanation) -> str:
        """The sentence for a search that found nothing."""
        if not result.recommended:
            return f"No small change to {self.subject} was found that brings it in."
        if result.calls:
            return f"No part of {self.subject} was found that decides it."
        return f"{capitalised(self.subject)} gives no reason: {result.reason}."

    def not_tried(self) -> list[str]:
        """Sentences on causes that could not be tested."""
        return []

    def is_main(self) -> bool:
        """Whether it is the answer, even with no verified edit."""
        return False

    def notes(self) -> list[str]:
        """Further sentences, for a part that is read."""
        return []

    # Its words. They take no pair, so that a stored explanation can be worded too.

    @classmethod
    def reason(cls, result: Explanation, items: Items, user: User | None) -> str | None:
        """The sentence for edits that are all of this kind, or None if they only move the item."""
        return plain_reason(result, items.title_of)

    @classmethod
    def asides(cls, result: Explanation, items: Items, user: User | None) -> list[str]:
        return []

    @classmethod
    def alternatives(cls, result: Explanation) -> list[str] | None:
        """Sentences for the other verified sets, or None to list their edits."""
        return None

    @classmethod
    def clauses(cls, edits: Edits, items: Items, user: User | None) -> tuple[str, str] | None:
        """For a reason of two kinds: what is so, and what is tried instead."""
        return None

    @classmethod
    def changes(cls, edits: Edits, result: Explanation, items: Items) -> str:
        """The edits as instructions."""
        return "; ".join(map(str, edits))

    @classmethod
    def what_if(cls, edits: Edits, result: Explanation) -> dict[str, Any]:
        """The arguments of `Run.what_if` that make the edits."""
        return {}
