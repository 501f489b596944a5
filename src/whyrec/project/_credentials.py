"""Secrets in Kedro's credentials files, for `${credentials:name}` in a parameter."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from omegaconf.resolvers import oc

from whyrec.core import WhyrecError
from whyrec.project._environments import BUILT_IN_CONF, environment_folder
from whyrec.runtime import hash_of, keep_secret


def _merged_files(pattern: str, env: str | None, conf_source: Path) -> Any:
    """Kedro reads conf/local only when no --env is given, but that is where secrets belong."""
    folders = [environment_folder(name, conf_source) for name in ("base", "local", env or "local")]
    files = [file for folder in folders for file in sorted(folder.rglob(f"{pattern}*.y*ml"))]
    return OmegaConf.merge({}, *map(OmegaConf.load, files))


def offer_credentials(env: str | None, conf_source: Path = BUILT_IN_CONF) -> None:
    """Lets parameters say `${credentials:name}`, or `${credentials:group.name}`."""

    def credential(name: str) -> Any:
        # Kedro allows environment variables in credentials, and nowhere else.
        is_lent = not OmegaConf.has_resolver("oc.env")
        OmegaConf.register_new_resolver("oc.env", oc.env, replace=True)
        try:
            value = OmegaConf.select(_merged_files("credentials", env, conf_source), name)
            value = OmegaConf.to_object(value) if OmegaConf.is_config(value) else value
        finally:
            if is_lent:
                OmegaConf.clear_resolver("oc.env")
        if value is None:
            raise WhyrecError(
                f"There is no credential '{name}'. Add it to conf/local/credentials.yml."
            )
        return keep_secret(value)

    OmegaConf.register_new_resolver("credentials", credential, replace=True)


def revealed(custom: dict[str, Any], env: str | None) -> dict[str, Any]:
    """A stored `explanation.custom`, with each hash that the environment still has the value of."""
    known: dict[str, Any] = {}
    # The environment may be gone, and only the user's own explainers need it.
    with suppress(WhyrecError, OmegaConfBaseException, yaml.YAMLError):
        offer_credentials(env)
        now = OmegaConf.select(
            _merged_files("parameters", env, BUILT_IN_CONF), "explanation.custom"
        )
        known = {hash_of(value): value for value in _leaves(OmegaConf.to_object(now))}

    def reveal(tree: Any) -> Any:
        if isinstance(tree, dict):
            return {key: reveal(value) for key, value in tree.items()}
        if isinstance(tree, list):
            return list(map(reveal, tree))
        return known.get(tree, tree)

    return reveal(custom)


def _leaves(tree: Any) -> list[Any]:
    if isinstance(tree, dict | list):
        parts = tree.values() if isinstance(tree, dict) else tree
        return [leaf for part in parts for leaf in _leaves(part)]
    return [tree]
