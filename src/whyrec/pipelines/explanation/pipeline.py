"""The inputs and outputs of each node of `explanation`."""

from kedro.pipeline import Node, Pipeline

from whyrec.assembly import METHOD_NAMES
from whyrec.pipelines.explanation.nodes import BuiltIn, explain_custom, give_reasons
from whyrec.project import Lineage
from whyrec.tuning import EXPLAINER_SPACES

_REVISIONS = {"traits": 2, "history": 2, "leave_one_out": 2, "random_history": 2}
_SELECTION = ("explanation.methods", "explanation.max_users", "explanation.stability")
# A node records only whether its own method is chosen, so leaving one out makes no other stale.
LINEAGE = {
    f"explain_{method}": Lineage(_REVISIONS.get(method, 1), derived={method: _SELECTION})
    for method in METHOD_NAMES
} | {"give_reasons": Lineage()}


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
    built_in = BuiltIn(method, LINEAGE[name].revision)
    function = explain_custom if method == "custom" else built_in.explain
    return Node(function, inputs, f"explanations_{method}", name=name, tags=method)


def create_pipeline() -> Pipeline:
    names = ("explanation.because", "explanation.max_users", "top_k", "seed")
    inputs = [f"params:{name}" for name in (*names, "constraints.locked_items", "compute")]
    lines = Node(give_reasons, ["recommender", *inputs], "because", name="give_reasons")
    return Pipeline([*map(_node, METHOD_NAMES), lines])
