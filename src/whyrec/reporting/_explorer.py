"""report.html: one file that opens offline."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from whyrec.core import LIST_NAMES
from whyrec.reporting._charts import Figure
from whyrec.reporting._sample import as_script_json
from whyrec.reporting._tables import format_figure

_TEMPLATES = Environment(
    loader=PackageLoader("whyrec.reporting"), autoescape=True, undefined=StrictUndefined
)


def explorer_page(metrics: dict[str, Any], sample: dict[str, Any], charts: list[Figure]) -> str:
    from plotly.offline import get_plotlyjs

    quality = metrics["recommender"]
    controls = {
        name: value for name, value in quality.get("controls", {}).items() if value is not None
    }
    ranked = {"model": quality["ndcg"]} | dict(sorted(controls.items(), key=lambda c: -c[1]))
    intervals = quality.get("intervals", {})
    close = [n for n in controls if intervals[n] and intervals[n][1] >= intervals["model"][0]]
    made_with = {"recommender": quality, **metrics["explainers"]}
    return _TEMPLATES.get_template("report.html").render(
        metrics=metrics,
        quality=quality,
        ranked=ranked,
        close=close,
        among=LIST_NAMES[metrics["candidates"]],
        sample=sample,
        made_with={name: part for name, part in made_with.items() if part.get("settings")},
        format_figure=format_figure,
        data=as_script_json(sample | {"charts": charts, "top_k": metrics["top_k"]}),
        plotly=get_plotlyjs(),
    )


def without_scripts(page: str) -> str:
    """The verdict and the tables alone, for a preview that would run no script anyway."""
    return re.sub(
        r'<section id="(explore|charts)".*?</section>|<script.*?</script>', "", page, flags=re.S
    )
