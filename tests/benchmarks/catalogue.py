"""`because` and `audit` on Online Retail, and on a million generated users."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

import whyrec
from tests.benchmarks.systems import collaborative_models as models
from tests.questions import faults

K, SAMPLE = 10, 1000


def _timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def _plain_loop(weights, half_life, histories):
    """Each recommendation's cause, and its rank without it."""
    rows, ten = [], np.arange(K)
    for user, history in histories.items():
        own, order = weights[history], np.arange(len(history))
        shares = (0.5 ** (order[::-1] / (half_life or np.inf))).astype(np.float32)
        scores = shares @ own
        served = scores.copy()
        served[history] = -np.inf
        top = np.argpartition(-served, K)[:K]
        top = top[np.argsort(-served[top])]
        if half_life:
            kept = np.where(order < order[:, None], shares * 2 ** (1 / half_life), shares)
            np.fill_diagonal(kept, 0)
            causes = (kept @ own[:, top]).argmin(0)
            after = kept[causes] @ own
        else:
            causes = own[:, top].argmax(0)
            after = scores - own[causes]
        returned = after[ten, history[causes]]
        after[:, history] = -np.inf
        after[ten, history[causes]] = returned
        ranks = 1 + (after > after[ten, top][:, None]).sum(1)
        rows += zip([user] * K, top.tolist(), history[causes].tolist(), ranks.tolist(), strict=True)
    return pd.DataFrame(rows, columns=["user", "item", "cause", "rank_without"])


def because(raw):
    """Every customer's top 10, beside a plain loop, `explain_many` and implicit's `explain`."""
    rows, items = models.read_frames(raw)
    index = pd.Index(items.item_id)
    histories = {user: index.get_indexer(own) for user, own in rows.groupby("user_id").item_id}
    for half_life in (0, 4):
        ease = {"model": "ease", "ease": {"ridge": 300, "half_life": half_life}}
        run = whyrec.from_frames(rows, items, recommender=ease, top_k=K)
        weights = run.recommender.weights
        theirs, loop = _timed(lambda: _plain_loop(weights, half_life, histories))  # noqa: B023
        ours, seconds = _timed(run.because)
        same = np.mean(ours.cause_id.to_numpy() == index[theirs.cause])
        print(
            f"  EASE, half-life {half_life}: {len(ours):,} rows in {seconds:.1f} s, a plain loop"
            f" {loop:.1f} s, ratio {seconds / loop:.1f}; the same cause in {same:.2%}"
        )
        some = ours[ours.user_id.isin(run.users[::40])]
        pairs = list(zip(some.user_id, some.item_id, strict=True))
        _, searching = _timed(lambda: run.explain_many(pairs, "history"))  # noqa: B023
        whole = searching * len(ours) / len(some)
        print(
            f"    explain_many: {whole:.0f} s, from {len(some):,} rows; ratio {whole / seconds:.0f}"
        )
    als = models.ImplicitAls(rows, items)
    run, users = whyrec.from_frames(rows, items, recommender=als), list(histories)[::40]
    ours, seconds = _timed(lambda: run.because(users))

    def explain():
        for user, own in ours.groupby("user_id").item_id:
            row, kept = als.matrix([histories[float(user)]]), None
            for item in index.get_indexer(own):
                *_, kept = als.model.explain(0, row, item, user_weights=kept, N=1)

    _, theirs = _timed(explain)
    print(
        f"  ALS, {len(ours):,} rows: {seconds:.1f} s; implicit's explain, untested, {theirs:.1f} s"
    )


