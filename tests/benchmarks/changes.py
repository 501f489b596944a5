"""`diff` and `taught_by` on Online Retail, checked by arithmetic that shares no code with them."""

import time
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.linalg import lapack
from scipy.sparse import csr_matrix

import whyrec
from tests.benchmarks.systems.collaborative_models import read_frames
from whyrec.models import ChoiceTraining

K, RIDGE, CUT = 5, 200, "2011-11-01"
EASE = {"model": "ease", "ease": {"ridge": RIDGE, "half_life": 0}}
PARTS = ("model", "history", "listing", "catalogue", "profile", "context")


def cpu_timed(function, *arguments, **named):
    started = time.process_time()
    return function(*arguments, **named), time.process_time() - started


def matrix_of(rows, user_ids, item_ids):
    rows = rows.drop_duplicates(["user_id", "item_id"])
    cells = user_ids.get_indexer(rows.user_id), item_ids.get_indexer(rows.item_id)
    return csr_matrix((np.ones(len(rows)), cells), (len(user_ids), len(item_ids)))


def ease_weights(matrix):
    inverse = np.linalg.inv((matrix.T @ matrix).toarray() + RIDGE * np.eye(matrix.shape[1]))
    return np.eye(len(inverse)) - inverse / inverse.diagonal()


def ease_scores(gram, history):
    """From the Cholesky factor's inverse, which has all of P that one user's scores need."""
    factor = lapack.dpotrf(gram + RIDGE * np.eye(len(gram)), lower=1, overwrite_a=1)[0]
    root = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    return np.where(history, -np.inf, -((root @ history) @ root) / (root**2).sum(0))


class Shop:
    """A system with an old and a new version of each part. A `sides` dict picks 0 or 1 for each.

    The score is EASE's, less a little for the price, plus a little for what sells in the user's
    country and in the month. The model, the histories and the prices are those of the two dates.
    The rest is planted: a third of the users move, the month turns, and 200 items come or go.
    """

    def __init__(self, raw, user_count):
        rows, items = read_frames(raw, repeats=True)
        lines = pd.read_csv(next(Path(raw).glob("*.csv*")), dtype={"StockCode": str})
        lines, draw = lines.loc[rows.index], np.random.default_rng(0)
        dated = rows[rows.timestamp < CUT], rows
        self.ids, everyone = pd.Index(items.item_id), pd.Index(rows.user_id.unique())
        self.weights = [ease_weights(matrix_of(own, everyone, self.ids)) for own in dated]
        prices = [lines.loc[own.index].groupby("StockCode").UnitPrice.last() for own in dated]
        self.prices = [p.reindex(self.ids).fillna(prices[1]).to_numpy() for p in prices]
        # An item of a history must have a row, so those that come or go are in none.
        passing = draw.permutation(rows.item_id.value_counts().index[:1000])[:200]
        # A run without an item has no price for it, so its price must not change.
        self.prices[0] = np.where(self.ids.isin(passing), *self.prices[::-1])
        self.offered = [~self.ids.isin(passing[:100]), ~self.ids.isin(passing[100:])]
        dated = [own[~own.item_id.isin(passing)] for own in dated]
        self.users = pd.Index(draw.permutation(dated[0].user_id.unique())[:user_count])
        self.rows = [own[own.user_id.isin(self.users)] for own in dated]
        self.histories = [matrix_of(own, self.users, self.ids) for own in self.rows]
        home = lines.groupby("CustomerID").Country.first()[self.users].to_numpy(object)
        self.countries = [home, np.where(draw.random(len(home)) < 1 / 3, "France", home)]
        self.months, self.sales = [10, 12], {}
        for column in (lines.Country, rows.timestamp.dt.month):
            for value, own in rows.groupby(column):
                counts = own.item_id.value_counts().reindex(self.ids, fill_value=0).to_numpy()
                self.sales[value] = 0.05 * counts / counts.max()
        self.recommenders = [self._recommender(weights) for weights in self.weights]
        self._tops = {}

    def _recommender(self, weights):
        def shop(queries, rows):
            scores = np.stack(
                [
                    weights[self.ids.get_indexer(list(set(q.history)))].sum(0)
                    + self.sales.get(q.profile["country"], 0)
                    + self.sales[q.context["month"]]
                    for q in queries
                ]
            )
            return scores[:, self.ids.get_indexer(rows.item_id)] - 0.02 * np.log1p(rows.price.array)

        return shop

    def run(self, sides):
        items = pd.DataFrame({"item_id": self.ids, "price": self.prices[sides["listing"]]})
        return whyrec.from_frames(
            self.rows[sides["history"]],
            items[self.offered[sides["catalogue"]]],
            users=pd.DataFrame(
                {"user_id": self.users, "country": self.countries[sides["profile"]]}
            ),
            context={"month": self.months[sides["context"]]},
            recommender=self.recommenders[sides["model"]],
        )

    def tops(self, new_parts):
        """For each user, the ids of the top K when those parts are new."""
        if (key := frozenset(new_parts)) not in self._tops:
            model, history, listing, catalogue, profile, context = (int(p in key) for p in PARTS)
            scores = self.histories[history] @ self.weights[model]
            scores += np.stack([self.sales[country] for country in self.countries[profile]])
            scores += self.sales[self.months[context]] - 0.02 * np.log1p(self.prices[listing])
            scores[self.histories[history].nonzero()] = -np.inf
            scores[:, ~self.offered[catalogue]] = -np.inf
            best = self.ids.to_numpy()[np.argpartition(-scores, K)[:, :K]]
            self._tops[key] = dict(
                zip(self.users.astype(int).astype(str), map(set, best), strict=True)
            )
        return self._tops[key]


