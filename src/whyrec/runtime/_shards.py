"""Run one function over many shards of work, here or on a Dask cluster."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from whyrec.core import WhyrecError
from whyrec.runtime._settings import Compute

Shard = TypeVar("Shard")
Result = TypeVar("Result")


def map_shards(
    work: Callable[[Shard], Result], shards: Sequence[Shard], compute: Compute
) -> Iterator[tuple[Shard, Result]]:
    """Yield each shard with its result, in any order. `work` is sent to each worker once."""
    if not shards or not (compute.workers or compute.scheduler):
        yield from ((shard, work(shard)) for shard in shards)
        return
    try:
        import distributed
    except ImportError:
        raise WhyrecError(
            "compute.workers and compute.scheduler need Dask. Install whyrec with its extra:"
            ' pip install ".[dask]"'
        ) from None

    # Importing Dask sets its logger to INFO, which buries the progress bar.
    logging.getLogger("distributed").setLevel(logging.WARNING)
    with ExitStack() as stack:
        address = compute.scheduler or stack.enter_context(
            distributed.LocalCluster(
                n_workers=compute.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                memory_limit=0,
                silence_logs=logging.ERROR,
            )
        )
        try:
            client = stack.enter_context(distributed.Client(address, set_as_default=False))
        except OSError as error:
            raise WhyrecError(f"compute.scheduler: {error}. Check the address.") from None
        threads = max(1, (os.cpu_count() or 1) // compute.workers) if compute.workers else None
        # A task, not scattered data: the scheduler can make it again when a worker dies.
        shared = client.submit(_prepare, _Opaque(work), threads, pure=False)
        # Nodes on other threads have clients of their own, so none is the default.
        running = distributed.as_completed(loop=client.loop)
        numbers: dict[str, int] = {}
        waiting = iter(enumerate(shards))

        def submit_next() -> None:
            for number, shard in waiting:
                future = client.submit(_apply, shared, _Opaque(shard), pure=False)
                numbers[future.key] = number
                running.add(future)
                break

        # A short queue keeps finished results from piling up in the workers' memory.
        for _ in range(4 * max(1, len(client.nthreads()))):
            submit_next()
        for future in running:
            submit_next()
            yield shards[numbers.pop(future.key)], future.result()
            future.release()


class _Opaque:
    """Keeps Dask from reading the tuples and strings inside a value as tasks and keys."""

    def __init__(self, value: Any, threads: int | None = None) -> None:
        self.value, self.threads = value, threads


def _prepare(work: _Opaque, threads: int | None) -> _Opaque:
    return _Opaque(work.value, threads)


def _apply(work: _Opaque, shard: _Opaque) -> Any:
    if work.threads:
        import torch

        torch.set_num_threads(work.threads)
    return work.value(shard.value)
