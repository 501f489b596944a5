"""The functions that `evaluation` runs."""

from typing import Any

import pandas as pd
from pyarrow.dataset import Dataset

from whyrec.assembly import METHOD_NAMES
from whyrec.causes import Constraints
from whyrec.evaluation import Reviews, by_explainer, score_tables, scoreboard
from whyrec.paper import EncoderSettings
from whyrec.project import DataAge, StoredRecommender
from whyrec.questions import Pass, audit_lists
from whyrec.ranking import ListRule
from whyrec.reporting import (
    Repeat,
    audit_figures,
    commonest_causes,
    corpus_markdown,
    count_causes,
    examples_markdown,
    explorer_page,
    explorer_sample,
    paper_csv,
    paper_latex,
    paper_markdown,
    paper_rows,
    size_against_verified,
    to_csv,
    verified_by_edits,
)
from whyrec.runtime import Compute

Json = dict[str, Any]


def _by_method(tables: tuple[pd.DataFrame, ...]) -> dict[str, pd.DataFrame]:
    return by_explainer(dict(zip(METHOD_NAMES, tables, strict=True)))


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
    candidates: str,
    top_k: int,
    seed: int,
    negatives: int,
    by_meaning: bool,
    compute: Compute,
    *tables: pd.DataFrame,
) -> pd.DataFrame:
    return score_tables(
        _by_method(tables),
        recommender.model(compute),
        None if aspect_recommender.skipped else aspect_recommender.model(compute),
        ListRule(candidates, top_k, seed, negatives),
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
    candidates: str,
    top_k: int,
    seed: int,
    negatives: int,
    *tables: pd.DataFrame,
) -> Json:
    notes = {method: table.attrs for method, table in _by_method(tables).items()}
    return {
        "corpus": corpus,
        "experiment": experiment,
        "generated": bool(schema["planted"]),
        "paper": paper,
        "candidates": candidates,
        "top_k": top_k,
        "recommender": quality,
        "aspect_recommender": aspect_quality,
        **scoreboard(scores, notes, resamples, seed),
    }


def summarise_causes(*tables: pd.DataFrame) -> tuple[pd.DataFrame, str, Json]:
    causes = count_causes(_by_method(tables).values())
    return causes, to_csv(causes), commonest_causes(causes)


def lay_out_paper_tables(metrics: Json) -> tuple[str, str, str]:
    rows = paper_rows(f"{metrics['corpus']}/{metrics['experiment']}", [metrics])
    return paper_markdown(rows), paper_csv(rows), paper_latex(rows)


def count_corpus(cleaning: Json, splits: pd.DataFrame, corpus: str, paper: str | None) -> str:
    return corpus_markdown(corpus, cleaning, splits, paper)


def show_examples(
    recommender: StoredRecommender,
    interactions: Dataset,
    mentions: pd.DataFrame,
    compute: Compute,
    *tables: pd.DataFrame,
) -> str:
    items = recommender.model(compute).items
    return examples_markdown(_by_method(tables), items, interactions, mentions)


def chart_scoreboard(metrics: Json) -> tuple[Json, Json]:
    return size_against_verified(metrics), verified_by_edits(metrics)


def audit_catalogue(
    recommender: StoredRecommender,
    by: list[str],
    max_users: int | str | None,
    top_k: int,
    seed: int,
    allowed_values: dict[str, list[str]],
    compute: Compute,
) -> tuple[Json, pd.DataFrame, Json]:
    rule = ListRule("catalogue", top_k, seed)
    ranked = Pass(recommender.model(compute), rule, compute, recommender.model)
    asked = {"candidates": "catalogue", "top_k": top_k}
    repeat = Repeat.of_run(recommender.stored.record["run"]["parameters"] | asked)
    audit = audit_lists(ranked, allowed_values, repeat.example, by, max_users)
    summary = audit.summary()
    return summary, audit.items, audit_figures(summary)


def write_report(
    metrics: Json,
    recommender: StoredRecommender,
    interactions: Dataset,
    mentions: pd.DataFrame,
    causes: pd.DataFrame,
    audit: Json,
    size_chart: Json,
    edits_chart: Json,
    causes_chart: Json,
    training_chart: Json,
    users: int,
    user_ids: bool,
    seed: int,
    encoder: EncoderSettings,
    constraints: Constraints,
    compute: Compute,
    *tables: pd.DataFrame,
) -> str:
    reviews = _reviews(interactions, mentions, tables)
    asked = {name: metrics[name] for name in ("candidates", "top_k", "corpus", "experiment")}
    parameters = recommender.stored.record["run"]["parameters"]
    shown = explorer_sample(
        recommender.model(compute).for_lists(metrics["candidates"]),
        _by_method(tables),
        reviews,
        causes,
        users,
        Repeat.of_run(parameters | asked),
        # Amazon's and Yelp's ids are public.
        user_ids or parameters["source"] != "tables",
        DataAge(recommender.stored).extent,
    )
    charts = [size_chart, edits_chart, causes_chart, training_chart]
    values = {
        "seed": seed,
        "encoder": encoder.model_dump(),
        "constraints": constraints.model_dump(),
    }
    return explorer_page(metrics, shown, charts, values, audit)
