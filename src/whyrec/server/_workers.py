"""A thread for each kind of work, so that a slow search never holds up a quick answer."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, get_args

from starlette.exceptions import HTTPException

from whyrec.api import Run
from whyrec.core import before_scoring
from whyrec.server import _limits

Work = Literal["lookup", "what-if", "why", "audience", "overall"]


class _Stopped(BaseException):
    """Not an `Exception`, since a probe takes one of those as the recommender's refusal."""


class Worker:
    """Answers one request at a time, in the order of arrival."""

    def __init__(self, run: Run, kind: Work) -> None:
        self._kind, self._waiting = kind, 0
        self._thread = ThreadPoolExecutor(1, f"whyrec-{kind}", before_scoring.set, (self._check,))
        self._run = run
        self._unwanted, self._deadline = threading.Event(), 0.0
        self.is_closing = False

    async def ask(self, work: Callable[[Run], Any], has_left: Callable[[], Awaitable[bool]]) -> Any:
        """The result of `work`. It ends at its next score once its client `has_left`."""
        if self._waiting >= _limits.WAITING:
            raise HTTPException(
                429, f"{self._waiting} requests of the kind '{self._kind}' are waiting. Ask later."
            )
        unwanted = threading.Event()
        result = asyncio.wrap_future(self._thread.submit(self._do, work, unwanted))
        self._waiting += 1
        try:
            while not (await asyncio.wait([result], timeout=0.1))[0]:
                if self.is_closing:
                    raise HTTPException(503, "The server is stopping. Ask again once it is back.")
                if await has_left():
                    raise HTTPException(499, "The client left before the answer.")
            return result.result()
        finally:
            self._waiting -= 1
            result.cancel()
            unwanted.set()

    def _do(self, work: Callable[[Run], Any], unwanted: threading.Event) -> Any:
        self._unwanted, self._deadline = unwanted, time.monotonic() + _limits.SECONDS
        try:
            return work(self._run)
        except _Stopped:
            raise HTTPException(
                503,
                f"The answer took more than the limit of {_limits.SECONDS} s. Ask about fewer"
                " users or candidates, or use the command line, which has no limit.",
            ) from None

    def _check(self) -> None:
        if self._unwanted.is_set() or time.monotonic() > self._deadline:
            raise _Stopped

    def close(self) -> None:
        self._unwanted.set()
        self._thread.shutdown(cancel_futures=True)


class Workers(dict[Work, Worker]):
    def __init__(self, run: Run) -> None:
        run.warm_up()
        super().__init__({kind: Worker(run, kind) for kind in get_args(Work)})

    def dismiss_clients(self) -> None:
        """The server waits for every open request before it stops, and a search may be long."""
        for worker in self.values():
            worker.is_closing = True

    def close(self) -> None:
        for worker in self.values():
            worker.close()
