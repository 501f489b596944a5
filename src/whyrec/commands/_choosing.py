"""Which stored run a command means."""

from pathlib import Path

from whyrec import api
from whyrec.core import WhyrecError, suggest
from whyrec.project import nothing_stored, outputs_of, trained_experiments


def experiments_of(env: str | None, data_dir: Path) -> list[tuple[str, str]]:
    """The corpus and experiment of each trained run whose last --env was `env`, or of all."""
    trained = trained_experiments(data_dir)
    if not trained:
        raise WhyrecError(nothing_stored(data_dir))
    if env is None:
        return trained
    envs = {key: outputs_of(data_dir, *key)[0].record["run"]["env"] or "local" for key in trained}
    if env not in envs.values():
        raise WhyrecError(
            f"No run in {data_dir} was trained with --env {env}. {suggest(env, {*envs.values()})}"
        )
    return [key for key in trained if envs[key] == env]


def load_chosen(
    env: str | None, corpus: str | None, experiment: str | None, data_dir: str
) -> "api.Run":
    corpus, experiment = chosen_experiment(env, corpus, experiment, data_dir)
    return api.load(corpus, data_dir, experiment)


def chosen_experiment(
    env: str | None, corpus: str | None, experiment: str | None, data_dir: str
) -> tuple[str | None, str]:
    """What the flags leave open is filled in, where only one choice is left."""
    fitting = [
        key
        for key in experiments_of(env, Path(data_dir))
        if corpus in (None, key[0]) and experiment in (None, key[1])
    ]
    if env and not fitting:
        raise WhyrecError(f"That run was not made with --env {env}. Leave --env out.")
    if len({name for name, _ in fitting}) == 1:
        corpus = fitting[0][0]
        experiment = fitting[0][1] if len(fitting) == 1 else experiment
    if env and len(fitting) > 1 and (corpus, experiment or "main") not in fitting:
        names = ", ".join("/".join(key) for key in fitting)
        raise WhyrecError(f"--env {env} made {names}. Choose with --corpus and --experiment.")
    return corpus, experiment or "main"
