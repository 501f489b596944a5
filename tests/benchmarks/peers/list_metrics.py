"""`audit` and `diff` beside tools that measure lists, on Online Retail.

The tools' requirements conflict, so each benchmark imports only its own. They get lists that
are ranked here, without whyrec, from a sound EASE and from each planted fault.

    pip install evidently "pandas<3"
    pip install rectools
    pip install --no-deps reclist
"""

import os
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import whyrec
from tests.benchmarks.changes import CUT, cpu_timed
from tests.benchmarks.systems import collaborative_models as models
from tests.questions import faults

K = 10


class System:
    """A recommender with its data. `held_out` is the item that each user bought next."""

    def __init__(self, rows, items, recommender, people=None, held_out=None):
        self.rows, self.items, self.recommender = rows, items, recommender
        self.people, self.held_out = people, held_out
        self.histories = rows.groupby("user_id").item_id.agg(list)
        self.profiles = {} if people is None else people.set_index("user_id").to_dict("index")

    def predict(self, requests):
        """The top K for each pair of a user and a history."""
        queries = [whyrec.Query(user, own, {}, self.profiles.get(user)) for user, own in requests]
        scores, ids = self.recommender(queries, self.items), self.items.item_id.tolist()
        number = {item_id: n for n, item_id in enumerate(ids)}
        for row, query in zip(scores, queries, strict=True):
            row[[number[item_id] for item_id in query.history]] = -np.inf
        return [[ids[n] for n in np.argsort(-row, kind="stable")[:K]] for row in scores]

    def lists(self):
        tops = pd.Series(self.predict(self.histories.items()), self.histories.index, name="item_id")
        table = tops.explode().reset_index()
        return table.assign(rank=table.groupby("user_id").cumcount() + 1)

    def run(self):
        given = {"users": self.people, "recommender": self.recommender}
        return whyrec.from_frames(self.rows, self.items, **given, top_k=K)


@cache
def _systems(raw):
    """Customers with two items or more. Their last is held out, for the tools' hit rates."""
    rows, items = models.read_frames(raw)
    rows = rows[rows.duplicated("user_id", keep=False)].astype({"user_id": int})
    held_out = rows.drop_duplicates("user_id", keep="last")
    rows = rows.drop(held_out.index)
    items = items[items.item_id.isin(rows.item_id)]
    lines = pd.read_csv(next(Path(raw).glob("*.csv*")), usecols=["CustomerID", "Country"])
    people = lines.dropna().drop_duplicates("CustomerID").set_axis(["user_id", "country"], axis=1)
    people = people[people.user_id.isin(rows.user_id)].astype({"user_id": int})
    sound = models.PlainEase(rows, items)
    planted = {"sound": (rows, sound, None)} | faults.planted(sound, rows, items, people, "LUNCH")
    print(f"  {len(people):,} customers, {len(items):,} items")
    return {
        name: System(events, items, recommender, people, held_out.set_index("user_id").item_id)
        for name, (events, recommender, _) in planted.items()
    }


def _show(name, figures, seconds):
    listed = ", ".join(f"{figure} {value:.6g}" for figure, value in figures.items())
    print(f"  {name}: {listed}; {seconds:.2f} s", flush=True)


def audit_figures(raw):
    """The audit has no Gini or mean popularity, so those come from its counts for each item."""
    for name, system in _systems(raw).items():
        audit, seconds = cpu_timed(system.run().audit)
        shown = audit.items.set_index("item_id").shown
        buyers = system.rows.groupby("item_id").user_id.nunique()
        counts = shown[shown > 0].to_numpy()
        gini = np.abs(counts - counts[:, None]).sum() / (2 * (len(counts) - 1) * counts.sum())
        figures = {figure: audit.figures[figure] for figure in ("coverage", "impersonal")}
        figures |= {"popularity": (shown * buyers).sum() / shown.sum(), "gini": gini}
        _show(name, figures, seconds)
        print(f"    warnings: {[one.cause for one in audit.findings if one.is_warning]}")


