"""A LightGBM ranker and a serving stack on Online Retail. They share no code with whyrec."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix


class Retail:
    """It reads co-purchases, weighted by recency and quantity, the country and the month."""

    def __init__(self, folder, item_count=1500):
        import lightgbm

        rows = pd.read_csv(next(Path(folder).glob("*.csv*")), dtype={"StockCode": str})
        rows = rows.dropna(subset="CustomerID")
        rows = rows[rows.StockCode.isin(rows.StockCode.value_counts().index[:item_count])]
        times = pd.to_datetime(rows.InvoiceDate)
        self.rows = pd.DataFrame(
            {
                "user_id": rows.CustomerID.astype(int),
                "item_id": rows.StockCode,
                "timestamp": times,
                "quantity": rows.Quantity,
                "month": times.dt.month,
            }
        ).sort_values("timestamp", kind="stable")
        self.users = rows.groupby(self.rows.user_id).Country.first().rename("country").reset_index()
        self.items = rows.groupby("StockCode").Description.first().str.strip()
        self.items = self.items.rename_axis("item_id").rename("title").reset_index()
        self.index = pd.Index(self.items.item_id.tolist())
        self.number = {item_id: n for n, item_id in enumerate(self.index)}
        self.country = dict(self.users.to_numpy())
        self.events = dict(list(self.rows.groupby("user_id")))
        self._count(rows.Country[self.rows.index])
        features, labels = map(np.concatenate, zip(*self._examples(), strict=True))
        settings = {"objective": "binary", "num_leaves": 15, "verbose": -1, "num_threads": 1}
        self.booster = lightgbm.train(settings, lightgbm.Dataset(features, labels), 20)

    def _count(self, countries):
        bought = self.rows[self.rows.quantity > 0]
        items, users = self.index.get_indexer(bought.item_id), pd.factorize(bought.user_id)[0]
        matrix = (csr_matrix((np.ones(len(items)), (users, items))) > 0).astype(np.float32)
        together = (matrix.T @ matrix).toarray()
        self.popularity = together.diagonal().copy()
        self.near = together / np.sqrt(np.outer(self.popularity, self.popularity) + 1)
        np.fill_diagonal(self.near, 0)

        def shares(by):
            counts = pd.crosstab(by.to_numpy(), items).reindex(columns=range(len(self.index)))
            counts = counts.fillna(0)
            return {key: (row / row.sum()).to_numpy() for key, row in counts.iterrows()}

        self.by_country, self.by_month = shares(countries[bought.index]), shares(bought.month)

    def _examples(self):
        """Each customer's last day is predicted from the days before."""
        draw = np.random.default_rng(0)
        for user, own in list(self.events.items())[::3]:
            is_last = own.timestamp.dt.date == own.timestamp.max().date()
            past, later = own[~is_last], own[is_last & (own.quantity > 0)]
            if len(past) and len(later):
                wanted = self.index.get_indexer(later.item_id.unique())
                items = np.append(wanted, draw.integers(len(self.index), size=4 * len(wanted)))
                asked = (past.item_id, past.quantity, past.timestamp, self.country[user])
                features = self.features(*asked, later.month.iloc[0], items)
                yield features, np.arange(len(items)) < len(wanted)

    def features(self, history, quantities, times, country, month, items):
        own = np.array([self.number[item_id] for item_id in history], int)
        times, quantities = np.asarray(times, "M8[s]"), np.asarray(quantities, float)
        days = (times.max(initial=np.datetime64(0, "s")) - times) / np.timedelta64(1, "D")
        distinct, places = np.unique(own, return_inverse=True)
        weights = [np.exp(-days / 60) * np.sign(quantities), np.arcsinh(quantities)]
        weights = np.array([np.bincount(places, one, len(distinct)) for one in weights])
        weights = weights / np.maximum(np.abs(weights).sum(1, keepdims=True), 1e-9)
        near = (weights @ self.near[distinct])[:, items].round(6)
        local = self.by_country.get(country, self.by_country["United Kingdom"])
        return np.column_stack([*near, local[items], self.by_month[month][items]])

    def scores(self, history, quantities, times, country, month, items):
        features = self.features(history, quantities, times, country, month, items)
        # Trees give many items one score, so a little popularity breaks their ties.
        return self.booster.predict(features, raw_score=True, num_threads=1) + 1e-3 * features[:, 0]

    def of_query(self, query, items):
        events = query.events["quantity"], query.events["timestamp"]
        asked = query.profile["country"], query.context["month"]
        return self.scores(query.history, *events, *asked, items)

    def __call__(self, queries, items):
        numbers = self.index.get_indexer(items.item_id.tolist())
        return [self.of_query(query, numbers) for query in queries]


class Stack:
    """Retrieval, the ranker, a stock filter, a boost, a family cap and MMR. Stock is generated."""

    K = 10

    def __init__(self, retail):
        self.retail, draw = retail, np.random.default_rng(0)
        count = len(retail.items)
        self.items = retail.items.assign(
            family=retail.items.title.str.split().str[-1].astype("category"),
            in_stock=draw.random(count) < 0.85,
            promoted=draw.random(count) < 0.05,
        )
        names = ("retrieval", "ranker", "stock", "boost", "cap", "mmr")
        self.stages = {name: getattr(self, name) for name in names}

    def _numbers(self, ids):
        return np.array([self.retail.number[item_id] for item_id in ids], int)

    def retrieval(self, query, items):
        own, numbers = self._numbers(set(query.history)), self._numbers(items.item_id.tolist())
        nearness = self.retail.near[np.sort(own)].sum(0) + 1e-6 * self.retail.popularity
        nearness[own] = -np.inf
        best = np.argsort(-nearness[numbers], kind="stable")[:100]
        return items.iloc[best[np.isfinite(nearness[numbers][best])]]

    def ranker(self, query, items):
        scores = self.retail.of_query(query, self._numbers(items.item_id.tolist()))
        return items.assign(score=scores).sort_values("score", ascending=False, kind="stable")

    def stock(self, query, items):
        return items[items.in_stock.eq(True)]

    def boost(self, query, items):
        boosted = items.assign(score=items.score + 0.7 * items.promoted.eq(True))
        return boosted.sort_values("score", ascending=False, kind="stable")

    def cap(self, query, items):
        return items[items.groupby("family", observed=True, dropna=False).cumcount() < 2]

    def mmr(self, query, items):
        numbers, scores, chosen = self._numbers(items.item_id.tolist()), items.score.to_numpy(), []
        likeness = np.zeros(len(items))
        for _ in range(min(self.K, len(items))):
            value = scores - 0.5 * likeness
            value[chosen] = -np.inf
            chosen.append(int(value.argmax()))
            likeness = np.maximum(likeness, self.retail.near[numbers[chosen[-1]], numbers])
        return items.iloc[chosen]

    def trace(self, query, skipped=(), through=(), item_id=None):
        """Each stage's ids. An item that is let through keeps its place among those kept."""
        rows, trace = self.items, {}
        for name, stage in self.stages.items():
            kept = rows if name in skipped else stage(query, rows)
            own = rows[rows.item_id == item_id]
            if name in through and item_id not in set(kept.item_id):
                before = rows.item_id[: rows.index.get_loc(own.index[0])]
                place = len(kept) if name == "retrieval" else before.isin(kept.item_id).sum()
                kept = pd.concat([kept[:place], own, kept[place:]])
            rows, trace[name] = kept, kept.item_id.tolist()
        return trace
