"""The inputs and outputs of each node of `tuning`."""

from kedro.pipeline import Node, Pipeline

from whyrec.pipelines.tuning.nodes import ExplainerStudy, train_before_refit, tune_recommender
from whyrec.project import Lineage
from whyrec.tuning import EXPLAINER_SPACES

LINEAGE = {
    "tune_recommender": Lineage(),
    "train_before_refit": Lineage(),
    **{
        f"tune_{method}": Lineage(derived={f"{method}.enabled": ("explanation.methods",)})
        for method in EXPLAINER_SPACES
    },
}
_LISTS = ["params:top_k", "params:seed", "params:sampled_negatives"]


def _outputs(name: str) -> list[str]:
    return [f"tuned_{name}", f"tuning_history_{name}", f"tuning_importances_{name}"]


def _explainer_node(method: str) -> Node:
    own = [f"params:explanation.{method}", "params:explanation.methods"]
    shared = ["params:candidates", *_LISTS, "params:constraints", "params:tuning", "params:compute"]
    function = ExplainerStudy(method).tune
    inputs = ["validation_recommender", "studies", *own, *shared]
    return Node(function, inputs, _outputs(method), name=f"tune_{method}", tags=method)


def create_pipeline() -> Pipeline:
    data = ["item_vectors", "items", "splits"]
    asking = ["served_events", "user_profiles", "params:context", "params:exclude_seen"]
    settings = ["params:training", "params:recommender", *_LISTS]
    return Pipeline(
        [
            Node(
                tune_recommender,
                [*data, "studies", *settings, "params:tuning.trials", "params:compute"],
                _outputs("recommender"),
                name="tune_recommender",
            ),
            Node(
                train_before_refit,
                [*data, "tuned_recommender", *asking, *settings, "params:compute"],
                "validation_recommender",
                name="train_before_refit",
            ),
            *map(_explainer_node, EXPLAINER_SPACES),
        ]
    )
