"""Long checks of results on a real corpus."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.speed import top_pairs
from whyrec.assembly import Asking, model_of
from whyrec.data import Histories, SplitSettings, split_by_time
from whyrec.evaluation._quality import controls, measure_list
from whyrec.metrics import bootstrap_interval
from whyrec.paper import TrainingSettings, train_network
from whyrec.project import outputs_of
from whyrec.questions import Audience
from whyrec.questions._improve import UserSample
from whyrec.ranking import ListRule
from whyrec.runtime import Compute
from whyrec.search import explain_pairs
from whyrec.text import word_spans
from whyrec.tuning import EXPLAINER_SPACES
from whyrec.tuning._searches import discounted_success


def _newest(corpus, name, experiment="main"):
    return next(
        s for s in outputs_of(Path(corpus.data_dir), corpus.name, experiment) if s.name == name
    )


def recipes(corpus):
    """Test NDCG by seed. Each seed splits, trains and draws the lists anew."""
    items, vectors = corpus.fresh()._model.items, _newest(corpus, "item_vectors")
    rows = (
        vectors.inputs["items"]
        .inputs["splits"]
        .load()
        .query("split != 'unused'")
        .drop(columns="split")
    )
    results = []
    for seed in range(3):
        histories = Histories(split_by_time(rows, SplitSettings(), seed), items.ids)
        rule = ListRule(seed=seed)
        trained = train_network(vectors.load(), histories, TrainingSettings(), {}, rule, Compute())
        model = model_of(trained, items, histories, Asking()).measured
        # These rows lack the short histories that EASE learns from, so it is left out.
        quality = measure_list(model, rule, controls(model, rule, None))
        results.append({"model": quality["ndcg"], **quality["controls"]})
        print(f"  seed {seed}: {results[-1]['model']:.3f}", flush=True)
    print(f"  mean: {pd.DataFrame(results).mean().round(3).to_dict()}", flush=True)


def brute_force(corpus):
    """Every smaller set of removals, cut from the text here and scored as a new item."""
    run = corpus.fresh()
    setup, minimal = run._workspace.ready("minimal", {"kinds": ["remove"]}, {}, "sampled")
    pairs = [pair for pair in top_pairs(setup) if len(setup.items.words(pair.item)) <= 7]
    results = explain_pairs(setup, minimal, pairs)
    beaten = contradicted = 0
    for pair, result in zip(pairs, results, strict=True):
        listing, items = setup.items.listing(pair.item), setup.items
        words = [
            (field, *span) for field in items.text_fields for span in word_spans(listing[field])
        ]
        candidates = []
        for size in range(1, result.size if result.verified else len(words)):
            for removed in combinations(words, size):
                edited = dict(listing)
                for field, start, end in reversed(removed):
                    edited[field] = items.clean(edited[field][:start] + edited[field][end:])
                candidates.append((None, edited))
        if (
            candidates
            and (
                pair.gap(run._model.score_edited([pair.user.query] * len(candidates), candidates))
                < 0
            ).any()
        ):
            beaten += 1
            contradicted += result.proof in ("smallest", "fewest_removals")
    print(
        f"  {len(pairs)} pairs, {sum(r.verified for r in results)} verified,"
        f" {sum(r.proof == 'smallest' for r in results)} claimed smallest;"
        f" brute force does better on {beaten} and contradicts {contradicted} claims"
    )


def improve(corpus):
    """100 seeded items. Each piece of advice is tried again, on users that its test did not see."""
    run = corpus.fresh()
    count = min(1000, 2 * len(run.users) // 3)
    for candidates in ("sampled", "catalogue"):
        rule, model = run._workspace.rule(candidates, None), run._model.for_lists(candidates)
        used, wider = Audience(model, rule, count), Audience(model, rule, 2 * count)
        rows = []
        for item in np.random.default_rng(0).choice(len(run.items), 100, replace=False):
            advice = run.improve(run.items.item_id[item], candidates, max_users=count)
            if advice.edits:
                again = _others(wider, used, item).effect(advice.edits)
                rows.append((advice.gained, advice.lost, len(again.gained), again.lost))
                print(f"    {advice} Again: +{len(again.gained)} -{again.lost}", flush=True)
        gained, lost, gained_again, lost_again = np.array(rows, int).reshape(-1, 4).T
        print(
            f"  {candidates}, {count} users: advice for {len(rows)} of 100 items gains"
            f" {gained.sum()} and loses {lost.sum()}, with {(gained < lost).sum()} net losses. On"
            f" further users it gains {gained_again.sum()} and loses {lost_again.sum()}, with"
            f" {(gained_again < lost_again).sum()} net losses",
            flush=True,
        )


def _others(wider, used, item):
    seen = {user.id for half in used.halves(item) for user in half.users}
    both = (zip(half.users, half.margins, strict=True) for half in wider.halves(item))
    users, margins = zip(
        *(row for half in both for row in half if row[0].id not in seen), strict=True
    )
    return UserSample(wider.model, item, list(users), np.array(margins))


def tuned(corpus):
    """The experiment `tuned` against `main`, on the tuning objective and the same test pairs."""
    for method in EXPLAINER_SPACES:
        study = _newest(corpus, f"tuned_{method}", "tuned").load()
        tables = [
            _newest(corpus, f"explanations_{method}", name).load() for name in ("main", "tuned")
        ]
        both = tables[0].merge(tables[1], on=["user_id", "item_id"])
        paper, ours = (
            np.array(list(map(discounted_success, both[f"verified_{side}"], both[f"size_{side}"])))
            for side in "xy"
        )
        low, high = bootstrap_interval(ours - paper, list(both.user_id))
        print(
            f"  {method} {study['values']}: validation {study['starting_objective']:.3f} to"
            f" {study['objective']:.3f}; test {paper.mean():.3f} to {ours.mean():.3f}"
            f" on {len(both)} pairs,"
            f" difference {(ours - paper).mean():+.3f} ({low:+.3f} to {high:+.3f})"
        )
