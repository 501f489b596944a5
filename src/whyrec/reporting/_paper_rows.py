"""The rows of the paper's Tables 2 to 5: each method's figures, from one seed or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from whyrec.evaluation import of_half
from whyrec.reporting._published import COLUMNS, RESULTS

Metrics = Mapping[str, Any]
_MEASURES = (*COLUMNS, "verified_rate")


@dataclass(frozen=True)
class Figure:
    """One seed's interval is over users. Several seeds have a spread, and an interval over them."""

    mean: float | None
    spread: float | None = None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Row:
    """One of the paper's own rows has no `seeds`.

    Without `on_stored_vectors`, its found rate is whyrec's own, for want of the paper's.
    """

    dataset: str
    method: str
    figures: Mapping[str, Figure]
    seeds: int | None = None
    on_stored_vectors: bool = True


def paper_rows(dataset: str, runs: Sequence[Metrics]) -> list[Row]:
    """A row for each method that edits listings, then the paper's own row if it has one.

    `runs` differ only by their seed.
    """
    paper, rows = runs[0]["paper"], []
    for method in dict.fromkeys(name for run in runs for name in of_half(run, "listing")):
        having = [run for run in runs if method in run["explainers"]]
        on_stored = all(
            r["explainers"][method].get("stored_found_rate") is not None for r in having
        )
        by_seed = [_figures(run, method, on_stored) for run in having]
        figures = {name: _joined(name, [one[name] for one in by_seed]) for name in _MEASURES}
        rows.append(Row(dataset, method, figures, len(having), on_stored))
        if printed := RESULTS.get(paper, {}).get(method):
            values = dict(zip(COLUMNS, printed, strict=True))
            figures = {name: Figure(values.get(name)) for name in _MEASURES}
            rows.append(Row(f"the paper's {paper}", method, figures))
    return rows


def _figures(run: Metrics, method: str, on_stored: bool) -> dict[str, Figure]:
    def figure(mean: float | None, interval: Sequence[float] | None) -> Figure:
        return Figure(mean, None, (interval[0], interval[1]) if interval else None)

    own = run["explainers"][method]
    figures = {
        name: figure(own.get(name), own["intervals"].get(name))
        for name in (*_MEASURES, "found_rate")
    }
    quality = run["aspect_recommender" if method == "counter" else "recommender"]
    figures["ndcg"] = figure(quality["ndcg"], quality.get("intervals", {}).get("model"))
    return figures if on_stored else figures | {"stored_found_rate": figures["found_rate"]}


def _joined(name: str, by_seed: Sequence[Figure]) -> Figure:
    """The mean, the sample standard deviation, and Student's 95% interval for the mean."""
    if len(by_seed) == 1:
        return by_seed[0]
    values = [figure.mean for figure in by_seed if figure.mean is not None]
    # A mean of only some seeds would pass for one of all.
    if len(values) < len(by_seed):
        return Figure(None)
    from scipy.special import stdtrit

    mean, spread = fmean(values), stdev(values)
    reach = float(stdtrit(len(values) - 1, 0.975)) * spread / len(values) ** 0.5
    low, high = (1.0, float("inf")) if name == "size" else (0.0, 1.0)
    return Figure(mean, spread, (max(mean - reach, low), min(mean + reach, high)))
