"""`Stages` on a retail stack, whose own trace is the truth. It needs LightGBM."""

import time
from collections import Counter

import numpy as np

import whyrec
from tests.benchmarks.systems.rankers import Retail, Stack
from whyrec.core import shuffled

_CONTEXT = {"month": 12}


def query_of(retail, user, edits=()):
    """The request after some edits, built from the raw rows. An added item is bought once, last."""
    own = retail.events[user]
    last, values = own.timestamp.max(), {edit.field: edit.after for edit in edits}
    own = own[~own.item_id.isin([edit.before for edit in edits if edit.kind == "history"])]
    added = [edit.after for edit in edits if edit.kind == "history" and edit.after]
    events = {
        "quantity": [*own.quantity, *[1] * len(added)],
        "timestamp": np.array([*own.timestamp, *[last] * len(added)], "M8[s]"),
    }
    profile = {"country": values.get("country", retail.country[user])}
    context = {"month": int(values.get("month", _CONTEXT["month"]))}
    return whyrec.Query(user, [*own.item_id, *added], events, profile, context)


def run_of(retail, items, recommender, **more):
    given = {"users": retail.users, "context": _CONTEXT, "recommender": recommender}
    return whyrec.from_frames(retail.rows, items, **given, top_k=Stack.K, **more)


class Timed:
    def __init__(self):
        self.seconds = self.calls = 0

    def __call__(self, stage):
        def timed(query, items):
            started = time.process_time()
            rows = stage(query, items)
            self.seconds, self.calls = self.seconds + time.process_time() - started, self.calls + 1
            return rows

        return timed


def _rank(ids, item_id):
    return ids.index(item_id) + 1 if item_id in ids else None


def _is_false(system, user, why):
    for kind, result in why.reasons.items():
        if kind != "traits" and result and result.edits:
            how = {e.field: e.after for e in result.edits if e.kind == "stage"}
            skipped, through = ([n for n in how if how[n] == h] for h in ("skipped", "let through"))
            query = query_of(system.retail, user, result.edits)
            rank = _rank(system.trace(query, skipped, through, why.item_id)["mmr"], why.item_id)
            has_moved = ((rank or 99) > Stack.K) == why.recommended
            if rank != result.rank_after or (result.verified and not has_moved):
                return True
    return False


def stack(raw, count=200):
    system, timed, draw = Stack(Retail(raw)), Timed(), np.random.default_rng(0)
    stages = whyrec.Stages(**{name: timed(stage) for name, stage in system.stages.items()})
    run, retail = run_of(system.retail, system.items, stages), system.retail
    traces = {user: system.trace(query_of(retail, user)) for user in retail.events}
    same = sum(list(run.recommend(user).item_id) == trace["mmr"] for user, trace in traces.items())
    print(f"  the lists are the stack's for {same} of {len(traces)} users", flush=True)
    counts, spent = Counter(), Counter()
    for n, user in enumerate(draw.permutation(list(traces))[: 2 * count].tolist()):
        trace, query = traces[user], query_of(retail, user)
        ids = [retail.index.tolist(), *trace.values()]
        lost = [
            (name, sorted({*a} - {*b})) for name, a, b in zip(trace, ids, ids[1:], strict=False)
        ]
        lost = [one for one in lost if one[1]]
        stage, pool = lost[n // 2 % len(lost)] if n % 2 else (None, trace["mmr"])
        item_id = str(draw.choice(pool))
        before, started = timed.seconds, time.process_time()
        why = run.why(user, item_id)
        spent.update(all=time.process_time() - started, stack=timed.seconds - before)
        counts.update(answers=1, false=_is_false(system, user, why))
        if stage:
            counts.update(missing=1, named=why.main == "stages" and why.stages.causes[0] == stage)
        else:
            later = list(trace)[2:]
            needed = [s for s in later if item_id not in system.trace(query, [s])["mmr"][: Stack.K]]
            named = why.main == "stages" and why.stages.size == 1 and why.stages.causes[0]
            counts.update(shown=1, named=named in needed if needed else not named)
            if "boost" in needed:
                counts.update(boosted=1, credited="they" in str(why))
        if n < 24:
            print(why, end="\n\n", flush=True)
    share = spent["all"] / spent["stack"] - 1
    print(f"  {dict(counts)}; whyrec's own time is {share:.2f} of the stack's")
    sample = run.exposure(item_id, max_users=500)
    asked = shuffled(run.users, "audience", 0)[:500]
    first = Counter(
        next((name for name, ids in traces[int(user)].items() if item_id not in ids), None)
        for user in asked
    )
    print(f"  exposure {sample.lost_at}, the trace {dict(first)}")


def final_list(raw, count=100):
    """The same system with only its top 10 visible, and beside it the ranker with its scores."""
    system, timed = Stack(Retail(raw)), Timed()
    retail, serve = system.retail, timed(lambda query, items: system.trace(query)["mmr"])
    run = run_of(retail, retail.items[["item_id"]], whyrec.Stages(shop=serve))
    scored = run_of(retail, retail.items[["item_id"]], retail)
    draw, calls, sizes, counts = np.random.default_rng(1), [], [], Counter()
    for user in draw.permutation(list(retail.events))[:count].tolist():
        item_id = str(draw.choice(run.recommend(user).item_id))
        if item_id in set(run.recommend(user, history=[]).item_id):
            continue
        before = timed.calls
        result = run.explain(user, item_id, "history")
        calls.append(timed.calls - before)
        served = system.trace(query_of(retail, user, result.edits))["mmr"]
        counts.update(
            personal=1, verified=result.verified, false=result.verified and item_id in served
        )
        if result.verified and len(sizes) < 30:
            other = scored.explain(
                user, item_id, "history", system.trace(query_of(retail, user))["cap"]
            )
            sizes += [(result.size, other.size)] if other.verified and other.recommended else []
    ours, theirs = np.mean(sizes, axis=0)
    print(
        f"  {dict(counts)}; median {np.median(calls):.0f} calls; size {ours:.2f}, and {theirs:.2f}"
        f" with the ranker's scores, on {len(sizes)} pairs"
    )