def _judged(shop, changed, result):
    """Counts of the entries and exits, of those with a smallest set, and of false ones."""
    old, new = shop.tops(()), shop.tops(changed)
    real = {(user, item) for user in old for item in old[user] ^ new[user]}
    right = false = 0
    for user, item, causes in result.changes[["user_id", "item_id", "causes"]].to_numpy():
        sets = (parts for size in (1, 2) for parts in combinations(changed, size))
        was = item in old[user]
        undoing = [s for s in sets if (item in shop.tops({*changed} - {*s})[user]) == was]
        false += (user, item) not in real or causes not in undoing
        right += (user, item) in real and causes in undoing and len(causes) == len(undoing[0])
    return len(real), right, false


def diff(raw):
    """Each part alone and every two, for 200 users. Then the built-in EASE for everyone."""
    shop = Shop(raw, 200)
    old = shop.run(dict.fromkeys(PARTS, 0))
    same = whyrec.diff(old, shop.run(dict.fromkeys(PARTS, 0)))
    print(f"  equal runs: overlap {same.overlap}, {len(same.findings)} findings")
    for size in (1, 2):
        counts = []
        for changed in combinations(PARTS, size):
            new = shop.run({part: int(part in changed) for part in PARTS})
            counts.append(_judged(shop, changed, whyrec.diff(old, new)))
        real, right, false = np.sum(counts, axis=0)
        print(
            f"  {size} at once: {real:,} entries and exits (at least {np.min(counts, axis=0)[0]} a"
            f" diff), {right / real:.2%} on the right parts, {false} false",
            flush=True,
        )
    rows, items = read_frames(raw, repeats=True)
    earlier = rows[rows.timestamp < CUT]
    old = whyrec.from_frames(earlier, items[items.item_id.isin(earlier.item_id)], recommender=EASE)
    result, seconds = cpu_timed(whyrec.diff, old, whyrec.from_frames(rows, items, recommender=EASE))
    print(f"  built-in EASE, {seconds:.1f} CPU seconds:\n{result}")


class Downdates:
    """EASE's scores without some users, by Woodbury's identity on the whole inverse."""

    def __init__(self, matrix):
        self.matrix, self.gram = matrix, (matrix.T @ matrix).toarray()
        self.inverse = np.linalg.inv(self.gram + RIDGE * np.eye(len(self.gram)))
        self.products = matrix @ self.inverse

    def first_prefix(self, user, item, order):
        """How many of the users must go, in that order, before the item leaves the top K."""
        history, products = self.matrix[user].toarray()[0], self.products[order]
        inner = np.eye(len(order)) - self.matrix[order] @ products.T
        steps = lapack.dtrtri(np.linalg.cholesky(inner), lower=1)[0] @ products
        asked = self.products[user] + np.cumsum((steps @ history)[:, None] * steps, axis=0)
        scores = -asked / (self.inverse.diagonal() + np.cumsum(steps**2, axis=0))
        scores[:, history > 0] = -np.inf
        has_left = (scores > scores[:, [item]]).sum(1) >= K
        return has_left.argmax() + 1 if has_left.any() else np.nan

    def by_effect(self, user, item):
        """The other users, by how far each alone lowers the item's score."""
        own, history = self.products[:, item], self.matrix[user].toarray()[0]
        room = 1 - np.asarray(self.matrix.multiply(self.products).sum(1))[:, 0]
        asked = self.products[user, item] + (self.products @ history) * own / room
        order = np.argsort(-asked / (self.inverse[item, item] + own**2 / room))
        return order[order != user]


