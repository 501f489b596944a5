"""The one verifier: apply the edits to the real item, encode it again, and rank it again."""

import math
from collections.abc import Sequence

import numpy as np

from whyrec.explainers._context import Context
from whyrec.explainers._edits import Edits, apply_edits, in_order
from whyrec.explainers._explanation import Explanation, Proposal
from whyrec.features import item_vector
from whyrec.recommenders import Pair, VectorRanker


def verify(
    context: Context, method: str, pairs: Sequence[Pair], proposals: Sequence[Proposal]
) -> list[Explanation]:
    requests = [
        (pair, edits)
        for pair, proposal in zip(pairs, proposals, strict=True)
        for edits in (proposal.edits, *proposal.alternatives)
        if edits and context.editable(pair).violation(edits) is None
    ]
    scores = dict(zip(requests, context.real_scores(requests).tolist(), strict=True))
    return [
        _judge(context, method, pair, proposal, scores)
        for pair, proposal in zip(pairs, proposals, strict=True)
    ]


def _judge(
    context: Context,
    method: str,
    pair: Pair,
    proposal: Proposal,
    scores: dict[tuple[Pair, Edits], float],
) -> Explanation:
    def works(edits: Edits) -> bool:
        return (pair, edits) in scores and bool(pair.gap(scores[pair, edits]) < 0)

    ranker, edits = context.ranker, proposal.edits
    raw = scores.get((pair, edits))
    verified = works(edits)
    found = verified or (raw is not None and bool(pair.gap(stored_score(context, pair, edits)) < 0))
    if verified:
        reason = None
    elif found:
        reason = "the edits work on stored vectors, but not once the item is encoded again"
    elif edits:
        reason = (
            context.editable(pair).violation(edits) or "the proposed edits do not cross the margin"
        )
    else:
        reason = proposal.reason or "the search met no edits that cross the margin"
    if not found:
        edits, raw = (), None
    return Explanation(
        user_id=pair.user_id,
        item_id=context.items.ids[pair.item],
        method=method,
        recommender=ranker.name,
        candidates=pair.ranking.rule.label,
        found=found,
        verified=verified,
        reason=reason,
        size=len(edits),
        edits=in_order(edits),
        edited_item=_edited_item(context, pair, edits) if found else None,
        score_before=float(ranker.shown(pair.raw)),
        score_after=None if raw is None else float(ranker.shown(raw)),
        margin_score=None if math.isnan(pair.margin) else float(ranker.shown(pair.margin)),
        rank_before=pair.rank,
        rank_after=None if raw is None else pair.rank_at(raw),
        seconds=0.0,
        top_k=pair.ranking.rule.top_k,
        proof=proposal.proof if verified else None,
        calls=proposal.calls,
        alternatives=tuple(in_order(other) for other in proposal.alternatives if works(other)),
        _listing=context.items.listing(pair.item),
    )


def _edited_item(context: Context, pair: Pair, edits: Edits) -> dict[str, object]:
    listing = apply_edits(context.items, pair.item, edits)
    return {f: v for f, v in listing.items() if v is not None or not f.startswith("aspect.")}


def stored_score(context: Context, pair: Pair, edits: Edits) -> float:
    """The raw score if no other word's vector moved; NaN where there are no stored vectors."""
    ranker = context.ranker
    if not isinstance(ranker, VectorRanker) or any(edit.kind == "insert" for edit in edits):
        return math.nan
    items, editable = ranker.items, context.editable(pair)
    fields = items.word_vectors(pair.item)
    if fields:
        words, kept = np.concatenate(fields), np.ones(len(editable.words), bool)
        for edit in edits:
            if edit.kind == "remove":
                kept[editable.positions[edit.field, edit.start]] = False
            elif edit.kind == "replace":
                (vector,) = context.replacement_vectors([(editable, edit)])
                words[editable.positions[edit.field, edit.start]] = vector
        owners = np.repeat(np.arange(len(fields)), [len(field) for field in fields])
        fields = [words[kept & (owners == n)] for n in range(len(fields))]
    vector = item_vector(items.tabular, fields, apply_edits(items, pair.item, edits))
    return float(ranker.head.raw(ranker.states([pair.user_id]), ranker.project(vector[None]))[0])
