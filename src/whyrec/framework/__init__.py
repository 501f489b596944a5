"""What Kedro is configured with (the loader, the context and the hooks), and what is fresh."""

from whyrec.framework._commands import command, selection_flags
from whyrec.framework._config import ConfigLoader
from whyrec.framework._freshness import Freshness
from whyrec.framework._hooks import RunHooks
from whyrec.framework._session import ProjectContext

__all__ = ["ConfigLoader", "Freshness", "ProjectContext", "RunHooks", "command", "selection_flags"]
