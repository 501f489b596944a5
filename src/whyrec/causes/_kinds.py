"""Every kind of cause, and sets of edits that may span several."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from whyrec.causes._columns import ContextKind, ProfileKind
from whyrec.causes._kind import Kind
from whyrec.causes._setup import Setup
from whyrec.causes._stage import StageKind
from whyrec.causes.history._kind import HistoryKind
from whyrec.causes.listing._kind import ListingKind
from whyrec.core import Edit, Edits, Explanation, WhyrecError, suggest
from whyrec.data import Items
from whyrec.ranking import Pair, Request, User
from whyrec.wording import after_edits, listed, place_after, standing

# Of two reasons that are equally short, `why` leads with the earlier kind's.
KINDS: list[type[Kind]] = [StageKind, ContextKind, ProfileKind, HistoryKind, ListingKind]


def kind_for(scope: str) -> type[Kind] | None:
    """The kind that an explainer searches, by the `edits` that it declares. None is any."""
    return next((kind for kind in KINDS if kind.covers(scope)), None)


def by_kind(edits: Iterable[Edit]) -> dict[type[Kind], Edits]:
    owners = {name: kind for kind in KINDS for name in kind.edit_kinds}
    groups: dict[type[Kind], list[Edit]] = {}
    for edit in edits:
        if edit.kind not in owners:
            raise WhyrecError(f"No edit is of the kind '{edit.kind}'. {suggest(edit.kind, owners)}")
        groups.setdefault(owners[edit.kind], []).append(edit)
    return {kind: tuple(own) for kind, own in groups.items()}


class Kinds:
    """Each kind of cause for one pair, as one explainer may edit it."""

    def __init__(self, setup: Setup, pair: Pair, scope: str = "any", may_empty: bool = False):
        self._setup, self._pair = setup, pair
        self.all = {kind: kind(setup, pair, scope, may_empty) for kind in KINDS}
        searched = kind_for(scope)
        self.searched = self.all[searched] if searched else None

    @property
    def outside_listing(self) -> list[Kind]:
        return [kind for kind in self.all.values() if not isinstance(kind, ListingKind)]

    def of(self, edits: Iterable[Edit]) -> list[tuple[Kind, Edits]]:
        return [(self.all[kind], own) for kind, own in by_kind(edits).items()]

    def single(self, edits: Edits) -> Kind | None:
        """The kind of the edits, if they are all of one."""
        groups = self.of(edits)
        return groups[0][0] if len(groups) == 1 else None

    def request(self, edits: Iterable[Edit]) -> Request:
        request = Request(self._pair)
        for kind, own in self.of(edits):
            request = kind.apply(request, own)
        return request

    def violation(self, edits: Edits) -> str | None:
        try:
            groups = self.of(edits)
        except WhyrecError as error:
            return str(error).removesuffix(".")
        if problem := next(filter(None, (kind.violation(own) for kind, own in groups)), None):
            return problem
        is_large = len(self.names(edits)) > self._setup.constraints.most_causes
        return "there are more edits than max_size" if is_large else None

    def names(self, edits: Edits) -> tuple[str, ...]:
        return tuple(name for kind, own in self.of(edits) for name in kind.names(own))


def worded(result: Explanation, items: Items, user: User | None) -> Explanation:
    """The result with its sentences."""

    def changes(edits: Edits) -> str:
        return "; ".join(kind.changes(own, result, items) for kind, own in by_kind(edits).items())

    kinds = list(by_kind(result.edits))
    only = kinds[0] if len(kinds) == 1 else None
    reason = only.reason(result, items, user) if only else _joint_reason(result, items, user)
    outcome = reason or f"No explanation: {result.reason}."
    if result.found and not reason:
        outcome = after_edits(result, changes(result.edits))
    others = only.alternatives(result) if only else None
    if others is None:
        others = [f"Or: {changes(edits)}." for edits in result.alternatives]
    asides = [aside for kind in KINDS for aside in kind.asides(result, items, user)]
    return replace(
        result,
        sentence=outcome,
        asides=(*asides, *others),
        _standing=standing(result, items.title_of),
        _is_reason=reason is not None,
    )


def _joint_reason(result: Explanation, items: Items, user: User | None) -> str | None:
    """For a recommendation that only causes of two kinds together take away."""
    clauses = [kind.clauses(own, items, user) for kind, own in by_kind(result.edits).items()]
    if not (clauses and result.recommended and all(clauses)):
        return None
    facts, tried = zip(*filter(None, clauses), strict=True)
    then = place_after(result, items.title_of)
    return f"Because {listed(facts, ', and ')}: {listed(tried)} it is {then}."


def what_if_of(result: Explanation) -> dict[str, Any]:
    """The arguments of `Run.what_if` that try an explanation."""
    parts = (kind.what_if(own, result) for kind, own in by_kind(result.edits).items())
    return {name: value for part in parts for name, value in part.items() if value}
