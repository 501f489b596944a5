"""What Kedro is configured with: the parameters' loader, the context, the hooks, and the plan."""

from whyrec.framework._commands import command, selection_flags
from whyrec.framework._config import ConfigLoader
from whyrec.framework._hooks import RunHooks
from whyrec.framework._plan import Plan
from whyrec.framework._session import Context

__all__ = ["ConfigLoader", "Context", "Plan", "RunHooks", "command", "selection_flags"]
