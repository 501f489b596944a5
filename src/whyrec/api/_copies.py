"""Copies of a `Run` that threads may use side by side.

A run's caches are not thread-safe, so each copy has its own. The arrays and the encoder's weights
are only read, and are shared. The user's own code is never assumed to be thread-safe.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from whyrec.api._run import Run
from whyrec.core import Query
from whyrec.recommenders import Model, VectorRecommender


def load_shared_parts(run: Run) -> None:
    """Load what is otherwise loaded on first use, so that the copies share it."""
    model = run._model
    model.items.listing(0)
    run.recommend(model.histories.all_user_ids[0])
    if model.declares.reads_listing:
        run._workspace.context().traits(0)
    if model.vectors and model.items.text_fields:
        model.vectors.catalogue.encode_sentences(["A first sentence."])


def copy_for_thread(
    run: Run, own_code: Executor, before_scoring: Callable[[], None], memory_mb: int
) -> Run:
    """`own_code` has one thread, on which every copy's calls to the user's code take turns.

    `before_scoring` may raise, to end a search. `memory_mb` bounds the copy's encoded sentences.
    """
    model, workspace = _ThreadModel(run._model, own_code, before_scoring, memory_mb), run._workspace
    return Run(model, workspace.parameters, workspace._tuned, None, workspace.is_generated)


class _ThreadModel(Model):
    def __init__(
        self, shared: Model, own_code: Executor, before_scoring: Callable[[], None], memory_mb: int
    ) -> None:
        vectors = shared.vectors and _own_vectors(shared.vectors, own_code, memory_mb)
        super().__init__(
            shared.name,
            vectors or shared.recommender,
            vectors.catalogue if vectors else shared.items,
            shared.histories,
            rows=shared.rows,
            user_keys=shared._user_keys,
            with_validation=shared.with_validation,
        )
        self._own_code, self._before_scoring = own_code, before_scoring

    def call(self, queries: Sequence[Query], rows: pd.DataFrame) -> np.ndarray:
        self._before_scoring()
        if self.vectors:
            return super().call(queries, rows)
        # A recommender may hand back a buffer that its next call overwrites.
        call = super().call
        return self._own_code.submit(lambda: call(queries, rows).copy()).result()

    def score_list(self, query: Query, items: np.ndarray) -> np.ndarray:
        self._before_scoring()
        return super().score_list(query, items)

    def score_lists(
        self, requests: Iterable[tuple[Query, np.ndarray]], plainly: bool = False
    ) -> Iterator[np.ndarray]:
        for scores in super().score_lists(requests, plainly):
            self._before_scoring()
            yield scores

    def score_changed(
        self, queries: Sequence[Query], edited: Sequence[tuple[int, Mapping[str, Any]]]
    ) -> np.ndarray:
        self._before_scoring()
        return super().score_changed(queries, edited)


def _own_vectors(
    shared: VectorRecommender, own_code: Executor, memory_mb: int
) -> VectorRecommender:
    items, head = copy(shared.catalogue), shared.head
    if items.text:
        items.encoder = items.text.encoder(
            items.compute.model_copy(update={"memory_mb": memory_mb})
        )
    if hasattr(head, "scorer"):
        head = copy(head)
        for name in ("logits", "logits_and_gradient"):
            if hasattr(head, name):
                setattr(head, name, _in_turn(getattr(shared.head, name), own_code))
    own = VectorRecommender(items, head, shared.half_life, shared.fixed_users)
    own.projected = shared.projected
    return own


def _in_turn(function: Callable[..., Any], own_code: Executor) -> Callable[..., Any]:
    return lambda *arguments: own_code.submit(function, *arguments).result()
