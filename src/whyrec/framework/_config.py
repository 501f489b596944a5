"""Kedro's loader, with the parameters validated as a whole and offered to the catalog."""

from functools import cached_property, reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from kedro.config import OmegaConfigLoader
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from whyrec.core import WhyrecError
from whyrec.project import Parameters, environment_folder


class ConfigLoader(OmegaConfigLoader):
    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "parameters":
            return self._parameters
        if key == "catalog":
            parameters = self._parameters
            OmegaConf.register_new_resolver(
                "param", lambda name: reduce(getitem, name.split("."), parameters), replace=True
            )
        return super().__getitem__(key)

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        try:
            values = super().__getitem__("parameters")
        except (yaml.YAMLError, OmegaConfBaseException, ValueError) as error:
            raise WhyrecError(f"Cannot read the parameters: {error}") from None
        return Parameters.parse(values).for_nodes()

    def _get_conf_env_path(self, env: str) -> str:
        if self._protocol != "file":
            return super()._get_conf_env_path(env)
        return str(environment_folder(env, Path(self.conf_source)))
