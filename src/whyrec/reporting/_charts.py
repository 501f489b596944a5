"""Plotly figures as plain JSON. Methods differ by marker and label as well as by colour."""

from html import escape
from typing import Any

import pandas as pd

from whyrec.evaluation import by_part, of_half
from whyrec.reporting._causes import leading_causes
from whyrec.wording import listed

Figure = dict[str, Any]

_BLUE, _GREY = "#1f5fa8", "#6b7280"
# Each colour shows on the report's white and on kedro-viz's dark theme.
_LOOKS = {
    "traits": ("#d1345b", "star"),
    "minimal": (_BLUE, "circle"),
    "minimal_removals": (_BLUE, "circle-open"),
    "greedy": ("#0e7490", "triangle-down"),
    "counter_text": ("#c2570c", "square"),
    "genetic": ("#0b7a5b", "diamond"),
    "gumbel": ("#a23f8f", "triangle-up"),
    "counter": ("#8a6d00", "cross"),
    "random": (_GREY, "x"),
    "history": (_BLUE, "circle"),
    "leave_one_out": ("#c2570c", "square"),
    "random_history": (_GREY, "x"),
    "profile": ("#0b7a5b", "diamond"),
    "context": ("#a23f8f", "triangle-up"),
    "stages": ("#8a6d00", "cross"),
}


def _figure(
    title: str, traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any]
) -> Figure:
    def axis(options: dict[str, Any]) -> dict[str, Any]:
        shared = {
            "automargin": True,
            "gridcolor": "#e5e7eb",
            "zeroline": False,
            "fixedrange": True,
            "ticklabelstandoff": 5,
        }
        return shared | options | {"title": {"text": options.get("title", "")}}

    layout = {
        "title": {"text": title, "x": 0.02, "font": {"size": 15}},
        "xaxis": axis(x),
        "yaxis": axis(y),
        "margin": {"l": 50, "r": 20, "t": 48, "b": 45},
        "showlegend": len(traces) > 1,
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
        "font": {"family": "system-ui, sans-serif"},
    }
    return {"data": traces, "layout": layout}


def _trace(name: str, x: list[Any], y: list[Any], mode: str, look: str = "") -> dict[str, Any]:
    colour, symbol = _LOOKS.get(look or name, ("#7c2d12", "hexagon"))
    marker = {"color": colour, "symbol": symbol, "size": 13 if mode == "markers" else 8}
    return {"type": "scatter", "name": name, "x": x, "y": y, "mode": mode, "marker": marker}


def bars(title: str, values: dict[str, Any], unit: str) -> Figure:
    # Plotly reads some markup in labels.
    labels = [escape(label, quote=False) for label in values]
    trace = {"type": "bar", "orientation": "h", "y": labels, "x": list(values.values())}
    rows = {"autorange": "reversed", "type": "category", "dtick": 1}
    return _figure(title, [trace | {"marker": {"color": _BLUE}}], {"title": unit}, rows)


_RATE = {"title": "Verified", "tickformat": ".0%", "range": [0, 1.06]}


def _main_half(metrics: dict[str, Any]) -> dict[str, Any]:
    """Edits to a listing and to a history don't compare, so a chart shows one kind."""
    return of_half(metrics, "listing") or next(iter(by_part(metrics).values()), {})


def verified_by_part(metrics: dict[str, Any]) -> Figure:
    """It is empty unless the run has more than histories and listings, which the others show."""
    parts = by_part(metrics)
    rates = {
        part: round(100 * max(figures["verified_rate"] for figures in methods.values()), 1)
        for part, methods in parts.items()
        if parts.keys() - {"history", "listing"}
    }
    return bars("Where the reasons lie", rates, "Percent of pairs verified, by the best method")


def history_removed(metrics: dict[str, Any]) -> Figure:
    curves = {n: f["still_in_top_k_by_percent"] for n, f in of_half(metrics, "history").items()}
    traces = [
        _trace(
            name, [int(percent) / 100 for percent in curve], list(curve.values()), "lines+markers"
        )
        for name, curve in curves.items()
    ]
    removed = {"title": "Share of the history removed", "tickformat": ".0%"}
    stays = _RATE | {"title": f"Still in the top {metrics['top_k']}"}
    return _figure("Removing the history in each method's order", traces, removed, stays)


def size_against_verified(metrics: dict[str, Any]) -> Figure:
    traces = [
        _trace(name, [figures["size"]], [figures["verified_rate"]], "markers")
        for name, figures in _main_half(metrics).items()
    ]
    edits = {"title": "Mean number of edits", "rangemode": "tozero"}
    return _figure("Size against verified rate", traces, edits, _RATE)


def verified_by_edits(metrics: dict[str, Any]) -> Figure:
    rates = {name: figures["verified_within"] for name, figures in _main_half(metrics).items()}
    traces = [
        _trace(n, list(map(int, r)), list(r.values()), "lines+markers") for n, r in rates.items()
    ]
    edits = {"title": "At most this many edits", "tickvals": [1, 2, 3, 5]}
    return _figure("Verified rate by number of edits", traces, edits, _RATE)


def commonest_causes(causes: pd.DataFrame) -> Figure:
    overall = causes[causes.item_id.isna()]
    top = leading_causes(overall, 12)
    counts = dict(zip(top.feature, map(int, top.pairs), strict=True))
    methods = listed(list(top.method.unique()) or ["no method"])
    return bars(f"Commonest causes, by {methods}", counts, "Verified explanations")


def audit_figures(audit: dict[str, Any]) -> Figure:
    """`audit` is an `Audit.summary()`."""
    shares = {name: audit["figures"][name] for name in audit["meanings"]}
    measured = {name: share for name, share in shares.items() if share is not None}
    figure = bars(f"The top-{audit['top_k']} lists together", measured, "Share")
    figure["layout"]["xaxis"] |= {"tickformat": ".0%", "range": [0, 1]}
    return figure


def audit_causes(audit: dict[str, Any]) -> Figure:
    return bars("Items shown to nobody or to most", audit["items_by_cause"], "Items, by cause")


def training_curve(about: dict[str, Any]) -> Figure:
    curve = about.get("curve", [])
    epochs = [point["epoch"] for point in curve]
    lines = {
        "objective": ("objective", "minimal"),
        "ndcg": ("validation NDCG", "genetic"),
        "loss": ("training loss", "random"),
    }
    traces = [
        _trace(label, epochs, [point[key] for point in curve], "lines+markers", look)
        for key, (label, look) in lines.items()
    ]
    title = (
        f"Training, best at epoch {about['best_epoch']}" if curve else "This model has no epochs"
    )
    return _figure(title, traces, {"title": "Epoch"}, {"rangemode": "tozero"})


def tuning_history(result: dict[str, Any]) -> Figure:
    values = pd.Series([trial["objective"] for trial in result.get("trials", [])], dtype=float)
    complete = values.dropna()
    trials = [int(number) + 1 for number in complete.index]
    traces = [
        _trace("trial", trials, complete.tolist(), "markers", "minimal"),
        _trace("best so far", trials, complete.cummax().tolist(), "lines", "random"),
    ]
    title = result.get("skipped") or f"{len(values)} trials, {values.isna().sum()} pruned"
    return _figure(title, traces, {"title": "Trial"}, {"title": "Validation objective"})


def tuning_importances(result: dict[str, Any]) -> Figure:
    title = result.get("skipped") or "Which parameters mattered"
    return bars(title, result.get("importances", {}), "Importance")
