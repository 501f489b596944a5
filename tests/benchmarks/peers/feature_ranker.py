"""`why` beside ShaRP, on a ranker of item features. It needs `pip install xai-sharp lightgbm`."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import whyrec
from tests.benchmarks.changes import cpu_timed

K, PAIRS, SAMPLES = 50, 50, 100


def _features(lines, day):
    past = lines[lines.InvoiceDate < day]
    age = (pd.Timestamp(day) - past.InvoiceDate).dt.days
    sold = past.assign(age=age, recent=past.CustomerID.where(age < 30))[past.Quantity > 0]
    table = sold.groupby("StockCode").agg(
        price=("UnitPrice", "median"),
        buyers=("CustomerID", "nunique"),
        recent_buyers=("recent", "nunique"),
        countries=("Country", "nunique"),
        units_per_order=("Quantity", "mean"),
        days_on_sale=("age", "max"),
    )
    return table.astype(float)


class Shelf:
    """Online Retail's items on 1 November 2011, by the buyers that LightGBM expects that month."""

    def __init__(self, raw):
        import lightgbm

        lines = pd.read_csv(next(Path(raw).glob("*.csv*")), dtype={"StockCode": str})
        lines = lines.dropna(subset="CustomerID").astype({"InvoiceDate": "datetime64[s]"})
        self.table, earlier = _features(lines, "2011-11-01"), _features(lines, "2011-10-01")
        examples = lightgbm.Dataset(earlier.to_numpy(), self.table.recent_buyers[earlier.index])
        self.booster = lightgbm.train({"num_leaves": 15, "verbose": -1}, examples, 100)
        self.rows, self.names = self.table.to_numpy(), list(self.table)
        self.scores, self.medians = self.score(self.rows), np.median(self.rows, 0)

    def score(self, rows):
        return self.booster.predict(rows, num_threads=1)

    def __call__(self, queries, items):
        return np.tile(self.score(items[self.names].to_numpy(float)), (len(queries), 1))

    def falls(self, item, features, values, rival):
        """Whether the item loses its lead over the rival when those features take the values."""
        row = np.where(np.isin(self.names, features), values, self.rows[item])
        return self.score(row[None])[0] <= self.scores[rival]


def _named(why):
    return [edit.field for edit in why.traits.edits] if why.traits else []


def _compare(shelf, pairs, tools, tests):
    """Each tool names features for an item and its rival, and each test gives them new values."""
    for tool, explain in tools.items():
        answers, seconds = zip(*(cpu_timed(explain, *pair) for pair in pairs), strict=True)
        size, took = np.mean([len(named) for named in answers]), np.median(seconds) * 1000
        print(f"    {tool}: size {size:.2f}, {took:.0f} ms")
        for test, values in tests.items():
            works = [
                shelf.falls(item, named, values(rival), rival)
                for (item, rival), named in zip(pairs, answers, strict=True)
            ]
            print(f"      works at {test}: {np.mean(works):.0%}", flush=True)


def sharp(raw):
    """`why` takes a feature to the median, and ShaRP's `pairwise` to the other item's value."""
    from sharp import ShaRP

    shelf, draw = Shelf(raw), np.random.default_rng(0)
    best, ids = np.argsort(-shelf.scores, kind="stable"), shelf.table.index
    # The shelf is the same for everyone, so one user with its last item stands for all.
    rows = pd.DataFrame({"user_id": ["anyone"], "item_id": [ids[best[-1]]]})
    items = shelf.table.rename_axis("item_id").reset_index()
    run = whyrec.from_frames(rows, items, recommender=shelf, top_k=K)
    # With its cache, ShaRP would score one row at a time.
    shapley = ShaRP("rank", shelf.score, sample_size=SAMPLES, random_state=0, cache=False)
    shapley.fit(shelf.rows)

    def strongest(weights):
        return [shelf.names[np.argmax(weights)]]

    print(f"  why each of the top {K} of {len(ids):,} is there")
    tools = {
        "why": lambda item, _: _named(run.why("anyone", ids[item])),
        "ShaRP": lambda item, _: strongest(shapley.individual(shelf.rows[item])),
    }
    tests = {"the median": lambda _: shelf.medians}
    _compare(shelf, [(item, best[K]) for item in best[:K]], tools, tests)

    print(f"  why one of them is above another, for {PAIRS} pairs")
    untied = [(a, b) for a, b in combinations(best[:K], 2) if shelf.scores[a] > shelf.scores[b]]
    tools = {
        "why": lambda a, b: _named(run.why("anyone", ids[a], over=ids[b])),
        "ShaRP": lambda a, b: strongest(shapley.pairwise(shelf.rows[a], shelf.rows[b])),
    }
    tests["the other item's value"] = lambda rival: shelf.rows[rival]
    _compare(shelf, draw.permutation(untied)[:PAIRS], tools, tests)
