"""The pipelines by name. `tuning` runs only when asked for."""

from kedro.pipeline import Pipeline

from whyrec.pipelines import (
    blackbox_training,
    data_cleaning,
    evaluation,
    explanation,
    feature_extraction,
    tuning,
)


def register_pipelines() -> dict[str, Pipeline]:
    steps = {
        "data_cleaning": data_cleaning.create_pipeline(),
        "feature_extraction": feature_extraction.create_pipeline(),
        "blackbox_training": blackbox_training.create_pipeline(),
        "explanation": explanation.create_pipeline(),
        "evaluation": evaluation.create_pipeline(),
    }
    default, studies = Pipeline(steps.values()), tuning.create_pipeline()
    return {"__default__": default, **steps, "tuning": studies, "all": default + studies}
