"""Run many small matrix products on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock
from typing import Any

from threadpoolctl import ThreadpoolController

# The limit holds for the whole process, so two threads must not set and restore it in turns.
_LOCK = RLock()


@cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """More threads would only wait for each other, and for long on a busy machine."""
    with _LOCK, _libraries().limit(limits=1):
        yield