def because_replay(raw):
    """Each of 1,000 rows, against the model's own function."""
    rows, items = models.read_frames(raw)
    ease, als = models.PlainEase(rows, items), models.ImplicitAls(rows, items)
    built_in = whyrec.from_frames(rows, items, recommender={"model": "ease"})
    stack = faults.stack(ease, stock=lambda query, rows: rows[rows.title.str.len() % 7 > 0])
    histories = rows.groupby("user_id").item_id.agg(list)

    def ranks(recommender, history):
        """The best and the worst rank of each item, which differ where items tie."""
        query = whyrec.Query(None, history)
        if recommender is stack:
            kept = items
            for stage in stack.stages.values():
                kept = stage(query, kept)
            return [pd.Series(range(1, len(kept) + 1), kept.item_id)] * 2
        scores = pd.Series(recommender([query], items)[0], items.item_id).drop(history)
        return [scores.rank(method=end, ascending=False) for end in ("min", "max")]

    for name, recommender in {"EASE": built_in.recommender, "ALS": als, "stack": stack}.items():
        if name == "EASE":
            table = built_in.because()
        else:
            run = whyrec.from_frames(rows, items, recommender=recommender)
            table = run.because(run.users[::40])
        sample, true = table.dropna(subset="cause_id").sample(SAMPLE, random_state=0), 0
        for row in sample.itertuples():
            history = histories[float(row.user_id)]
            before = ranks(recommender, history)
            after = ranks(recommender, [one for one in history if one != row.cause_id])
            best, worst = (ends.get(row.item_id, np.inf) for ends in after)
            rank = np.inf if pd.isna(row.rank_without) else row.rank_without
            true += (
                before[0][row.item_id] <= row.rank <= before[1][row.item_id]
                and best <= rank <= worst
                and row.decisive == (rank > K)
            )
        print(f"  {name}: {true:,} of {SAMPLE:,} rows are true", flush=True)


def audit(raw):
    """The audit's time and coverage, and the first finding for each planted fault."""
    rows, items = models.read_frames(raw)
    lines = pd.read_csv(next(Path(raw).glob("*.csv*")), usecols=["CustomerID", "Country"])
    people = lines.dropna().drop_duplicates("CustomerID").set_axis(["user_id", "country"], axis=1)
    people = people[people.user_id.isin(rows.user_id)]
    run = whyrec.from_frames(rows, items, users=people, recommender={"model": "ease"}, top_k=K)
    result, seconds = _timed(lambda: run.audit(by=["country"]))
    shown = set()
    for history in rows.groupby("user_id").item_id.agg(list):
        scores = run.recommender([whyrec.Query(None, history)], items)[0]
        scores[items.item_id.isin(history)] = -np.inf
        shown.update(np.argpartition(-scores, K)[:K])
    print(
        f"  {seconds:.0f} s; coverage {result.figures['coverage']}, loop {len(shown) / len(items)}"
    )
    print(f"  built-in EASE: {sum(one.is_warning for one in result.findings)} warnings")
    sound = models.PlainEase(rows, items)
    planted = {"sound": (rows, sound, None)} | faults.planted(sound, rows, items, people, "LUNCH")
    for name, (events, recommender, cause) in planted.items():
        run = whyrec.from_frames(events, items, users=people, recommender=recommender, top_k=K)
        result, seconds = _timed(run.audit)
        warnings = [one.cause for one in result.findings if one.is_warning]
        print(f"  {name}: planted {cause}, warnings {warnings}, {seconds:.0f} s")
        print(f"    {result.findings[0].text}", flush=True)


def million_users():
    """Generated users with two items each, of 200. The rows go to a file as they are made."""
    draw, count = np.random.default_rng(0), 1_000_000
    users = np.repeat(np.arange(count), 2)
    rows = pd.DataFrame(
        {"user_id": users, "item_id": (users + draw.integers(20, size=len(users))) % 200}
    )
    weights = draw.normal(size=(200, 200)).astype(np.float32)

    def recommender(queries, items):
        return np.stack([weights[list(query.history)].sum(0) for query in queries])[
            :, items.item_id
        ]

    run = whyrec.from_frames(rows, recommender=recommender)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "because.parquet")
        for some in (run.users[: count // 100], None):
            _, seconds = _timed(lambda: run.write_because(path, some))  # noqa: B023
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            print(
                f"  {pq.read_metadata(path).num_rows:,} rows, {seconds:.0f} s; peak {peak:.2f} GiB"
            )
        some = run.users[:20_000]
        print(
            "  two workers give the same table:",
            run.because(some, workers=2).equals(run.because(some)),
        )
