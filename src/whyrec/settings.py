"""Kedro's project settings."""

import warnings

from whyrec.framework import ConfigLoader, ProjectContext, RunHooks
from whyrec.project import BUILT_IN_CONF

# Kedro still calls what omegaconf 2.4 has renamed.
warnings.filterwarnings("ignore", ".*register_new_resolver")

HOOKS = (RunHooks(),)
CONTEXT_CLASS = ProjectContext
CONF_SOURCE = str(BUILT_IN_CONF)
CONFIG_LOADER_CLASS = ConfigLoader
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    "merge_strategy": {"parameters": "soft", "catalog": "soft"},
}
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry",)
