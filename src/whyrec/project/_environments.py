"""Where configuration lies."""

from pathlib import Path

from whyrec.core import WhyrecError, suggest
from whyrec.runtime import shell_command

_PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ inside the package; a checkout holds it at the top.
BUILT_IN_CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def environment_folder(env: str, conf_source: Path = BUILT_IN_CONF) -> Path:
    """`conf/ENV` under the current folder, or else the built-in one."""
    roots = (
        [conf_source]
        if env == "base" or conf_source != BUILT_IN_CONF
        else [Path("conf"), conf_source]
    )
    for root in roots:
        if (root / env).is_dir():
            return (root / env).resolve()
    if env == "local":
        return conf_source / "base"
    known = {path.name for root in roots for path in root.glob("*/")} - {"base", "local"}
    raise WhyrecError(
        f"--env: there is no environment '{env}' in {roots[0].absolute()}. {suggest(env, known)}"
    )


def nothing_stored(data_dir: str | Path) -> str:
    """What to tell someone who asks from the wrong folder, or before their first run."""
    own = sorted(
        path.parent.name
        for path in Path("conf").glob("*/parameters.yml")
        if not (BUILT_IN_CONF / path.parent.name).exists()
    )
    start = (
        f"start one: {shell_command(['whyrec', 'run', '--env', own[0]])}"
        if own
        else "start one: `whyrec init` for your own files, or `whyrec run` for the generated shop."
    )
    return (
        f"No trained run is stored in {Path(data_dir).absolute()}. Go to the folder that you ran"
        f" it in, or {start}"
    )
