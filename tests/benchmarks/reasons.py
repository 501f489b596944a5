"""`traits` and `why` on a real corpus."""

import json
from pathlib import Path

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
        setup, explainer = corpus.fresh()._workspace.ready(method, None, {}, "sampled")
        pairs = top_pairs(setup)
        setup.items.encoder.encode(["Load the model."])
        shards = (pairs[start : start + 100] for start in range(0, len(pairs), 100))
        _, seconds = timed(list, (explain_pairs(setup, explainer, shard) for shard in shards))
        rates[method] = len(pairs) / seconds
    print(
        f"  traits {rates['traits']:.1f} pairs a second, minimal {rates['minimal']:.1f}:"
        f" {rates['traits'] / rates['minimal']:.2f}x"
    )


def necessity(corpus):
    """PN of `traits`' verified answers with each list encoded again, and not on stored vectors."""
    setup, explainer = corpus.fresh()._workspace.ready("traits", None, {}, "sampled")
    items, pairs, rows = setup.items, top_pairs(setup), []
    for pair, result in zip(pairs, explain_pairs(setup, explainer, pairs), strict=True):
        if not result.verified or any(edit.kind != "remove" for edit in result.edits):
            continue
        named = {word for edit in result.edits for word in content_words(edit.before)}
        scores, at = pair.ranking.scores.astype(float), pair.rank - 1
        for n, item in enumerate(pair.ranking.items.tolist()):
            if edits := [removal(word) for word in items.words(item) if word.spelling in named]:
                edited = [(item, apply_edits(items, item, edits))]
                (scores[n],) = setup.model.score_edited([pair.user.query], edited)
        rivals, tolerance = np.delete(scores, at), pair.ranking.tolerance
        leaves = leaves_top_k(scores[at], rivals, pair.goal.top_k, tolerance)
        rows.append((leaves, result.found_on_stored))
    pn, on_stored = np.mean(rows, axis=0)
    print(f"  {len(rows)} answers: PN {pn:.3f}; {on_stored:.1%} also work on stored vectors")


def planted(corpus):
    """How often `traits` names only planted causes, and how often one of those is enough alone."""
    run, rows = corpus.fresh(), []
    raw = Path(corpus.data_dir, "01_raw", corpus.name, "planted.json")
    truth = json.loads(raw.read_text("utf-8"))["users"]
    setup, explainer = run._workspace.ready("traits", None, {}, "sampled")
    pairs = top_pairs(setup)
    for pair, result in zip(pairs, explain_pairs(setup, explainer, pairs), strict=True):
        causes = set(truth[result.user_id])
        is_exact = all(causes.intersection(content_words(one)) for one in result.causes)
        edited = [
            (pair.item, apply_edits(setup.items, pair.item, [removal(word)]))
            for word in setup.items.words(pair.item)
            if word.spelling in causes
        ]
        scores = setup.model.score_edited([pair.user.query] * len(edited), edited) if edited else []
        rows.append((result.verified and is_exact, any(pair.gap(one) < 0 for one in scores)))
    exact, is_enough = np.array(rows).T
    print(
        f"  {len(rows)} pairs: only planted causes in {exact.mean():.1%}. A planted word is enough"
        f" alone in {is_enough.mean():.1%}, and is then named in {exact[is_enough].mean():.1%}"
    )


def catalogue(corpus):
    """`traits` in the whole catalogue, where the pipelines' default is sampled lists."""
    board = corpus.fresh().scoreboard("traits", "catalogue")
    print(board[["verified_rate", "size", "pn", "ps", "fns", "splits_name_rate"]].round(3))
