"""The inputs and outputs of each node of `explanation`."""

from kedro.pipeline import Node, Pipeline

from whyrec.assembly import METHOD_NAMES
from whyrec.pipelines.explanation.nodes import BuiltIn, explain_custom
from whyrec.tuning import EXPLAINER_SPACES

REVISIONS = {
    "explain_traits": 2,
    "explain_minimal": 1,
    "explain_minimal_removals": 1,
    "explain_greedy": 1,
    "explain_counter_text": 1,
    "explain_genetic": 1,
    "explain_gumbel": 1,
    "explain_counter": 1,
    "explain_random": 1,
    "explain_history": 2,
    "explain_leave_one_out": 2,
    "explain_random_history": 2,
    "explain_profile": 1,
    "explain_context": 1,
    "explain_stages": 1,
    "explain_custom": 1,
}


def _node(method: str) -> Node:
    inputs = [
        "aspect_recommender" if method == "counter" else "recommender",
        "chosen_pairs",
        "work_cache",
        f"params:explanation.{method}",
        "params:explanation.methods",
        "params:explanation.max_users",
        "params:explanation.stability",
        "params:candidates",
        "params:top_k",
        "params:seed",
        "params:sampled_negatives",
        "params:constraints",
        "params:compute",
    ]
    if method in EXPLAINER_SPACES:
        inputs += [f"tuned_{method}", "params:use_tuned"]
    name = f"explain_{method}"
    function = explain_custom if method == "custom" else BuiltIn(method, REVISIONS[name]).explain
    return Node(function, inputs, f"explanations_{method}", name=name, tags=method)


def create_pipeline() -> Pipeline:
    return Pipeline(map(_node, METHOD_NAMES))
