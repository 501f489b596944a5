"""`traits` and `why` on a real corpus."""

import numpy as np

from tests.benchmarks.speed import timed, top_pairs
from whyrec.causes import apply_edits
from whyrec.causes.listing._editing import removal
from whyrec.metrics import leaves_top_k
from whyrec.search import explain_pairs
from whyrec.text import content_words


def why(corpus):
    """Each of 40 seeded users is asked about one of their top 5, and 10 about their 30th."""
    run = corpus.fresh()
    users = np.random.default_rng(0).choice(run._model.histories.user_ids, 40, replace=False)
    tops = [(user, run.recommend(user).item_id[n % 5]) for n, user in enumerate(users)]
    others = [(user, run.recommend(user, 30).item_id[29]) for user in users[:10]]
    _, first = timed(run.why, *tops[0])
    why, why_not = (np.median([timed(run.why, *p)[1] for p in ps]) for ps in (tops[1:], others))
    print(f"  median {why:.2f} s, and {why_not:.2f} s for a why-not. The first took {first:.1f} s")


def traits(corpus):
    """Against `minimal`, each from a cold cache. Learning the catalogue's terms is counted."""
    rates = {}
    for method in ("minimal", "traits"):
        context, explainer = corpus.fresh()._workspace.ready(method, None, {}, "sampled")
        pairs = top_pairs(context)
        context.items.encoder.encode(["Load the model."])
        shards = (pairs[start : start + 100] for start in range(0, len(pairs), 100))
        _, seconds = timed(list, (explain_pairs(context, explainer, shard) for shard in shards))
        rates[method] = len(pairs) / seconds
    print(
        f"  traits {rates['traits']:.1f} pairs a second, minimal {rates['minimal']:.1f}:"
        f" {rates['traits'] / rates['minimal']:.2f}x"
    )


def necessity(corpus):
    """PN of `traits`' verified answers with each list encoded again, and not on stored vectors."""
    context, explainer = corpus.fresh()._workspace.ready("traits", None, {}, "sampled")
    items, pairs, rows = context.items, top_pairs(context), []
    for pair, result in zip(pairs, explain_pairs(context, explainer, pairs), strict=True):
        if not result.verified or any(edit.kind != "remove" for edit in result.edits):
            continue
        named = {word for edit in result.edits for word in content_words(edit.before)}
        scores, at = pair.ranking.scores.astype(float), pair.rank - 1
        for n, item in enumerate(pair.ranking.items.tolist()):
            if edits := [removal(word) for word in items.words(item) if word.spelling in named]:
                edited = [(item, apply_edits(items, item, edits))]
                (scores[n],) = context.model.score_edited([pair.user.query], edited)
        rivals, tolerance = np.delete(scores, at), pair.ranking.tolerance
        leaves = leaves_top_k(scores[at], rivals, pair.goal.top_k, tolerance)
        rows.append((leaves, result.found_on_stored))
    pn, on_stored = np.mean(rows, axis=0)
    print(f"  {len(rows)} answers: PN {pn:.3f}; {on_stored:.1%} also work on stored vectors")


def catalogue(corpus):
    """`traits` in the whole catalogue, where the pipelines' default is sampled lists."""
    board = corpus.fresh().scoreboard("traits", "catalogue")
    print(board[["verified_rate", "size", "pn", "ps", "fns", "splits_name_rate"]].round(3))
