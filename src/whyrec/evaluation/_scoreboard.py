"""From a row a pair to each method's figures, with intervals and paired differences."""

import re
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from whyrec.evaluation._history_removal import PERCENTS
from whyrec.metrics import bootstrap_interval, fns

AVERAGED = (
    *("pn", "ps", "target_pn", "random_pn", "random_ps", "precision", "recall", "f1"),
    *("soft_precision", "soft_recall", "soft_f1"),
    *("still_in_top_k", "splits_name_rate", "leaves_occurrence_rate"),
)
STILL_IN = {percent: f"still_in_top_k_{percent}" for percent in PERCENTS}
_PAIR = ["user_id", "item_id"]
_FOR_WHAT_IS_GIVEN = ("profile", "context", "stages", "custom")
_NOT_GIVEN = re.compile(r"has none\.$|names no explainer|is not in explanation|has not run")


def _number(value: Any) -> float | None:
    return None if pd.isna(value) else float(value)


def _fns(pn: float | None, ps: float | None) -> float | None:
    return None if pn is None or ps is None else fns(pn, ps)


def _series(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The values whose means are the figures. NaN leaves a pair out."""
    has_vectors = rows.pn.notna().any()
    # The rate is given only if every pair was tested. A part of them would bias it.
    on_stored = rows.get("found_on_stored", pd.Series(np.nan, rows.index))
    return {
        "found_rate": rows.found,
        "stored_found_rate": on_stored if on_stored.notna().all() else on_stored * np.nan,
        "verified_rate": rows.verified,
        "size": rows["size"].where(rows.found),
        "verified_size": rows["size"].where(rows.verified),
        **{name: rows[name] for name in AVERAGED},
        **{
            f"{n}_all_pairs": rows[n].fillna(0).where(rows.recommended & has_vectors)
            for n in ("pn", "ps")
        },
    }


def method_figures(rows: pd.DataFrame, resamples: int, seed: int) -> dict[str, Any]:
    series = {name: values.astype(float) for name, values in _series(rows).items()}
    means = {name: _number(values.mean()) for name, values in series.items()}
    planted = rows[rows.planted.notna()]
    edits = planted["size"].sum()
    return {
        "half": rows.half.iloc[0],
        "users": rows.user_id.nunique(),
        "pairs": len(rows),
        **means,
        "median_size": _number(rows["size"][rows.found].median()),
        "fns": _fns(means["pn"], means["ps"]),
        "random_fns": _fns(means["random_pn"], means["random_ps"]),
        "reviewed_pairs": int(rows.f1.count()),
        "planted_precision": float(planted.planted.sum() / edits) if edits else None,
        "planted_chance": float(planted.planted_chance.sum() / edits) if edits else None,
        "calls": _number(rows.calls.mean()),
        "seconds": _number(rows.seconds.mean()),
        "verified_within": {
            str(size): _number((rows.verified & (rows["size"] <= size)).mean())
            for size in (1, 2, 3, 5)
        },
        "still_in_top_k_by_percent": {
            str(percent): _number(rows[column].mean()) for percent, column in STILL_IN.items()
        },
        "by_rank": {
            str(rank): {
                "verified_rate": _number(group.verified.mean()),
                "size": _number(group["size"][group.found].mean()),
            }
            for rank, group in rows[rows.recommended].groupby("rank_before")
        },
        "intervals": {
            name: bootstrap_interval(values, list(rows.user_id), resamples=resamples, seed=seed)
            for name, values in series.items()
            if means[name] is not None
        },
    }


def common_sizes(scores: pd.DataFrame) -> dict[str, Any]:
    """Mean sizes on the pairs that every method verifies."""
    sizes = scores.assign(size=scores["size"].where(scores.verified))
    shared = sizes.pivot(index=_PAIR, columns="method", values="size").dropna()
    return {"pairs": len(shared), "size": {name: _number(shared[name].mean()) for name in shared}}


def paired_differences(scores: pd.DataFrame, resamples: int, seed: int) -> dict[str, Any]:
    """For each two methods, the first less the second, on the pairs where both have a value."""
    by_method = {name: rows.set_index(_PAIR) for name, rows in scores.groupby("method", sort=False)}
    result = {}
    for first, second in combinations(by_method, 2):
        ours, theirs = _series(by_method[first]), _series(by_method[second])
        result[f"{first} - {second}"] = {
            name: _difference(ours[name], theirs[name], resamples, seed)
            for name in ("verified_rate", "verified_size", "pn", "ps", "still_in_top_k")
        }
    return result


def _difference(first: pd.Series, second: pd.Series, resamples: int, seed: int) -> dict[str, Any]:
    both = pd.concat([first, second], axis=1, keys=["first", "second"]).astype(float).dropna()
    gaps, users = np.asarray(both["first"] - both["second"]), list(both.index.get_level_values(0))
    return {
        "pairs": len(both),
        "means": [_number(mean) for mean in both.mean()],
        "difference": float(gaps.mean()) if len(gaps) else None,
        "interval": bootstrap_interval(gaps, users, resamples=resamples, seed=seed),
    }


def scoreboard(
    scores: pd.DataFrame, notes: dict[str, dict[str, Any]], resamples: int, seed: int
) -> dict[str, Any]:
    """`notes` are each method's table's: its settings and stability, or why it is empty."""
    # The aspect baseline explains another recommender, and so other pairs.
    compared = scores[scores.method != "counter"]
    parts = {
        part: compared[compared.half == part]
        for part in dict.fromkeys(["listing", "history", *scores.half])
    }
    return {
        "explainers": {
            method: method_figures(rows, resamples, seed) | notes[str(method)]
            for method, rows in scores.groupby("method", sort=False)
        },
        "skipped": {method: note["skipped"] for method, note in notes.items() if "skipped" in note},
        "reviews": scores.attrs["reviews"],
        "common_pairs": common_sizes(parts["listing"]),
        "common_history_pairs": common_sizes(parts["history"]),
        "differences": {
            methods: figures
            for rows in parts.values()
            for methods, figures in paired_differences(rows, resamples, seed).items()
        },
    }


def of_half(metrics: Mapping[str, Any], half: str) -> dict[str, dict[str, Any]]:
    """The figures of the methods that edit one part, such as the "history" or the "profile"."""
    every = metrics["explainers"].items()
    return {name: figures for name, figures in every if figures["half"] == half}


def by_part(metrics: Mapping[str, Any]) -> dict[str, dict[str, dict[str, Any]]]:
    """`of_half` for each part that some method edits. The history and the listing come first."""
    edited = (figures["half"] for figures in metrics["explainers"].values())
    parts = {part: of_half(metrics, part) for part in ("history", "listing", *edited)}
    return {part: methods for part, methods in parts.items() if methods}


def skipped_worth_saying(skipped: Mapping[str, str]) -> dict[str, str]:
    """Without the methods for what the run was never given, such as profiles or own explainers."""
    return {
        method: reason
        for method, reason in skipped.items()
        if not (method in _FOR_WHAT_IS_GIVEN and _NOT_GIVEN.search(reason))
    }