def evidently(raw):
    os.environ["DO_NOT_TRACK"] = "1"
    warnings.simplefilter("ignore")
    from evidently import DataDefinition, Dataset, Recsys, Report, metrics

    def measure(system, lists):
        lists["target"] = (lists.item_id == lists.user_id.map(system.held_out)).astype(int)
        task = Recsys(prediction="rank", recommendations_type="rank")
        data = Dataset.from_pandas(lists, DataDefinition(ranking=[task]))
        asked = {
            "coverage": metrics.PopularityBiasMetric(k=K, metric="coverage"),
            "popularity": metrics.PopularityBiasMetric(k=K),
            "gini": metrics.PopularityBiasMetric(k=K, metric="gini"),
            "personalization": metrics.Personalization(k=K),
        }
        train = {"current_train_data": system.rows[["user_id", "item_id"]]}
        results = Report(list(asked.values())).run(data, additional_data=train).dict()["metrics"]
        return {figure: one["value"] for figure, one in zip(asked, results, strict=True)}

    for name, system in _systems(raw).items():
        lists, ranking = cpu_timed(system.lists)
        _show(name, *cpu_timed(measure, system, lists))
    print(f"  ranking the last lists took {ranking:.2f} s")


def rectools(raw):
    from rectools import metrics

    asked = {
        "coverage": metrics.CatalogCoverage(K, normalize=True),
        "popularity": metrics.AvgRecPopularity(K),
        "hit rate": metrics.HitRate(K),
    }
    for name, system in _systems(raw).items():
        bought = system.rows.drop_duplicates(["user_id", "item_id"])
        given = system.lists(), system.held_out.reset_index(), bought, system.items.item_id
        _show(name, *cpu_timed(metrics.calc_metrics, asked, *given))


def reclist(raw):
    """Its perturbation test asks the model again. Here it swaps histories, as `impersonal` does."""
    from reclist.metrics import standard_metrics as metrics
    from reclist.metrics.perturbation import session_perturbation_test

    def measure(system, tops):
        histories = system.histories
        others = histories.sample(frac=1, random_state=0).set_axis(histories.index)
        held_out = system.held_out[histories.index].to_frame()
        bought = histories.map(set)
        return {
            "coverage": metrics.coverage_at_k(tops, dict.fromkeys(system.items.item_id), K),
            # It gives a share of all purchases, where the others give a number of buyers.
            "popularity": metrics.popularity_bias_at_k(tops, bought, K) * bought.map(len).sum(),
            "hit rate": metrics.hit_rate_at_k(pd.DataFrame(tops), held_out, K),
            "kept after a swap": session_perturbation_test(
                system, histories.index, tops, lambda user: (user, others[user]), list, K
            ),
        }

    for name, system in _systems(raw).items():
        _show(name, *cpu_timed(measure, system, system.predict(system.histories.items())))


def intersection(raw):
    """RecTools' `Intersection` and `diff`, for EASE on 1 November 2011 and at the data's end."""
    from rectools.metrics import Intersection

    rows, items = models.read_frames(raw)
    rows = rows.astype({"user_id": int})
    earlier = rows[rows.timestamp < CUT]
    old, new = (
        System(own, listed, models.PlainEase(own, listed))
        for own, listed in ((earlier, items[items.item_id.isin(earlier.item_id)]), (rows, items))
    )
    (before, after), ranking = cpu_timed(lambda: (old.lists(), new.lists()))
    theirs, seconds = cpu_timed(Intersection(K).calc_per_user, before, after)
    print(f"  RecTools: {theirs.mean():.6f}, {seconds:.2f} s after {ranking:.1f} s of ranking")
    diff, seconds = cpu_timed(whyrec.diff, old.run(), new.run(), max_users="all")
    ours = diff.users.astype({"user_id": int}).set_index("user_id").overlap
    same = np.isclose(ours.reindex(theirs.index), theirs).sum()
    print(f"  diff: {diff.overlap:.6f}, {seconds:.1f} s; equal for {same:,} of {len(theirs):,}")
    print(diff)
