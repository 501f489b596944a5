"""A `Run` from what the pipelines stored."""

from pathlib import Path
from typing import Any

from whyrec import project
from whyrec.api._run import Run
from whyrec.project import DataAge, Parameters, Stored, StoredRecommender, outputs_of
from whyrec.runtime import holds_hash


def load(
    corpus: str | None = None,
    data_dir: str | Path = "data",
    experiment: str = "main",
    *,
    version: str | None = None,
    device: str | None = None,
) -> Run:
    """The newest recommender of a corpus, with the very features that it was trained on.

    The parameters are those of the last run that used it. Edits are encoded at the precision that
    made the features, on any machine.

    Args:
        corpus: The name of its outputs. It may be left out if only one is trained.
        data_dir: The folder that the pipelines wrote to.
        experiment: Which of the corpus's experiments.
        version: An earlier recommender, by the start of its time, such as "2026-03-01".
        device: Where the encoder runs: "auto", "cpu" or "cuda". By default, where the run's did,
            or on the CPU if this machine has no GPU.

    Examples:
        >>> shop = whyrec.load("demo_shop", data_dir=shop_folder)
        >>> len(shop.recommend("U0001"))
        5
    """
    recommender = project.stored_recommender(data_dir, corpus, experiment, version)
    outputs = outputs_of(Path(data_dir), *project.experiment_of(recommender))

    def shares(stored: Stored, name: str) -> bool:
        ours = {s.identity for s in recommender.with_ancestors() if s.name == name}
        return any(s.identity in ours for s in stored.with_ancestors())

    last = next(stored for stored in outputs if shares(stored, "recommender"))
    parameters = _parameters_of(last.record["run"], device)
    tuned = {
        stored.name.removeprefix("tuned_"): stored.load()["values"]
        for stored in reversed(outputs)
        if parameters.use_tuned
        and stored.name.startswith("tuned_")
        and shares(stored, "item_vectors")
    }
    baselines = (
        StoredRecommender(s)
        for s in outputs
        if s.name == "aspect_recommender" and shares(s, "items")
    )
    model = StoredRecommender(recommender).model(parameters.where_to_compute())
    schema = next(s for s in recommender.with_ancestors() if s.name == "item_schema").load()
    age = DataAge(recommender)
    return Run(model, parameters, tuned, next(baselines, None), bool(schema["planted"]), age=age)


def _parameters_of(run: dict[str, Any], device: str | None) -> Parameters:
    values, custom = run["parameters"], run["parameters"]["explanation"]["custom"]
    # Own explainers' options are stored as hashes, so they are looked up in the environment.
    if holds_hash(custom):
        custom = project.revealed(custom, run["env"])
    # The machine that loads a run need not have the GPU or the cluster that made it.
    if device is None:
        device = "cpu" if values["device"] == "cpu" else "auto"
    explanation = values["explanation"] | {"custom": custom}
    return Parameters.parse(values | {"explanation": explanation, "device": device, "compute": {}})
