"""The pipelines by name: every folder of `pipelines`. `tuning` runs only when asked for."""

import pkgutil
from importlib import import_module
from types import ModuleType

from kedro.pipeline import Pipeline

from whyrec import pipelines
from whyrec.project import Lineage

_STEPS = ("data_cleaning", "feature_extraction", "blackbox_training", "explanation", "evaluation")


def _modules() -> dict[str, ModuleType]:
    # Kedro's find_pipelines sees only the pipelines that a run names, and freshness needs all.
    found = [module.name for module in pkgutil.iter_modules(pipelines.__path__) if module.ispkg]
    modules = {name: import_module(f"{pipelines.__name__}.{name}") for name in (*_STEPS, *found)}
    return {name: module for name, module in modules.items() if hasattr(module, "create_pipeline")}


def register_pipelines() -> dict[str, Pipeline]:
    steps = {name: module.create_pipeline() for name, module in _modules().items()}
    default = Pipeline(step for name, step in steps.items() if name != "tuning")
    return {"__default__": default, **steps, "all": default + steps["tuning"]}


def declared_lineage() -> dict[str, Lineage]:
    """By node, from the `LINEAGE` beside each `create_pipeline`."""
    files = [import_module(module.create_pipeline.__module__) for module in _modules().values()]
    return {node: own for file in files for node, own in getattr(file, "LINEAGE", {}).items()}
