"""The profile and the context as kinds of cause. A cause is one column."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import zip_longest
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from whyrec.causes._constraints import value_text
from whyrec.causes._evidence import Evidence, Verdict
from whyrec.causes._kind import Kind
from whyrec.core import ColumnCause, Edit, Edits, Explanation, Proposal, ValueTried, WhyrecError
from whyrec.data import Items, typed_like
from whyrec.ranking import Model, Request, User, ask
from whyrec.wording import capitalised, listed, value_clauses, values_reason


class _ColumnsKind(Kind):
    """A column is taken away by giving it other values: the allowed ones, or those in the data."""

    names_influences = False

    @property
    def _own(self) -> Mapping[Any, Any]:
        return getattr(self.pair.user, self.name)

    def _is_locked(self, column: Any) -> bool:
        constraints = self.setup.constraints
        return (
            not constraints.allows(self.name, str(column)) or self.name in constraints.locked_fields
        )

    @cached_property
    def _others(self) -> dict[Edit, tuple[Any, Any, float]]:
        """Each edit's column and value as the recommender knows them, and the value's share."""
        others = {}
        for column, own in self._own.items():
            is_scalar = pd.api.types.is_scalar(own)
            before = None if is_scalar and pd.isna(own) else value_text(own)
            shares = {} if self._is_locked(column) else self._shares(column, own)
            shares = {
                value: share for value, share in shares.items() if value_text(value) != before
            }
            for value, share in shares.items():
                edit = Edit(self.name, str(column), before, value_text(value))
                others[edit] = column, value, share / sum(shares.values())
        return others

    def _shares(self, column: Any, own: Any) -> dict[Any, float]:
        constraints, shares = self.setup.constraints, self.model.profiles.values(self.name, column)
        if (allowed := constraints.allowed_values.get(str(column))) is not None:
            known = {value_text(value): value for value in shares}
            values = [
                known[text] if text in known else _typed(text, own, column) for text in allowed
            ]
            are_known = all(value in shares for value in values)
            shares = {value: shares[value] if are_known else 1 for value in values}
        elif not shares and isinstance(own, bool | np.bool_):
            shares = {not own: 1}
        if (rule := constraints.numbers.get(str(column))) and isinstance(own, Real):
            return {v: share for v, share in shares.items() if rule.permits(float(own), float(v))}
        return shares

    @cached_property
    def causes(self) -> list[ColumnCause]:
        by_column: dict[str, list[tuple[Edit, float]]] = {}
        for edit, (_, _, share) in self._others.items():
            by_column.setdefault(edit.field, []).append((edit, share))
        return [
            ColumnCause(name, (others[0][0],), tuple(others)) for name, others in by_column.items()
        ]

    def apply(self, request: Request, edits: Edits) -> Request:
        if problem := self.violation(edits):
            raise WhyrecError(f"{capitalised(problem)}. Choose among case.causes.")
        values = {self._others[edit][0]: self._others[edit][1] for edit in edits}
        return request._replace(user=request.asker.with_values(**{self.name: values}))

    def names(self, edits: Edits) -> tuple[str, ...]:
        return tuple(edit.field for edit in edits)

    def violation(self, edits: Edits) -> str | None:
        for edit in edits:
            if edit not in self._others:
                return f"{edit!r} is not allowed on {self.subject}"
        return "two edits change the same thing" if len({*self.names(edits)}) < len(edits) else None

    def _values_of(self, edits: Edits) -> tuple[tuple[Edit, float], ...]:
        """The other values of the one column that the edits change, if they change only one."""
        is_one = len(edits) == 1 and edits[0] in self._others
        return next(c.others for c in self.causes if c.cause == edits[0].field) if is_one else ()

    def checks(self, proposal: Proposal, evidence: Evidence) -> list[Request]:
        others = self._values_of(proposal.edits) if self._own else ()
        return [self.apply(Request(self.pair), (edit,)) for edit, _ in others]

    def findings(self, verdict: Verdict) -> dict[str, Any]:
        if not (verdict.checks and verdict.verified):
            return {}
        both = zip(self._values_of(verdict.edits), verdict.checks, strict=True)
        tried = (ValueTried(edit.after or "", share, one.rank) for (edit, share), one in both)
        return {"other_values": tuple(tried)}

    def proof(self, verdict: Verdict) -> str | None:
        edits = verdict.edits
        if len(edits) == 1:
            return "smallest"
        return "irreducible" if verdict.all_fail(list(zip(edits)), [len(edits) - 1], bool) else None

    def is_read(self) -> bool:
        """All columns change at once. A reason must hold for most values, so half of them do."""
        share = 0.5 if self.pair.goal.kind == "leave" else 1
        tried = [_commonest(column.others, share) for column in self.causes]
        sets = zip_longest(*tried)
        requests = [self.apply(Request(self.pair), tuple(filter(None, edits))) for edits in sets]
        return any(outcome.has_moved for outcome in ask(self.model, requests))

    def not_tried(self) -> list[str]:
        tried = {column.cause for column in self.causes}
        left = [name for name in self._own if str(name) not in tried]
        locked = [str(name) for name in left if self._is_locked(name)]
        sentences = (
            [f"The constraints lock {listed(locked)}, so that was not tested."] if locked else []
        )
        if lone := [str(name) for name in left if not self._is_locked(name)]:
            sentences.append(
                f"No other value of {listed(lone)} is known, so that was not tested: name some in"
                " constraints.allowed_values."
            )
        return sentences

    def no_reason(self, result: Explanation) -> str:
        if result.recommended:
            return f"{capitalised(self.subject)} does not decide it."
        return f"No other value in {self.subject} was found that brings it in."

    @classmethod
    def why_skipped(cls, model: Model, scope: str) -> str | None:
        has_any = len(
            model.profiles.users.columns if cls.name == "profile" else model.profiles.context
        )
        if not has_any:
            return f"edits {cls.subject}, and this run has none."
        is_ours = model.learns_from_choices or model.vectors
        return f"edits {cls.subject}, which {model.name} does not read." if is_ours else None

    @classmethod
    def reason(cls, result: Explanation, items: Items, user: User | None) -> str:
        return values_reason(result, items.title_of)

    @classmethod
    def clauses(cls, edits: Edits, items: Items, user: User | None) -> tuple[str, str]:
        return value_clauses(edits)

    @classmethod
    def what_if(cls, edits: Edits, result: Explanation) -> dict[str, Any]:
        return {cls.name: {edit.field: edit.after for edit in edits}}


class ProfileKind(_ColumnsKind):
    name, subject, edit_kinds = "profile", "their profile", ("profile",)
    method = ("profile", {})


class ContextKind(_ColumnsKind):
    name, subject, edit_kinds = "context", "the context", ("context",)
    method = ("context", {})


def _commonest(others: Sequence[tuple[Edit, float]], share: float) -> list[Edit]:
    """The first edits, until their values have that share."""
    before = np.cumsum([0, *(own for _, own in others)])
    return [edit for (edit, _), total in zip(others, before, strict=False) if total < share]


def _typed(text: str, like: Any, column: Any) -> Any:
    try:
        return typed_like(text, like)
    except ValueError:
        raise WhyrecError(
            f"constraints.allowed_values: '{text}' does not fit {column}, which is {like!r} here."
        ) from None
