"""Kedro's loader, with the parameters validated as a whole and offered to the catalog."""

import re
from copy import deepcopy
from difflib import get_close_matches
from functools import cached_property, reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from kedro.config import OmegaConfigLoader
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from whyrec.core import WhyrecError
from whyrec.pipeline_registry import register_pipelines
from whyrec.project import (
    BUILT_IN_CONF,
    PRESETS,
    Parameters,
    environment_folder,
    flattened,
    merged,
    offer_credentials,
)

_OUR_FILES = {"parameters"} | {
    f"parameters_{pipeline}"
    for pipeline in (
        "data_cleaning",
        "feature_extraction",
        "blackbox_training",
        "explanation",
        "evaluation",
        "tuning",
    )
}


class ConfigLoader(OmegaConfigLoader):
    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "parameters":
            return self._parameters
        if key == "catalog":
            # Kedro rewrites the paths in what it is given.
            return deepcopy(self._catalog)
        return super().__getitem__(key)

    @cached_property
    def _catalog(self) -> dict[str, Any]:
        parameters = self._parameters
        OmegaConf.register_new_resolver(
            "param", lambda name: reduce(getitem, name.split("."), parameters), replace=True
        )
        return super().__getitem__("catalog")

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        is_local = self._protocol == "file"
        offer_credentials(self.env, Path(self.conf_source) if is_local else BUILT_IN_CONF)
        try:
            values = super().__getitem__("parameters")
        except (yaml.YAMLError, OmegaConfBaseException, ValueError) as error:
            raise WhyrecError(f"Cannot read the parameters: {error}") from None
        theirs = {key: values[key] for key in self._others_keys(values)}
        ours = {key: value for key, value in values.items() if key not in theirs}
        return theirs | Parameters.parse(self._with_preset(ours)).for_nodes()

    def _files(self, key: str) -> tuple[dict[Path, Any], dict[Path, Any]]:
        """The base's files and the environment's, with nothing merged or resolved."""
        base, env = (
            {path: OmegaConf.to_container(file) for path, file in files.items()}
            for files in self._read_raw_config(key)[:2]
        )
        return base, env

    def _others_keys(self, values: dict[str, Any]) -> set[str]:
        """The top-level keys that are the user's own, and not slips in typing ours."""
        unknown = values.keys() - Parameters.model_fields.keys()
        if not unknown:
            return set()
        base, env = self._files("parameters")
        inputs = " ".join(register_pipelines()["all"].inputs())
        # A node's input, or a ${runtime_params:...} in a file.
        used = re.findall(r"params:\s*([\w-]+)", f"{inputs} {base} {env} {self._files('catalog')}")
        own_files = [file for path, file in (base | env).items() if path.stem not in _OUR_FILES]
        declared = {key for file in (base | env).values() for key in file}
        claimed = {*used, *(key for file in own_files for key in file)}
        return {k for k in unknown if k in claimed or (k in declared and not _resembles_ours(k))}

    def _with_preset(self, values: dict[str, Any]) -> dict[str, Any]:
        """conf/base lists every default, so a preset goes over those, and under the rest."""
        preset = flattened(PRESETS.get(str(values.get("preset")), {}))
        if not preset:
            return values
        files = [*self._files("parameters")[1].values(), self.runtime_params]
        named = {name for file in files for name in flattened(file)}
        given, defaults = flattened(values), flattened(Parameters().model_dump())
        for name, value in preset.items():
            if name not in named and given.get(name) == defaults.get(name):
                change = reduce(lambda inner, key: {key: inner}, reversed(name.split(".")), value)
                values = merged(values, change)
        return values

    @staticmethod
    def _soft_merge(config: dict[str, Any], env_config: dict[str, Any], *_: Any, **__: Any) -> Any:
        # Both are resolved already. Kedro's own merge would parse them again, slowly.
        return merged(config, env_config)

    def _get_conf_env_path(self, env: str) -> str:
        if self._protocol != "file":
            return super()._get_conf_env_path(env)
        return str(environment_folder(env, Path(self.conf_source)))


def _resembles_ours(key: object) -> bool:
    nested = {name.rpartition(".")[2] for name in Parameters.dotted_fields()}
    return key in nested or bool(get_close_matches(str(key), Parameters.model_fields, cutoff=0.75))
