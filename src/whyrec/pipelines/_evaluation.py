"""Explanations to metrics, tables, charts and the explorer page."""

from typing import Any

import pandas as pd
from kedro.pipeline import Node, Pipeline
from pyarrow.dataset import Dataset

from whyrec._parameters import EvaluationSettings, Lists
from whyrec._settings import Compute
from whyrec.explainers._registry import METHODS
from whyrec.metrics._pair_scores import score_tables
from whyrec.metrics._reviews import Reviews
from whyrec.metrics._scoreboard import scoreboard
from whyrec.reporting._causes import count_causes
from whyrec.reporting._charts import commonest_causes, size_against_verified, verified_by_edits
from whyrec.reporting._tables import paper_markdown, paper_rows, to_csv
from whyrec.storage._recommender import StoredRecommender

Json = dict[str, Any]


def _by_method(tables: tuple[pd.DataFrame, ...]) -> dict[str, pd.DataFrame]:
    return dict(zip(METHODS, tables, strict=True))


def _reviews(
    interactions: Dataset, mentions: pd.DataFrame, tables: tuple[pd.DataFrame, ...]
) -> Reviews:
    return Reviews.read(
        interactions, mentions, {user for table in tables for user in table.user_id}
    )


def score_pairs(
    recommender: StoredRecommender,
    aspect_recommender: StoredRecommender,
    interactions: Dataset,
    mentions: pd.DataFrame,
    schema: Json,
    lists: Lists,
    by_meaning: bool,
    compute: Compute,
    *tables: pd.DataFrame,
) -> pd.DataFrame:
    return score_tables(
        _by_method(tables),
        recommender.ranker(compute),
        None if aspect_recommender.skipped else aspect_recommender.ranker(compute),
        lists.rule(),
        _reviews(interactions, mentions, tables),
        schema["planted"],
        by_meaning,
    )


def compute_metrics(
    scores: pd.DataFrame,
    quality: Json,
    aspect_quality: Json,
    schema: Json,
    corpus: str,
    experiment: str,
    paper: str | None,
    resamples: int,
    lists: Lists,
    *tables: pd.DataFrame,
) -> Json:
    notes = {method: table.attrs for method, table in _by_method(tables).items()}
    return {
        "corpus": corpus,
        "experiment": experiment,
        "generated": bool(schema["planted"]),
        "paper": paper,
        "candidates": lists.candidates,
        "top_k": lists.top_k,
        "recommender": quality,
        "aspect_recommender": aspect_quality,
        **scoreboard(scores, notes, resamples, lists.seed),
    }


def summarise_causes(*tables: pd.DataFrame) -> tuple[pd.DataFrame, str, Json]:
    causes = count_causes(tables)
    return causes, to_csv(causes), commonest_causes(causes)


def lay_out_paper_tables(metrics: Json) -> tuple[str, str]:
    rows = paper_rows(metrics)
    return paper_markdown(rows), to_csv(rows)


def chart_scoreboard(metrics: Json) -> tuple[Json, Json]:
    return size_against_verified(metrics), verified_by_edits(metrics)


def write_report(
    metrics: Json,
    recommender: StoredRecommender,
    interactions: Dataset,
    mentions: pd.DataFrame,
    causes: pd.DataFrame,
    size_chart: Json,
    edits_chart: Json,
    causes_chart: Json,
    training_chart: Json,
    users: int,
    compute: Compute,
    *tables: pd.DataFrame,
) -> str:
    from whyrec.reporting._explorer import explorer_page
    from whyrec.reporting._sample import sample

    reviews = _reviews(interactions, mentions, tables)
    shown = sample(recommender.ranker(compute), _by_method(tables), reviews, causes, users)
    return explorer_page(metrics, shown, [size_chart, edits_chart, causes_chart, training_chart])


def create_pipeline() -> Pipeline:
    tables = [f"explanations_{method}" for method in METHODS]
    said, lists = ["interactions", "aspect_mentions"], "params:derived.lists"
    charts = ["size_chart", "edits_chart", "causes_chart", "training_curve"]
    option = {name: f"params:evaluation.{name}" for name in EvaluationSettings.model_fields}
    scoring = ["item_schema", lists, option["by_meaning"], "params:compute"]
    qualities = ["recommender_quality", "aspect_recommender_quality", "item_schema"]
    names = ["params:corpus", "params:experiment", option["paper"], option["resamples"], lists]
    page = ["causes", *charts, option["report_users"], "params:compute"]
    steps: list[tuple[Any, list[str], Any]] = [
        (
            score_pairs,
            ["recommender", "aspect_recommender", *said, *scoring, *tables],
            "pair_scores",
        ),
        (compute_metrics, ["pair_scores", *qualities, *names, *tables], "metrics"),
        (summarise_causes, tables, ["causes", "causes_csv", "causes_chart"]),
        (lay_out_paper_tables, ["metrics"], ["paper_tables", "paper_tables_csv"]),
        (chart_scoreboard, ["metrics"], ["size_chart", "edits_chart"]),
        (write_report, ["metrics", "recommender", *said, *page, *tables], "report"),
    ]
    return Pipeline(Node(*step, name=step[0].__name__) for step in steps)
