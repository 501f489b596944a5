"""The explorer's pages, each one file: report.html, the live page, and the API's description."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from whyrec.evaluation import by_part, skipped_worth_saying
from whyrec.reporting._charts import (
    Figure,
    audit_causes,
    audit_figures,
    history_removed,
    verified_by_part,
)
from whyrec.reporting._sample import as_script_json
from whyrec.reporting._tables import format_figure
from whyrec.reporting._verdict import CONTROLS, method_to_trust, model_name, verdict_on
from whyrec.runtime import concealed
from whyrec.wording import LIST_NAMES

TEMPLATES = Environment(
    loader=PackageLoader("whyrec.reporting"), autoescape=True, undefined=StrictUndefined
)
TEMPLATES.globals |= {
    "format_figure": format_figure,
    "method_to_trust": method_to_trust,
    "model_name": model_name,
    "CONTROLS": CONTROLS,
}


def explorer_page(
    metrics: dict[str, Any],
    sample: dict[str, Any],
    charts: list[Figure],
    values: dict[str, Any],
    audit: dict[str, Any] | None = None,
) -> str:
    """`values` are the run's `seed`, `encoder` and `constraints`. `audit` is a summary."""
    from plotly.offline import get_plotlyjs

    charts = [*filter(_has_points, [verified_by_part(metrics), history_removed(metrics), *charts])]
    audit_charts = (
        [c for c in (audit_figures(audit), audit_causes(audit)) if _has_points(c)] if audit else []
    )
    made_with = concealed({"recommender": metrics["recommender"], **metrics["explainers"]})
    return TEMPLATES.get_template("report.html").render(
        **_scoreboard(metrics),
        about=metrics | {name: sample[name] for name in ("stand_in", "as_of")},
        sample=sample,
        values=values,
        audit=audit,
        made_with={name: part for name, part in made_with.items() if part.get("settings")},
        skipped=skipped_worth_saying(metrics["skipped"]).values(),
        data=as_script_json(
            sample
            | {
                "controls": CONTROLS,
                "charts": charts,
                "audit_charts": audit_charts,
                "top_k": metrics["top_k"],
            }
        ),
        plotly=get_plotlyjs(),
    )


def live_page(about: dict[str, Any], metrics: dict[str, Any] | None) -> str:
    """`about` describes what is served. With stored `metrics`, the page ends in the scoreboard."""
    board = _scoreboard(metrics) if metrics else {"metrics": None}
    page = TEMPLATES.get_template("live.html")
    return page.render(**board, about=about, data=as_script_json(about))


def api_page(openapi: dict[str, Any]) -> str:
    return TEMPLATES.get_template("api.html").render(openapi=openapi)


def _scoreboard(metrics: dict[str, Any]) -> dict[str, Any]:
    quality = metrics["recommender"]
    controls = {
        name: value
        for name, value in quality.get("controls", {}).items()
        if value is not None and name != quality["name"]
    }
    return {
        "metrics": metrics,
        "quality": quality,
        "ranked": {"model": quality["ndcg"]} | dict(sorted(controls.items(), key=lambda c: -c[1])),
        "verdict": verdict_on(quality) if "users" in quality else None,
        "parts": by_part(metrics),
        "among": LIST_NAMES[metrics["candidates"]],
    }


def _has_points(chart: Figure) -> bool:
    return any(trace["x"] for trace in chart["data"])
