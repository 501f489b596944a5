"""What Kedro is configured with: the parameters' loader, the hooks, and the plan of a run."""

from whyrec.framework._config import ConfigLoader
from whyrec.framework._hooks import RunHooks, command, selection_flags
from whyrec.framework._plan import Plan

__all__ = ["ConfigLoader", "Plan", "RunHooks", "command", "selection_flags"]
