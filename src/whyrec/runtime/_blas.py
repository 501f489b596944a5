"""Keep the threads of numerical libraries from wasting the processor."""

import os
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


def let_idle_threads_sleep() -> None:
    """For a command, before it imports NumPy or torch, which read these as they load.

    Their threads would otherwise spin between products, and on a busy machine hold each other up.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # It spins for two to this power of cycles. The default is 26.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
