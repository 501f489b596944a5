"""The JSON that `from_http` sends, and the JSON that it takes back."""

import json
import math
from collections.abc import Collection, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from whyrec.core import Query


def items_json(items: pd.DataFrame) -> str:
    headers = [str(header) for header in items.columns]
    columns = (map(_plain, column.tolist()) for _, column in items.items())
    return _dumps([dict(zip(headers, row, strict=True)) for row in zip(*columns, strict=True)])


def query_form(query: Query, columns: Collection[Any] | None) -> dict[str, Any]:
    """With those `columns` of its events, profile and context, or all. No part is sent empty."""
    form = {"user_id": _plain(query.user_id), "history": _plain(query.history)}
    for name in ("events", "profile", "context"):
        part = getattr(query, name)
        if sent := {str(h): _cells(part[h]) for h in part if columns is None or h in columns}:
            form[name] = sent
    return form


def _cells(value: Any) -> Any:
    # This is many times quicker than cell by cell, and a search sends each history often.
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and np.isfinite(value).all():
        return value.tolist()
    return _plain(value)


def request_body(form: Mapping[str, Any], items: str | None) -> bytes:
    """`items` comes from `items_json`, since many requests share it."""
    text = _dumps(form)
    return (text if items is None else f'{text[:-1]},"items":{items}}}').encode()


def _dumps(value: Any) -> str:
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def _plain(value: Any) -> Any:
    """A value that strict JSON can hold. pandas' own writer would round floats."""
    if isinstance(value, str | int):
        return value
    if isinstance(value, float | np.floating | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple | np.ndarray | ExtensionArray | set | frozenset):
        parts = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [_plain(part) for part in parts]
    if isinstance(value, Mapping):
        return {str(key): _plain(part) for key, part in value.items()}
    if pd.isna(value) is True or pd.isna(value) is np.True_:
        return None
    if isinstance(value, timedelta | np.timedelta64):
        return pd.Timedelta(value).isoformat()
    if isinstance(value, date | time | np.datetime64):
        return (pd.Timestamp(value) if isinstance(value, np.datetime64) else value).isoformat()
    return value.item() if isinstance(value, np.integer | np.bool_) else str(value)


def _field(body: bytes, name: str) -> Any:
    try:
        answer = json.loads(body)
    except ValueError:
        raise ValueError("something that is not JSON") from None
    return answer.get(name) if isinstance(answer, dict) else None


def read_list(body: bytes) -> list[Any]:
    """A response's ids. A ValueError says what it holds instead."""
    if not isinstance(ids := _field(body, "items"), list):
        raise ValueError('JSON with no list under "items"')
    if not set(map(type, ids)) <= {int, float, str}:
        raise ValueError("an id that is neither a number nor a string")
    return ids


def read_scores(body: bytes, shape: tuple[int, int]) -> np.ndarray:
    """A response's scores, with -inf for null. A ValueError says what it holds instead."""
    rows = _field(body, "scores")
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        raise ValueError('JSON with no list of lists under "scores"')
    if len(rows) != shape[0]:
        raise ValueError(f"{len(rows)} rows of scores for {shape[0]} queries")
    for row in rows:
        if len(row) != shape[1]:
            raise ValueError(f"{len(row)} scores for {shape[1]} items")
        if not set(map(type, row)) <= {int, float, type(None)}:
            raise ValueError("a score that is not a number")
    scores = np.array([[-np.inf if x is None else x for x in row] for row in rows], np.float64)
    if not (scores < np.inf).all():
        raise ValueError("a score of NaN or Infinity")
    return scores
