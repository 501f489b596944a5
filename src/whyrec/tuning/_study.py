"""An Optuna study that survives a kill, and goes on as if there had been none."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from whyrec.core import WhyrecError, generator
from whyrec.runtime import progress
from whyrec.tuning._spaces import Space

if TYPE_CHECKING:
    from optuna import Study
    from optuna.trial import FrozenTrial

# Takes the values to try, and a function to report progress to, which raises to prune the trial.
Objective = Callable[[dict[str, Any], Callable[[int, float], None]], float]


@dataclass
class TuningSearch:
    """`key` names all that the objective depends on, so that studies never mix."""

    name: str
    key: str
    space: Space
    start: dict[str, Any]
    objective: Objective
    seed: int

    def run(self, storage: Path, trials: int) -> dict[str, Any]:
        """Bring the study to `trials` finished trials. The first one tries `start`."""
        # Imported here because it is slow, and most commands never tune.
        import optuna
        from sqlalchemy import URL

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        storage.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(storage.with_suffix(".lock")):
            study = optuna.create_study(
                storage=URL.create("sqlite", database=str(storage)).render_as_string(),
                study_name=f"{self.name}-{self.key}",
                direction="maximize",
                load_if_exists=True,
            )
            trials = min(trials, math.prod(map(len, self.space.values())))
            for _ in progress(range(len(study.trials), trials), f"Tuning {self.name}", "trials"):
                # Only finished trials are stored, so a kill leaves none running.
                study.add_trial(self._next_trial(study.trials))
            return self._result(study)

    def _next_trial(self, finished: list["FrozenTrial"]) -> "FrozenTrial":
        import optuna
        from optuna.distributions import CategoricalDistribution
        from optuna.trial import TrialState

        choices = {name: CategoricalDistribution(values) for name, values in self.space.items()}
        for attempt in count():
            seed = int(generator("tuning", self.seed, len(finished), attempt).integers(2**31))
            guided = optuna.samplers.TPESampler(seed=seed, n_startup_trials=5)
            scratch = optuna.create_study(
                direction="maximize",
                sampler=guided if attempt < 3 else optuna.samplers.RandomSampler(seed),
                pruner=optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=2),
            )
            scratch.add_trials(finished)
            if not finished:
                scratch.enqueue_trial(self.start)
            trial = scratch.ask(dict(choices))
            if all(trial.params != earlier.params for earlier in finished):
                break

        def report(step: int, value: float) -> None:
            trial.report(value, step)
            if trial.should_prune():
                raise optuna.TrialPruned

        try:
            return scratch.tell(trial, self.objective(trial.params, report))
        except optuna.TrialPruned:
            return scratch.tell(trial, state=TrialState.PRUNED)
        except WhyrecError:
            # Values that diverge are a bad trial. With the user's own values, it is their error.
            if not finished:
                raise
            return scratch.tell(trial, state=TrialState.PRUNED)

    def _result(self, study: "Study") -> dict[str, Any]:
        import optuna
        from optuna.trial import TrialState

        complete = [trial for trial in study.trials if trial.state == TrialState.COMPLETE]
        # Of equal trials the earliest wins, so the starting values stay unless beaten.
        best = max(complete, key=lambda trial: trial.value or 0)
        importances = {}
        if len({trial.value for trial in complete}) > 1:
            with warnings.catch_warnings(action="ignore"):
                importances = optuna.importance.get_param_importances(study)
        return {
            "values": best.params,
            "objective": best.value,
            "starting_objective": study.trials[0].value,
            "study": study.study_name,
            "trials": [
                {"values": t.params, "objective": t.value if t in complete else None}
                for t in study.trials
            ],
            "importances": {name: float(value) for name, value in importances.items()},
        }


def space_around(space: Space, start: dict[str, Any], fixed: set[str]) -> Space:
    """The space with the starting values in it. Values that the user has set are not searched."""
    return {
        name: [start[name]] if name in fixed else list(dict.fromkeys([*values, start[name]]))
        for name, values in space.items()
    }
