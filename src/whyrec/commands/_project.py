"""Open whyrec as a Kedro project, from any folder."""

from functools import cached_property
from pathlib import Path
from typing import Any

from kedro.config import AbstractConfigLoader
from kedro.framework import project
from kedro.framework.session import KedroSession

from whyrec.framework import Freshness
from whyrec.pipeline_registry import register_pipelines


class _CommandSession(KedroSession):
    """It reads the configuration once. Kedro would do so for each context, which is slow."""

    @cached_property
    def _loader(self) -> AbstractConfigLoader:
        return super()._get_config_loader()

    def _get_config_loader(self) -> AbstractConfigLoader:
        return self._loader


def open_session(
    env: str | None,
    overrides: dict[str, Any],
    conf_source: str | None = None,
    root: Path | None = None,
) -> Any:
    if project.PACKAGE_NAME == "whyrec":
        # Reading the settings again would take longer than a small node does.
        project.pipelines.configure("whyrec.pipeline_registry")
    else:
        project.configure_project("whyrec")
    return _CommandSession.create(root or Path.cwd(), False, env, overrides, conf_source)


def freshness_in(session: KedroSession, pins: dict[str, str] | None = None) -> Freshness:
    return Freshness(register_pipelines()["all"], session.load_context().catalog, pins)
