"""The one verifier. It edits the real request, calls the recommender, and alone writes `verified`.

It takes no shortcut, and nothing that an explainer says about its own answer.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from whyrec.causes import Context, Permits, apply_edits, held_back, proof_of
from whyrec.core import (
    Edits,
    Explanation,
    Influence,
    Proposal,
    WhyrecError,
    as_finite,
    drift_limit,
    history_ids,
    id_text,
    in_order,
)
from whyrec.methods import is_sufficient
from whyrec.ranking import Outcome, Pair, Trial, run_trials, trial_of
from whyrec.search._case import Case
from whyrec.search._explainer import Explainer
from whyrec.search._obstacles import diagnose
from whyrec.search._stored import stored_gaps

Ids = tuple[str, ...]


def verify(
    context: Context, explainer: Explainer, cases: Sequence[Case], proposals: Sequence[Proposal]
) -> list[Explanation]:
    checks = [_Check(context, explainer, *both) for both in zip(cases, proposals, strict=True)]
    trials = [trial for check in checks for trial in check.trials]
    outcomes = run_trials(context.model, trials, plainly=True)
    return [check.judge(explainer.name, islice(outcomes, len(check.trials))) for check in checks]


def unexplained(context: Context, method: str, pair: Pair, reason: str | None) -> Explanation:
    """The result for a pair with no edits, which every other result is made from."""
    model, has_margin = context.model, not math.isnan(pair.margin)
    is_filtered = pair.score == -math.inf or pair.is_unlisted
    return Explanation(
        user_id=pair.user.id,
        item_id=context.items.ids[pair.item],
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
        _listing=context.items.listing(pair.item),
        _titles=context.items.titles([context.items.ids[pair.item]]),
    )


class _Check:
    """One proposal: the trials that test it, and what they show."""

    def __init__(
        self, context: Context, explainer: Explainer, case: Case, proposal: Proposal
    ) -> None:
        self.context, self.case, self.proposal, self.pair = context, case, proposal, case._pair
        self.permits = Permits(context, explainer, self.pair)
        self.allowed, self.history = self.permits.listing, self.permits.history
        sets = dict.fromkeys((proposal.edits, *proposal.alternatives, proposal.nearest))
        self.sets = [edits for edits in sets if edits and self.permits.violation(edits) is None]
        trials = [trial_of(context.model, self.pair, edits) for edits in self.sets]
        self.trials = [self._empty_edit(trials), *trials]
        self._on_stored: dict[Edits, bool] = {}

    def _empty_edit(self, trials: Sequence[Trial]) -> Trial:
        """Writes back, unchanged, all that the other trials change."""
        same = {field: self.allowed.listing[field] for trial in trials for field in trial.changes}
        moves_rivals = self.proposal.sufficient or any(t.history is not None for t in trials)
        return Trial(self.pair, same, self.pair.user.history if moves_rivals else None)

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
                f" {self.case.item_id} scores {after[worst]:.6g}, where it scored"
                f" {before[worst]:.6g} in the list. A score must not depend on the other rows of a"
                " call, on chance or on earlier calls. whyrec.check_recommender looks for such"
                " faults. If scores jitter, give the recommender a `tolerance` attribute."
            )
        return float(drifts.sum())

    def judge(self, method: str, results: Iterator[Outcome]) -> Explanation:
        context, pair, edits = self.context, self.pair, self.proposal.edits
        empty, *others = results
        drift, outcomes = self._drift(empty), dict(zip(self.sets, others, strict=False))
        # A declared tolerance already covers the jitter that the drift is a sample of.
        drift = max(0.0, drift - pair.ranking.declared_tolerance)
        working = [one for one, outcome in outcomes.items() if self._works(one, outcome, drift)]
        verified = edits in working
        found = verified or (edits in outcomes and bool(self._works_on_stored_vectors(edits)))
        others_working = [other for other in working if other != edits]
        sufficient = self._sufficient(edits if verified else (), drift)
        holders, rivals = self._held_back(edits, outcomes[edits]) if verified else ((), ())
        named = [item_id for one in self.sets for item_id in history_ids(one)]
        titles = context.items.titles([self.case.item_id, *named, *sufficient, *rivals])
        result = replace(
            unexplained(context, method, pair, None if verified else self._reason(found)),
            calls=self.case._evidence.calls + self.proposal.calls,
            alternatives=tuple(map(in_order, others_working)),
            alternative_causes=tuple(self.permits.causes(one, titles) for one in others_working),
            sufficient=sufficient,
            influences=self._influences(),
            holding_back=holders,
            held_back=rivals,
            _titles=titles,
        )
        nearest = outcomes.get(self.proposal.nearest)
        if not found and nearest and nearest.rank and nearest.rank < pair.rank:
            return replace(result, nearest=self.proposal.nearest, nearest_rank=nearest.rank)
        if not found:
            return result
        causes = self.permits.causes(edits, titles)
        return replace(
            result,
            found=True,
            verified=verified,
            size=len(causes),
            edits=in_order(edits),
            causes=causes,
            found_on_stored=self._works_on_stored_vectors(edits),
            edited_item=self._edited_item(edits),
            score_after=float(context.model.to_probability(outcomes[edits].score)),
            rank_after=outcomes[edits].rank,
            whole_history=self.permits.is_whole_history(edits),
            all_tie=outcomes[edits].all_tie,
            proof=proof_of(self.case, self.permits, edits, outcomes[edits], drift)
            if verified
            else None,
        )

    def _works(self, edits: Edits, outcome: Outcome, drift: float) -> bool:
        """With no history left, an item that ties with all others has lost its place too."""
        if outcome.gap + 2 * drift < 0:
            return True
        return self.permits.is_whole_history(edits) and outcome.all_tie and self._stands_out

    @property
    def _stands_out(self) -> bool:
        return self.pair.goal.kind == "leave" and self.pair.tied_with < self.pair.ranking.count - 1

    def _held_back(self, edits: Edits, outcome: Outcome) -> tuple[Ids, Ids]:
        if self.pair.goal.kind != "leave" or not all(
            e.kind == "history" and e.before for e in edits
        ):
            return (), ()
        items = self.context.items
        removed = [items.position(item_id) for item_id in history_ids(edits)]
        holders, rivals = held_back(self.context.model, outcome, removed)
        return tuple(items.ids[item] for item in holders), tuple(items.ids[item] for item in rivals)

    def _works_on_stored_vectors(self, edits: Edits) -> bool | None:
        if not self.case.has_vectors or any(edit.kind in ("insert", "history") for edit in edits):
            return None
        if edits not in self._on_stored:
            (gap,) = stored_gaps(self.context, self.pair, self.allowed, [edits])
            self._on_stored[edits] = bool(gap < 0)
        return self._on_stored[edits]

    def _reason(self, found: bool) -> str:
        if found:
            return "the edits work on stored vectors, but not once the item is encoded again"
        if self.proposal.edits:
            return (
                self.permits.violation(self.proposal.edits)
                or "the proposed edits do not cross the margin"
            )
        return (
            diagnose(self.context, self.case)
            or self.proposal.reason
            or "the search met no edits that cross the margin"
        )

    def _edited_item(self, edits: Edits) -> dict[str, object] | None:
        if all(edit.kind == "history" for edit in edits):
            return None
        listing = apply_edits(self.context.items, self.pair.item, edits)
        return {f: v for f, v in listing.items() if v is not None or not f.startswith("aspect.")}

    def _sufficient(self, reason: Edits, drift: float) -> Ids:
        wanted = set(map(id_text, self.proposal.sufficient))
        kept = tuple(item_id for item_id in self.history.item_ids if item_id in wanted)
        if not (kept and self.history.is_open and self.pair.goal.kind == "leave"):
            return ()
        return kept if is_sufficient(self.case, kept, history_ids(reason), drift) else ()

    def _influences(self) -> tuple[Influence, ...]:
        if (left_out := self.case._evidence.left_out) is None:
            return ()
        pair, gaps = self.pair, self.case._evidence.gaps
        scores = left_out.table[:, pair.rank - 1]
        ranks = map(pair.shown, left_out.ranks(pair).tolist(), scores.tolist())
        shown = np.asarray(self.context.model.to_probability(scores), np.float64)
        rows = sorted(
            zip(self.history.removals, ranks, shown.tolist(), strict=True),
            key=lambda row: gaps[frozenset(row[:1])],
        )
        return tuple(Influence(edit.before or "", rank, score) for edit, rank, score in rows)
