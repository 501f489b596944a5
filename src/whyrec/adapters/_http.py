"""A recommender behind an HTTP endpoint."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from whyrec.adapters._endpoint import Endpoint
from whyrec.adapters._ids import require_columns
from whyrec.adapters._json_form import items_json, read_scores, request_body
from whyrec.core import Query, Recommender, WhyrecError


def from_http(
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    timeout: float = 30,
    retries: int = 3,
    max_wait: float = 60,
    batch_size: int = 64,
    max_items: int = 5000,
    tolerance: float = 0,
    columns: Sequence[Any] | None = None,
    reads_history: bool = True,
    reads_listing: bool = True,
) -> Recommender:
    """An HTTP endpoint, as a `Recommender`.

    It is sent `{"queries": [{"user_id": ..., "history": [...]}], "items": [{...}]}` by POST, and
    answers `{"scores": [[...]]}`: a row a query, a score an item, and null for one filtered out.

    Args:
        url: Where to post. A redirect is never followed.
        headers: Sent with each request, and kept out of errors.
        timeout: The seconds to wait for a connection, and for each part of an answer.
        retries: How often to try again after a timeout, a lost connection, 408, 429, 500 or 502
            to 504.
        max_wait: The most seconds between tries, whatever `Retry-After` asks for.
        batch_size: The most queries in a request.
        max_items: The most item rows in a request.
        tolerance: The most by which a score differs between equal requests.
        columns: The item columns to send, with the id. By default, all.
        reads_history: False if the endpoint looks the user up by id, and ignores `history`.
        reads_listing: False if it reads only the items' ids.

    Examples:
        >>> service = whyrec.adapters.from_http(url, headers={"Authorization": "Bearer 1234"})
        >>> remote = whyrec.from_frames(interactions, items, recommender=service, top_k=2)
        >>> remote.recommend("ann").item_id[0]
        '3'
    """
    for name, count, least in (
        ("retries", retries, 0),
        ("batch_size", batch_size, 1),
        ("max_items", max_items, 1),
    ):
        if not isinstance(count, Integral) or count < least:
            raise WhyrecError(f"{name} is {count!r}, but must be a whole number from {least} up.")
    for name, value in {"timeout": timeout, "max_wait": max_wait, "tolerance": tolerance}.items():
        if not isinstance(value, Real) or not math.isfinite(value) or value < 0:
            raise WhyrecError(f"{name} is {value!r}, but must be a number from 0 up.")
    if not timeout:
        raise WhyrecError("timeout is 0. Give the seconds that the server may take.")
    if columns is not None:
        columns = [columns] if isinstance(columns, str) else list(columns)
        if not columns:
            raise WhyrecError("columns is empty. Give the id column at least.")
    endpoint = Endpoint(url, {} if headers is None else headers, timeout, retries, max_wait)
    return Http(
        endpoint, batch_size, max_items, columns, float(tolerance), reads_history, reads_listing
    )


@dataclass(eq=False)
class Http:
    endpoint: Endpoint
    batch_size: int
    max_items: int
    columns: list[Any] | None
    tolerance: float
    reads_history: bool
    reads_listing: bool

    why_no_history = (
        "the endpoint looks the user up by id. Make it score the history in each query, and drop"
        " reads_history=False"
    )

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        if self.columns is not None:
            require_columns(items, self.columns, "columns")
            items = items[self.columns]
        scores = np.empty((len(queries), len(items)))
        for left in range(0, len(items), self.max_items):
            rows = items_json(items.iloc[left : left + self.max_items])
            for top in range(0, len(queries), self.batch_size):
                block = scores[top : top + self.batch_size, left : left + self.max_items]
                block[:] = self._ask(queries[top : top + self.batch_size], rows, block.shape[1])
        return scores

    def _ask(self, queries: Sequence[Query], rows: str, row_count: int) -> np.ndarray:
        answer = self.endpoint.post(request_body(queries, rows))
        try:
            return read_scores(answer, (len(queries), row_count))
        except ValueError as error:
            raise WhyrecError(
                f'{self.endpoint.name} answered with {error}. It must return {{"scores": [[...]]}}:'
                " a row for each query, and in it a number or null for each item."
            ) from None
