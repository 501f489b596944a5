"""Work on many users, a shard at a time, here or on Dask."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from whyrec.questions.catalogue._lists import Lister
from whyrec.ranking import ListRule, Model
from whyrec.runtime import Compute, map_shards, progress

Result = TypeVar("Result")

# A shard holds each of its users' scores at once.
_SCORES_A_SHARD, _MOST_USERS_A_SHARD = 2_000_000, 2000


@dataclass(frozen=True)
class Pass:
    """Whose lists are ranked, and where. A worker gets a stored model from `load`."""

    model: Model
    rule: ListRule
    compute: Compute = Compute()  # noqa: RUF009
    load: Callable[[Compute], Model] | None = None

    def over(
        self, user_ids: Sequence[str], work: Callable[[Lister, Sequence[str]], Result], label: str
    ) -> Iterator[Result]:
        """The result of `work` for each shard, in the users' order whoever finishes first."""
        size = min(_MOST_USERS_A_SHARD, 1 + _SCORES_A_SHARD // len(self.model.items.ids))
        shards = [(at, user_ids[at : at + size]) for at in range(0, len(user_ids), size)]
        is_here = not (self.compute.workers or self.compute.scheduler)
        source = self.model if is_here or self.load is None else self.load
        job = _Job(source, self.rule, self.compute, work)
        early, due = {}, 0
        with progress(None, label, "users", len(user_ids)) as bar:
            for (start, users), result in map_shards(job, shards, self.compute):
                bar.update(len(users))
                early[start] = result
                while due in early:
                    yield early.pop(due)
                    due += size


@dataclass
class _Job(Generic[Result]):
    source: Model | Callable[[Compute], Model]
    rule: ListRule
    compute: Compute
    work: Callable[[Lister, Sequence[str]], Result]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lister"}

    @cached_property
    def lister(self) -> Lister:
        source = self.source
        return Lister(source if isinstance(source, Model) else source(self.compute), self.rule)

    def __call__(self, shard: tuple[int, Sequence[str]]) -> Result:
        return self.work(self.lister, shard[1])
