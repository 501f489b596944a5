"""Run one function over many shards of work, here or on a Dask cluster."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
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
        # Inside a partial, Dask does not read a value's tuples and strings as tasks and keys.
        shared = client.submit(partial(_unchanged, work), pure=False)
        running = {
            client.submit(partial(_apply, shard, threads), shared, pure=False): shard
            for shard in shards
        }
        # Nodes on other threads have clients of their own, so none is the default.
        for future in distributed.as_completed(running, loop=client.loop):
            yield running.pop(future), future.result()
            future.release()


def _unchanged(value: Any) -> Any:
    return value


def _apply(shard: Shard, threads: int | None, work: Callable[[Shard], Result]) -> Result:
    if threads:
        import torch

        torch.set_num_threads(threads)
    return work(shard)
