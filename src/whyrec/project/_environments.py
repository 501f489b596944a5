"""Where configuration lies."""

from pathlib import Path

from whyrec.core import WhyrecError, suggest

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
    raise WhyrecError(f"--env: there is no environment '{env}'. {suggest(env, known)}")
