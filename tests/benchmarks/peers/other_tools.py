"""`history` beside the tools that one would otherwise use, on one model and the same pairs.

It needs `pip install shap captum dice-ml`.
"""

import contextlib
import io
import time
import warnings

import numpy as np
import pandas as pd

import whyrec
from tests.benchmarks.history import Checker, K, first_recommendations
from tests.benchmarks.systems import collaborative_models as models

PAIRS = 50


def _scores(checker, masks):
    """The model's scores for histories that keep the items marked 1."""
    kept = [checker.history[np.asarray(mask, float) > 0.5] for mask in masks]
    scores = checker.model.scores(kept)
    scores[:, checker.history] = -np.inf
    return scores


def _score(checker, masks):
    return _scores(checker, masks)[:, checker.item]


def _lead(checker, masks):
    """The item's score less the K-th best of the others."""
    scores = _scores(checker, masks)
    rivals = np.delete(scores, checker.item, axis=1)
    return scores[:, checker.item] - np.partition(rivals, -K, axis=1)[:, -K]


def _strongest_first(checker, weights):
    return checker.history[np.argsort(-np.ravel(weights), kind="stable")]


def _implicit(checker):
    return checker.model.own_order(checker.history, checker.item)


def _captum(checker):
    import torch
    from captum.attr import FeatureAblation

    ablation = FeatureAblation(lambda masks: torch.tensor(_score(checker, masks.numpy())))
    whole = torch.ones(1, len(checker.history))
    return _strongest_first(checker, ablation.attribute(whole, perturbations_per_eval=256).numpy())


def _shap(target):
    def order(checker):
        import shap

        np.random.seed(0)
        whole = np.ones((1, len(checker.history)))
        explainer = shap.KernelExplainer(lambda masks: target(checker, masks), 0 * whole)
        return _strongest_first(checker, explainer.shap_values(whole, silent=True, l1_reg=False))

    return order


class _InTopK:
    """The recommender as the classifier that DiCE needs."""

    def __init__(self, checker):
        self.checker = checker

    def predict_proba(self, rows):
        inside = _lead(self.checker, np.asarray(rows)) >= 0
        return np.column_stack([~inside, inside]).astype(float)

    def predict(self, rows):
        return self.predict_proba(rows).argmax(1)


def _dice(checker):
    """The items that DiCE's random search removes. It gives a set, and no order."""
    import dice_ml
    from raiutils.exceptions import UserConfigValidationException

    names = [f"item{n}" for n in range(len(checker.history))]
    ends = pd.DataFrame([["1"] * len(names), ["0"] * len(names)], columns=names, dtype=object)
    data = dice_ml.Data(
        dataframe=ends.assign(shown=[1, 0]), continuous_features=[], outcome_name="shown"
    )
    search = dice_ml.Dice(data, dice_ml.Model(_InTopK(checker), backend="sklearn"), method="random")
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            found = search.generate_counterfactuals(
                ends[:1], 1, desired_class=0, random_seed=0, sample_size=200
            )
    except UserConfigValidationException:
        return checker.history[:0]
    kept = found.cf_examples_list[0].final_cfs_df[names].astype(float).to_numpy()[0]
    return checker.history[kept < 0.5]


ORDERS = {
    "implicit's explain": _implicit,
    "Captum's FeatureAblation": _captum,
    "KernelSHAP on the score": _shap(_score),
    "KernelSHAP on the lead over the margin": _shap(_lead),
}


def _each(function, checkers):
    """The answers, and the median processor time of one."""
    answers, seconds = [], []
    for checker in checkers:
        started = time.process_time()
        answers.append(function(checker))
        seconds.append(time.process_time() - started)
    return answers, f"{np.median(seconds) * 1000:.0f} ms"


def other_tools(raw):
    warnings.simplefilter("ignore")
    frames = models.read_frames(raw)
    model = models.ImplicitAls(*frames)
    run = whyrec.from_frames(*frames, recommender=model.__call__)
    pairs = first_recommendations(run, model, PAIRS)
    by_checker = {Checker(model, *pair): pair for pair in pairs.itertuples(index=False)}
    checkers = list(by_checker)
    ours, took = _each(lambda checker: run.explain(*by_checker[checker], "history"), checkers)
    sizes = np.array([answer.size for answer in ours])
    works = [
        c.leaves([[c.numbers[edit.before] for edit in a.edits]])[0]
        for c, a in zip(checkers, ours, strict=True)
    ]
    print(f"  history: works {np.mean(works):.0%}, size {sizes.mean():.2f}, {took}", flush=True)
    for name, order_of in ORDERS.items():
        orders, took = _each(order_of, checkers)
        rows = list(zip(checkers, orders, sizes, strict=True))
        three = np.mean([c.leaves([order[:3]])[0] for c, order, _ in rows])
        as_many = np.mean([c.leaves([order[:size]])[0] for c, order, size in rows])
        needed = pd.Series([c.first_prefix(order) for c, order, _ in rows])
        print(
            f"  {name}: its top 3 work {three:.0%}, as many as ours {as_many:.0%}; some number"
            f" work {needed.notna().mean():.0%}, size {needed.mean():.2f} against"
            f" {sizes[needed.notna()].mean():.2f}, {took}",
            flush=True,
        )
    sets, took = _each(_dice, checkers)
    works = np.array(
        [
            0 < len(s) < len(c.history) and c.leaves([s])[0]
            for c, s in zip(checkers, sets, strict=True)
        ]
    )
    theirs = np.array([len(removed) for removed in sets])
    print(
        f"  DiCE: works {works.mean():.0%}, size {theirs[works].mean():.2f} against"
        f" {sizes[works].mean():.2f}, {took}"
    )
