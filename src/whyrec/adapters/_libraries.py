"""The optional libraries."""

from importlib.util import find_spec

from whyrec.core import WhyrecError


def require_library(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise WhyrecError(
            f'This adapter needs {module}. Install whyrec with its extra: pip install ".[{extra}]"'
        )
