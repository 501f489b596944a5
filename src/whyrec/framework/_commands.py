"""The command line that repeats a run."""

from typing import Any

import yaml

from whyrec.project import flattened
from whyrec.runtime import concealed, shell_command


def command(env: str | None, overrides: dict[str, Any] | None, *flags: str) -> str:
    """The command line that repeats a run's environment and parameters, without secrets."""
    words = ["whyrec", "run", *flags]
    if env not in (None, "local"):
        words += ["--env", str(env)]
    if overrides:
        shown = flattened(concealed(overrides))
        words += ["--params", ",".join(f"{k}={_typed(v)}" for k, v in shown.items())]
    return shell_command(words)


def _typed(value: Any) -> str:
    if isinstance(value, str):
        return value
    return yaml.safe_dump(value, default_flow_style=True).splitlines()[0]


def selection_flags(run: dict[str, Any]) -> list[str]:
    options = {"pipeline_names": "pipelines", "node_names": "nodes"}
    plain = ("tags", "from_nodes", "to_nodes", "from_inputs", "to_outputs")
    options |= {key: key.replace("_", "-") for key in plain}
    flags = [
        f"--{flag}={','.join(sorted(run[key]))}" for key, flag in options.items() if run.get(key)
    ]
    pins = ",".join(
        f"{name}:{version}" for name, version in (run.get("load_versions") or {}).items()
    )
    return [*flags, f"--load-versions={pins}"] if pins else flags
