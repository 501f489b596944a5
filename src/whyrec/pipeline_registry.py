"""The pipelines by name. `tuning` runs only when asked for."""

from kedro.pipeline import Pipeline

from whyrec.pipelines import (
    _blackbox_training,
    _data_cleaning,
    _evaluation,
    _explanation,
    _feature_extraction,
    _tuning,
)


def register_pipelines() -> dict[str, Pipeline]:
    steps = {
        "data_cleaning": _data_cleaning.create_pipeline(),
        "feature_extraction": _feature_extraction.create_pipeline(),
        "blackbox_training": _blackbox_training.create_pipeline(),
        "explanation": _explanation.create_pipeline(),
        "evaluation": _evaluation.create_pipeline(),
    }
    default, tuning = Pipeline(steps.values()), _tuning.create_pipeline()
    return {"__default__": default, **steps, "tuning": tuning, "all": default + tuning}
