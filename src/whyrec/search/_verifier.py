"""The one verifier. It edits the real request, calls the recommender, and alone writes `verified`.

It takes no shortcut, and nothing that an explainer says about its own answer.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from whyrec.causes import Kind, Setup, Verdict, worded
from whyrec.core import Edits, Explanation, Proposal, WhyrecError, as_finite, drift_limit, in_order
from whyrec.ranking import Outcome, Pair, Request, ask
from whyrec.search._case import Case
from whyrec.search._explainer import Explainer, kinds_for
from whyrec.search._obstacles import diagnose


def verify(
    setup: Setup, explainer: Explainer, cases: Sequence[Case], proposals: Sequence[Proposal]
) -> list[Explanation]:
    checks = [_Check(setup, explainer, *both) for both in zip(cases, proposals, strict=True)]
    outcomes = ask(setup.model, [one for check in checks for one in check.requests], plainly=True)
    return [check.judge(explainer.name, islice(outcomes, len(check.requests))) for check in checks]


def unexplained(setup: Setup, method: str, pair: Pair, reason: str | None) -> Explanation:
    """The result for a pair with no edits and no sentences yet, which others are made from."""
    model, has_margin = setup.model, not math.isnan(pair.margin)
    is_filtered = pair.score == -math.inf or pair.is_unlisted
    return Explanation(
        user_id=pair.user.id,
        item_id=setup.items.ids[pair.item],
        method=method,
        recommender=model.name,
        candidates=pair.ranking.rule.label,
        found=False,
        verified=False,
        reason=reason,
        size=0,
        edits=(),
        edited_item=None,
        score_before=float(model.to_probability(pair.score)),
        score_after=None,
        margin_score=float(model.to_probability(pair.margin)) if has_margin else None,
        rank_before=pair.shown(pair.rank, pair.score),
        rank_after=None,
        seconds=0.0,
        top_k=pair.goal.top_k,
        proof=None,
        calls=0,
        alternatives=(),
        candidate_count=pair.ranking.count,
        excluded="owned" if pair.is_owned else "filtered" if is_filtered else None,
        held_out=pair.item in pair.user.held_out,
        tied_with=pair.tied_with,
        stand_in=model.caveats(pair.user),
        encoder_precision=model.encoder_precision,
        found_on_stored=None if model.vectors is None else False,
        _listing=setup.items.listing(pair.item),
    )


class _Check:
    """One proposal: the requests that test it, and what they show."""

    def __init__(self, setup: Setup, explainer: Explainer, case: Case, proposal: Proposal) -> None:
        self.setup, self.proposal = setup, proposal
        self.pair, self.evidence = case._pair, case._evidence
        # The case's own were in the explainer's hands.
        self.kinds = kinds_for(setup, explainer, self.pair)
        sets = dict.fromkeys((proposal.edits, *proposal.alternatives, proposal.nearest))
        self.sets = [edits for edits in sets if edits and self.kinds.violation(edits) is None]
        self.checks = {k: k.checks(proposal, self.evidence) for k in self.kinds.all.values()}
        requests = [*map(self.kinds.request, self.sets), *chain(*self.checks.values())]
        self.requests = [self._empty_edit(requests), *requests]

    def _empty_edit(self, requests: Sequence[Request]) -> Request:
        """Writes back, unchanged, all that the other requests change."""
        pair, listing = self.pair, self.setup.items.listing(self.pair.item)
        same = {field: listing[field] for request in requests for field in request.changes}
        return Request(pair, pair.user if any(one.user for one in requests) else None, same)

    def _drift(self, empty: Outcome) -> float:
        """How far the empty edit moved the scores. Beyond rounding, no answer can be trusted."""
        pair, ranking = self.pair, self.pair.ranking
        before, after = np.array([[pair.score, pair.margin], [empty.score, empty.margin]])
        drifts = np.abs(as_finite(after) - as_finite(before))
        if (drifts > drift_limit(before, ranking.step, ranking.declared_tolerance)).any():
            worst = int(drifts.argmax())
            subject = ("item", "the K-th rival of item")[worst]
            raise WhyrecError(
                f"Cannot explain this recommender: with nothing changed, {subject}"
                f" {self.setup.items.ids[pair.item]} scores {after[worst]:.6g}, where it scored"
                f" {before[worst]:.6g} in the list. A score must not depend on the other rows of a"
                " call, on chance or on earlier calls. whyrec.check_recommender looks for such"
                " faults. If scores jitter, give the recommender a `tolerance` attribute."
            )
        return float(drifts.sum())

    def judge(self, method: str, results: Iterator[Outcome]) -> Explanation:
        # A declared tolerance already covers the jitter that the drift is a sample of.
        drift = max(0.0, self._drift(next(results)) - self.pair.ranking.declared_tolerance)
        outcomes = dict(zip(self.sets, results, strict=False))
        working = [one for one, outcome in outcomes.items() if self._works(one, outcome, drift)]
        edits = self.proposal.edits
        verified, kind = edits in working, self.kinds.single(edits) if edits in outcomes else None
        on_stored = kind.works_on_stored(edits) if kind else None
        found = verified or bool(on_stored)
        others = [other for other in working if other != edits]
        result = replace(
            unexplained(self.setup, method, self.pair, None if verified else self._reason(found)),
            calls=self.evidence.calls + self.proposal.calls,
            alternatives=tuple(map(in_order, others)),
            alternative_causes=tuple(map(self.kinds.names, others)),
        )
        outcome = outcomes[edits] if found else None
        verdict = Verdict(self.proposal, self.evidence, edits * found, outcome, verified, drift)
        values = self._found(verdict, kind, on_stored) if found else self._nearest(outcomes)
        for one, requests in self.checks.items():
            values |= one.findings(replace(verdict, checks=list(islice(results, len(requests)))))
        return worded(replace(result, **values), self.setup.items, self.pair.user)

    def _works(self, edits: Edits, outcome: Outcome, drift: float) -> bool:
        return all(kind.works(edits, outcome, drift) for kind, _ in self.kinds.of(edits))

    def _found(self, verdict: Verdict, kind: Kind | None, on_stored: bool | None) -> dict[str, Any]:
        assert verdict.outcome is not None
        causes, edits, proof = self.kinds.names(verdict.edits), verdict.edits, None
        if verdict.verified and kind:
            proof = kind.proof(verdict)
        elif verdict.verified and verdict.all_fail(list(zip(edits)), [len(edits) - 1], bool):
            proof = "irreducible"
        return {
            "found": True,
            "verified": verdict.verified,
            "size": len(causes),
            "edits": in_order(edits),
            "causes": causes,
            "found_on_stored": on_stored,
            "score_after": float(self.setup.model.to_probability(verdict.outcome.score)),
            "rank_after": verdict.outcome.rank,
            "proof": proof,
        }

    def _nearest(self, outcomes: Mapping[Edits, Outcome]) -> dict[str, Any]:
        outcome = outcomes.get(self.proposal.nearest)
        if outcome and outcome.rank and outcome.rank < self.pair.rank:
            return {"nearest": self.proposal.nearest, "nearest_rank": outcome.rank}
        return {}

    def _reason(self, found: bool) -> str:
        if found:
            return "the edits work on stored vectors, but not once the item is encoded again"
        if edits := self.proposal.edits:
            return self.kinds.violation(edits) or "the proposed edits do not cross the margin"
        return (
            diagnose(self.setup.model, self.pair, self.kinds, self.evidence)
            or self.proposal.reason
            or "the search met no edits that cross the margin"
        )
