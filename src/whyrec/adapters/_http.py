"""A recommender behind an HTTP endpoint."""

import math
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from whyrec.adapters._endpoint import Endpoint, Limits, Rejected
from whyrec.adapters._ids import require_columns
from whyrec.adapters._json_form import items_json, query_form, read_list, read_scores, request_body
from whyrec.core import NoAnswer, Query, Recommender, WhyrecError, asked_at, suggest
from whyrec.ranking import Stages

# A service that returns lists is likely to be the one that customers use.
_LIVE_RATE, _LIVE_DEADLINE = 10.0, 300.0
_WHY_NO_HISTORY = (
    "the endpoint looks the user up by id. Make it score the history in each query, and drop"
    " reads_history=False"
)


def from_http(
    url: str,
    *,
    returns: Literal["scores", "list"] = "scores",
    headers: Mapping[str, str] | None = None,
    max_rate: float | None = None,
    deadline: float | None = None,
    timeout: float = 30,
    retries: int = 3,
    max_wait: float = 60,
    batch_size: int = 64,
    max_items: int = 5000,
    tolerance: float = 0,
    columns: Sequence[Any] | None = None,
    query_columns: Sequence[Any] | None = None,
    reads_history: bool = True,
    reads_listing: bool | None = None,
) -> Recommender:
    """An HTTP endpoint, as a `Recommender`.

    It is sent `{"queries": [{"user_id": ..., "history": [...]}], "items": [{...}]}` by POST, and
    answers `{"scores": [[...]]}`: a row a query, a score an item, and null for one filtered out.
    A query also has its `events`, `profile` and `context`, where there are any.

    A service that `returns="list"` is sent one query, and answers `{"items": [...]}`: its ids,
    best first. It is one stage, `service`.

    Args:
        url: Where to post. A redirect is never followed.
        returns: "scores", or "list" for a service that gives only its final list.
        headers: Sent with each request, and kept out of errors.
        max_rate: The most requests a second. By default 10 for a list, and any number for scores.
        deadline: The most seconds for all the requests of one verb, such as `why`, with their
            waits. By default 300 for a list, and any number for scores.
        timeout: The seconds to wait for a connection, and for each part of an answer.
        retries: How often to try again after a timeout, a lost connection, 408, 429, 500 or 502
            to 504.
        max_wait: The most seconds between tries, whatever `Retry-After` asks for.
        batch_size: The most queries in a request.
        max_items: The most item rows in a request.
        tolerance: The most by which a score differs between equal requests.
        columns: The item columns to send, with the id. By default, all.
        query_columns: The columns of the events, profile and context to send. By default, all.
        reads_history: False if the endpoint looks the user up by id, and ignores `history`.
        reads_listing: False if it reads only the items' ids. That is the default for a list, so
            no item rows are sent.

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
    for name, limit in {"max_rate": max_rate, "deadline": deadline}.items():
        if limit is not None and not (isinstance(limit, Real) and limit > 0):
            raise WhyrecError(f"{name} is {limit!r}, but must be a number above 0, or math.inf.")
    if returns not in ("scores", "list"):
        raise WhyrecError(f"returns is {returns!r}. Give 'scores' or 'list'.")
    if (columns := _listed(columns)) == []:
        raise WhyrecError("columns is empty. Give the id column at least.")
    if returns == "list":
        max_rate, deadline = max_rate or _LIVE_RATE, deadline or _LIVE_DEADLINE
    limits = Limits(timeout, retries, max_wait, max_rate, deadline)
    endpoint = Endpoint(url, {} if headers is None else headers, limits)
    reads_listing = returns == "scores" if reads_listing is None else reads_listing
    client = _Client(endpoint, columns, _listed(query_columns))
    if returns == "list":
        return HttpList(client, reads_history, reads_listing)
    return Http(client, batch_size, max_items, float(tolerance), reads_history, reads_listing)


def _listed(headers: Sequence[Any] | None) -> list[Any] | None:
    return None if headers is None else [headers] if isinstance(headers, str) else list(headers)


def _start() -> float:
    """Outside a verb, as in a pipeline, each call has the whole deadline."""
    return asked_at.get() or time.monotonic()


@dataclass(eq=False)
class _Client:
    endpoint: Endpoint
    columns: list[Any] | None
    query_columns: list[Any] | None

    def items_json(self, items: pd.DataFrame) -> str:
        if self.columns is not None:
            require_columns(items, self.columns, "columns")
        return items_json(items if self.columns is None else items[self.columns])

    def query_form(self, query: Query) -> dict[str, Any]:
        parts = query.events, query.profile, query.context
        for header in self.query_columns or ():
            if any(parts) and not any(header in part for part in parts):
                known = suggest(str(header), (str(name) for part in parts for name in part))
                raise WhyrecError(f"query_columns: a query has no column {header!r}. {known}")
        return query_form(query, self.query_columns)

    def read(self, reader: Callable[[bytes], Any], answer: bytes, expected: str) -> Any:
        try:
            return reader(answer)
        except ValueError as error:
            raise NoAnswer(
                f"{self.endpoint.name} answered with {error}. It must return {expected}."
            ) from None


@dataclass(eq=False)
class Http:
    client: _Client
    batch_size: int
    max_items: int
    tolerance: float
    reads_history: bool
    reads_listing: bool

    why_no_history = _WHY_NO_HISTORY
    # Whether the server has answered a query that held more than an id and a history.
    _takes_more = False

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        scores, since = np.empty((len(queries), len(items))), _start()
        for left in range(0, len(items), self.max_items):
            rows = self.client.items_json(items.iloc[left : left + self.max_items])
            for top in range(0, len(queries), self.batch_size):
                block = scores[top : top + self.batch_size, left : left + self.max_items]
                block[:] = self.client.read(
                    partial(read_scores, shape=block.shape),
                    self._post(queries[top : top + self.batch_size], rows, since),
                    '{"scores": [[...]]}: a row for each query, and in it a number or null for'
                    " each item",
                )
        return scores

    def _post(self, queries: Sequence[Query], rows: str, since: float) -> bytes:
        """A server that refuses any key but `user_id` and `history` is sent only those."""

        def post(forms: list[dict[str, Any]]) -> bytes:
            return self.client.endpoint.post(request_body({"queries": forms}, rows), since)

        forms = list(map(self.client.query_form, queries))
        has_more = any(len(form) > 2 for form in forms)
        if self._takes_more or not has_more or self.client.query_columns is not None:
            return post(forms)
        try:
            answer = post(forms)
        except Rejected:
            plain_answer = post([query_form(query, ()) for query in queries])
            try:
                # The first failure may have been one that passes.
                answer = post(forms)
            except Rejected as error:
                self.client.query_columns = []
                warnings.warn(
                    "The endpoint answers only without events, profile and context, so none is"
                    f" sent. If it needs none, give from_http query_columns=[]. With them, {error}",
                    stacklevel=2,
                )
                return plain_answer
        self._takes_more = True
        return answer


class HttpList(Stages):
    why_no_history = _WHY_NO_HISTORY

    def __init__(self, client: _Client, reads_history: bool, reads_listing: bool) -> None:
        super().__init__(service=self._serve)
        self._client, self.reads_history, self.reads_listing = client, reads_history, reads_listing
        # A live service may well read a catalogue of its own.
        self.listing_untested = (
            None if reads_listing else "Its listing was not tested: the service is sent none."
        )

    def _serve(self, query: Query, items: pd.DataFrame) -> list[Any]:
        client = self._client
        rows = client.items_json(items) if self.reads_listing else None
        answer = client.endpoint.post(request_body(client.query_form(query), rows), _start())
        return client.read(read_list, answer, '{"items": [...]}: its ids, best first')
