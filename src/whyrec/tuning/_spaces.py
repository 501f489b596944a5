"""The values that tuning tries. The explainers' are the paper's."""

from typing import Any

Space = dict[str, list[Any]]

RECOMMENDER_SPACE: Space = {
    "standardise": [True, False],
    "components": [64, 128, 254],
    "similarity_start": [True, False],
    "optimiser": ["adamw", "sgd"],
    "learning_rate": [0.0001, 0.0003, 0.001, 0.003, 0.01],
    "weight_decay": [0.0, 0.01, 0.1],
    "popularity_power": [0.0, 0.5, 0.75, 1.0],
    "user_items": ["all", "others", "earlier"],
    "half_life": [0.0, 2.0, 4.0, 8.0],
    "refit": [True, False],
}

COLLABORATIVE_SPACES: dict[str, Space] = {
    "ease": {
        "ridge": [10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1000.0, 2000.0, 5000.0],
        "half_life": [0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0],
    },
    "neighbours": {"half_life": [0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0]},
    "als": {
        "factors": [16, 32, 64, 128],
        "regularization": [0.1, 1.0, 10.0, 30.0, 100.0],
        "alpha": [1.0, 2.0, 4.0, 10.0, 20.0],
    },
}

EXPLAINER_SPACES: dict[str, Space] = {
    "counter_text": {
        "gamma": [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0],
        "threshold": [0.01, 0.1, 0.2, 0.3, 0.4, 0.5],
    },
    "genetic": {
        "population": [100, 200, 400],
        "score_weight": [2.0, 5.0, 10.0],
        "beta": [2.0, 10.0, 50.0],
    },
    "gumbel": {
        "temperature": [0.5, 1.0, 1.2, 1.4, 1.5, 2.0, 2.2, 2.4],
        "learning_rate": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7],
        "beta": [1000.0, 2000.0, 10000.0],
        "gamma": [1.0, 2.0, 5.0],
    },
}
