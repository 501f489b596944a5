"""report.html: one file that opens offline."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from whyrec.core import LIST_NAMES
from whyrec.evaluation import of_half
from whyrec.reporting._charts import Figure, history_removed
from whyrec.reporting._sample import as_script_json
from whyrec.reporting._tables import format_figure
from whyrec.reporting._verdict import verdict_on

_TEMPLATES = Environment(
    loader=PackageLoader("whyrec.reporting"), autoescape=True, undefined=StrictUndefined
)


def explorer_page(metrics: dict[str, Any], sample: dict[str, Any], charts: list[Figure]) -> str:
    from plotly.offline import get_plotlyjs

    quality = metrics["recommender"]
    controls = {
        name: value
        for name, value in quality.get("controls", {}).items()
        if value is not None and name != quality["name"]
    }
    ranked = {"model": quality["ndcg"]} | dict(sorted(controls.items(), key=lambda c: -c[1]))
    charts = [chart for chart in [history_removed(metrics), *charts] if _has_points(chart)]
    made_with = {"recommender": quality, **metrics["explainers"]}
    return _TEMPLATES.get_template("report.html").render(
        metrics=metrics,
        quality=quality,
        ranked=ranked,
        verdict=verdict_on(quality) if controls else None,
        halves={half: of_half(metrics, half) for half in ("history", "listing")},
        among=LIST_NAMES[metrics["candidates"]],
        sample=sample,
        made_with={name: part for name, part in made_with.items() if part.get("settings")},
        format_figure=format_figure,
        data=as_script_json(sample | {"charts": charts, "top_k": metrics["top_k"]}),
        plotly=get_plotlyjs(),
    )


def _has_points(chart: Figure) -> bool:
    return any(trace["x"] for trace in chart["data"])


def without_scripts(page: str) -> str:
    """The verdict and the tables alone, for a preview that would run no script anyway."""
    return re.sub(
        r'<section id="(explore|charts)".*?</section>|<script.*?</script>', "", page, flags=re.S
    )
