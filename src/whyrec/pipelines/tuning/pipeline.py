"""The inputs and outputs of each node of `tuning`."""

from functools import partial, update_wrapper

from kedro.pipeline import Node, Pipeline

from whyrec.pipelines.tuning.nodes import train_before_refit, tune_explainer, tune_recommender
from whyrec.tuning import EXPLAINER_SPACES


def _outputs(name: str) -> list[str]:
    return [f"tuned_{name}", f"tuning_history_{name}", f"tuning_importances_{name}"]


def _explainer_node(method: str) -> Node:
    own = [f"params:explanation.{method}", f"params:derived.{method}.enabled"]
    shared = ["params:derived.lists", "params:constraints", "params:tuning", "params:compute"]
    function = update_wrapper(partial(tune_explainer, method=method), tune_explainer)
    inputs = ["validation_recommender", "studies", *own, *shared]
    return Node(function, inputs, _outputs(method), name=f"tune_{method}", tags=method)


def create_pipeline() -> Pipeline:
    data = ["item_vectors", "items", "splits"]
    settings = ["params:training", "params:recommender", "params:derived.sampled_lists"]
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
                [*data, "tuned_recommender", *settings, "params:compute"],
                "validation_recommender",
                name="train_before_refit",
            ),
            *map(_explainer_node, EXPLAINER_SPACES),
        ]
    )
