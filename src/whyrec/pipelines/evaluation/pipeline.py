"""The inputs and outputs of each node of `evaluation`."""

from typing import Any

from kedro.pipeline import Node, Pipeline

from whyrec.assembly import METHOD_NAMES
from whyrec.pipelines.evaluation.nodes import (
    audit_catalogue,
    chart_scoreboard,
    compute_metrics,
    count_corpus,
    lay_out_paper_tables,
    score_pairs,
    show_examples,
    summarise_causes,
    write_report,
)
from whyrec.project import EvaluationSettings, Lineage

LINEAGE = {
    "score_pairs": Lineage(),
    "compute_metrics": Lineage(),
    "summarise_causes": Lineage(),
    "lay_out_paper_tables": Lineage(),
    "count_corpus": Lineage(),
    "show_examples": Lineage(),
    "chart_scoreboard": Lineage(),
    "audit_catalogue": Lineage(),
    # A change to one of these reaches the report through its inputs.
    "write_report": Lineage(only_shown=("seed", "encoder", "constraints")),
}


def create_pipeline() -> Pipeline:
    tables = [f"explanations_{method}" for method in METHOD_NAMES]
    said = ["interactions", "aspect_mentions"]
    lists = ["params:candidates", "params:top_k", "params:seed", "params:sampled_negatives"]
    charts = ["size_chart", "edits_chart", "causes_chart", "training_curve"]
    option = {name: f"params:evaluation.{name}" for name in EvaluationSettings.model_fields}
    scoring = ["item_schema", *lists, option["by_meaning"], "params:compute"]
    qualities = ["recommender_quality", "aspect_recommender_quality", "item_schema"]
    names = ["params:corpus", "params:experiment", option["paper"], option["resamples"], *lists]
    values = ["params:seed", "params:encoder", "params:constraints"]
    audited = [option["audit_by"], option["audit_users"], "params:top_k", "params:seed"]
    audited += ["params:constraints.allowed_values", "params:compute"]
    page = [
        "causes",
        "audit",
        *charts,
        option["report_users"],
        "params:report.user_ids",
        *values,
        "params:compute",
    ]
    steps: list[tuple[Any, list[str], Any]] = [
        (
            score_pairs,
            ["recommender", "aspect_recommender", *said, *scoring, *tables],
            "pair_scores",
        ),
        (compute_metrics, ["pair_scores", *qualities, *names, *tables], "metrics"),
        (summarise_causes, tables, ["causes", "causes_csv", "causes_chart"]),
        (
            lay_out_paper_tables,
            ["metrics"],
            ["paper_tables", "paper_tables_csv", "paper_tables_tex"],
        ),
        (
            count_corpus,
            ["cleaning_report", "splits", "params:corpus", option["paper"]],
            "paper_corpus",
        ),
        (show_examples, ["recommender", *said, "params:compute", *tables], "paper_examples"),
        (chart_scoreboard, ["metrics"], ["size_chart", "edits_chart"]),
        (audit_catalogue, ["recommender", *audited], ["audit", "audit_items", "audit_chart"]),
        (write_report, ["metrics", "recommender", *said, *page, *tables], "report"),
    ]
    return Pipeline(Node(*step, name=step[0].__name__) for step in steps)
