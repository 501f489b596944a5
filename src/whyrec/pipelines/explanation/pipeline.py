"""The inputs and outputs of each node of `explanation`."""

from functools import partial, update_wrapper

from kedro.pipeline import Node, Pipeline

from whyrec.explainers import METHOD_NAMES
from whyrec.pipelines.explanation.nodes import explain, explain_custom
from whyrec.tuning import EXPLAINER_SPACES


def _node(method: str) -> Node:
    inputs = [
        "aspect_recommender" if method == "counter" else "recommender",
        "chosen_pairs",
        "work_cache",
        f"params:explanation.{method}",
        f"params:derived.{method}",
        "params:derived.lists",
        "params:constraints",
        "params:compute",
    ]
    if method in EXPLAINER_SPACES:
        inputs += [f"tuned_{method}", "params:use_tuned"]
    built_in = update_wrapper(partial(explain, method=method), explain)
    function = explain_custom if method == "custom" else built_in
    return Node(function, inputs, f"explanations_{method}", name=f"explain_{method}", tags=method)


def create_pipeline() -> Pipeline:
    return Pipeline(map(_node, METHOD_NAMES))
