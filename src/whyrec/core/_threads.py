"""What threads share safely: turns at a user's own code, and the stopping of a search."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from threading import Lock, RLock
from typing import Any
from weakref import WeakValueDictionary

# Called before each scoring. A thread may set one that raises, to end its own search.
before_scoring: ContextVar[Callable[[], None]] = ContextVar("before_scoring", default=lambda: None)

# When the verb that is running was called, by the monotonic clock. A deadline counts from it.
asked_at: ContextVar[float | None] = ContextVar("asked_at", default=None)

# Held over a late import. Two threads that enter one library's cycle of imports can both fail.
importing = RLock()

_turns: WeakValueDictionary[int, Any] = WeakValueDictionary()
_turns_lock = Lock()


def turn_of(code: Any) -> AbstractContextManager[Any]:
    """The lock to hold while calling `code`, whichever run or node calls it."""
    # The methods of one object share its state.
    owner = getattr(code, "__self__", code)
    with _turns_lock:
        return _turns.setdefault(id(owner), RLock())