def taught_by(raw, count=100):
    """Seeded users' first recommendations, against two plain orders and a refit of its own."""
    rows, items = read_frames(raw, repeats=True)
    run = whyrec.from_frames(rows, items, recommender=EASE)
    user_ids, item_ids = pd.Index(rows.user_id.unique()), pd.Index(items.item_id)
    matrix, draw = matrix_of(rows, user_ids, item_ids), np.random.default_rng(0)
    plain, table = Downdates(matrix), []
    refit, refit_seconds = ChoiceTraining.refit, []

    def timed_refit(*arguments):
        recommender, seconds = cpu_timed(refit, *arguments)
        refit_seconds.append(seconds)
        return recommender

    for user in draw.permutation(len(user_ids))[:count]:
        item_id = run.recommend(user_ids[user]).item_id[0]
        with patch.object(ChoiceTraining, "refit", timed_refit):
            result, seconds = cpu_timed(run.taught_by, user_ids[user], item_id)
        item, history = item_ids.get_loc(item_id), matrix[user].toarray()[0]
        gone = matrix[user_ids.get_indexer(list(map(float, result.causes)))]
        scores = ease_scores(plain.gram - (gone.T @ gone).toarray(), history)
        has_both = (matrix[:, item].toarray()[:, 0] > 0) & (matrix @ history > 0)
        orders = plain.by_effect(user, item)[:300], draw.permutation(np.flatnonzero(has_both))
        table.append(
            [
                result.verified,
                result.verified and 1 + (scores > scores[item]).sum() == result.rank_after > K,
                result.size,
                *(plain.first_prefix(user, item, order) for order in orders),
                seconds - refit_seconds[-1],
                bool(result.ring),
                result.broadly_held,
            ]
        )
    names = ["verified", "confirmed", "size", "by_effect", "random", "seconds", "ring", "broad"]
    table = pd.DataFrame(table, columns=names)
    print(
        f"  {count} pairs: verified {table.verified.sum()}, and {table.confirmed.sum()} at the same"
        f" rank in a separate refit; broadly held {table.broad.sum()}; rings {table.ring.sum()}\n"
        f"  larger than in the order of single effects: {(table['size'] > table.by_effect).sum()};"
        f" over half of random co-buyers: {(2 * table['size'] > table.random).sum()}\n"
        f"  the search's CPU seconds leave out a refit of {np.median(refit_seconds):.1f}\n"
        f"{table[['size', 'by_effect', 'random', 'seconds']].describe([0.1, 0.5, 0.9]).round(2)}"
    )


def item_knn(item_ids):
    """A `fit` for summed cosine similarities."""

    def fit(rows):
        matrix = matrix_of(rows, pd.Index(rows.user_id.unique()), item_ids)
        scaled = matrix.multiply(1 / np.sqrt(np.maximum(matrix.getnnz(0), 1))).tocsc()

        def knn(queries, items):
            asked = [item_ids.get_indexer(list(set(query.history))) for query in queries]
            users = np.hstack([scaled[:, own].sum(1) for own in asked])
            return np.asarray(scaled[:, item_ids.get_indexer(items.item_id)].T @ users).T

        knn.reads_listing = False
        return knn

    return fit


def ring(raw, rings=6, victims=2):
    """On one day, 60 accounts buy a rare item, some customer's short basket, and 3 others each."""
    rows, items = read_frames(raw, repeats=True)
    buyers, draw = rows.groupby("item_id").user_id.nunique(), np.random.default_rng(0)
    fit, planted = item_knn(pd.Index(items.item_id)), {}
    baskets = rows.groupby("user_id").item_id.unique()
    for n in range(rings):
        pushed = draw.choice(buyers.index[buyers.between(5, 30)])
        anchors = draw.choice(baskets[baskets.map(len).between(3, 6)].to_numpy())
        planted[pushed] = accounts = 90_000 + 100 * n + np.arange(60)
        day = pd.Timestamp("2011-11-14") + pd.Timedelta(days=n)
        lines = [
            (account, item_id, day)
            for account in accounts
            for item_id in (pushed, *anchors, *draw.choice(buyers.index, 3))
        ]
        rows = pd.concat([rows, pd.DataFrame(lines, columns=rows.columns)], ignore_index=True)
    for name, recommender, own_fit in (("EASE", EASE, None), ("item-kNN", fit(rows), fit)):
        run, results = whyrec.from_frames(rows, items, recommender=recommender), []
        for pushed, accounts in planted.items():
            ranks = run.exposure(pushed).ranks
            shown = [user for user in ranks.index[ranks <= K] if int(user) < 90_000]
            for user in draw.permutation(shown)[:victims]:
                result = run.taught_by(user, pushed, own_fit)
                inside = np.isin(list(map(int, result.causes)), accounts).sum()
                results.append(
                    (result.verified, result.size, inside, bool(result.ring), result.calls)
                )
        verified, named, inside, claims, refits = np.array(results).T
        print(
            f"  {name}: {verified.sum()} of {len(results)} verified; {inside.sum()} of"
            f" {named.sum()} users named are in the ring, and at least"
            f" {(inside / named.clip(1)).min():.0%} of each answer;"
            f" {claims.sum()} claim a ring; {refits.mean():.0f} refits a pair",
            flush=True,
        )
    rows = rows[rows.user_id < 90_000]
    run = whyrec.from_frames(rows, items, recommender=fit(rows))
    users = draw.permutation(run.users)[:6]
    results = [run.taught_by(user, run.recommend(user).item_id[0], fit) for user in users]
    print(
        f"  item-kNN with no ring: {sum(one.verified for one in results)} of {len(results)}"
        f" verified, and {sum(bool(one.ring) for one in results)} claim one"
    )
