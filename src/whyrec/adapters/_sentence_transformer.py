"""A sentence-transformers model, as a recommender that reads the items' text."""

from collections.abc import Sequence
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from whyrec.adapters._ids import Ids, ids_in, plain_header, require_columns
from whyrec.adapters._interactions import history_rows
from whyrec.adapters._libraries import require_library
from whyrec.core import Query, Recommender, WhyrecError

_TEXT_COLUMNS = ("title", "description", "text")


def from_sentence_transformer(
    model: Any,
    items: pd.DataFrame,
    text_columns: Sequence[Any] | str | None = None,
    *,
    batch_size: int = 32,
    item_column: Any = None,
) -> Recommender:
    """A sentence-transformers model, as a `Recommender`.

    The user is the mean of their history's embeddings, and a score is `model.similarity` between
    that and the item's embedding. Unedited texts are embedded once, and edited ones at each call.

    Args:
        model: A `SentenceTransformer`, or the name or folder of one.
        items: Your item table, which holds the text of the history's items.
        text_columns: The columns whose cells, joined by spaces, are an item's text. By default,
            those of `title`, `description` and `text` that there are.
        batch_size: How many texts are embedded at once.
        item_column: The items' id column, if it is not `item_id`.

    Examples:
        >>> alike = whyrec.adapters.from_sentence_transformer(encoder_folder, items)
        >>> by_text = whyrec.from_frames(interactions, items, recommender=alike, top_k=1)
        >>> best = by_text.recommend("ann").item_id[0]
        >>> by_text.explain("ann", best, method="history").verified
        True
    """
    require_library("sentence_transformers", "sentence-transformers")
    if not isinstance(items, pd.DataFrame) or items.empty:
        raise WhyrecError("items must be a DataFrame with a row for each item.")
    if not isinstance(batch_size, int) or batch_size < 1:
        raise WhyrecError(f"batch_size is {batch_size!r}, but must be a whole number from 1 up.")
    if text_columns is None:
        text_columns = [header for header in items if plain_header(header) in _TEXT_COLUMNS]
    columns = [text_columns] if isinstance(text_columns, str) else list(text_columns)
    if not columns:
        raise WhyrecError(
            "The items have no title, description or text. Give text_columns=, from:"
            f" {', '.join(map(str, items.columns))}."
        )
    require_columns(items, columns, "text_columns")
    ids = Ids(ids_in(items, item_column), "items", "Give the adapter the same items as the run.")
    return _TextSimilarity(_loaded(model), ids, items, columns, batch_size)


def _loaded(model: Any) -> Any:
    from sentence_transformers import SentenceTransformer

    if isinstance(model, SentenceTransformer):
        return model
    if not isinstance(model, str | PathLike):
        raise WhyrecError(
            f"model is a {type(model).__name__}. Give a SentenceTransformer, or its name or folder."
        )
    try:
        return SentenceTransformer(fspath(model))
    except (OSError, ValueError) as error:
        raise WhyrecError(
            f"model: cannot load '{model}'. Check the name or folder. {error}"
        ) from error


class _TextSimilarity:
    costly_items = True
    # The padding of a batch moves an embedding in its last digits.
    tolerance = 1e-6

    def __init__(
        self, model: Any, ids: Ids, items: pd.DataFrame, columns: list[Any], batch_size: int
    ) -> None:
        self.__name__ = type(model).__name__
        self._model, self._ids, self._columns, self._batch_size = model, ids, columns, batch_size
        self._texts = self._texts_of(items)
        # Only these texts are kept, so a long search cannot fill the memory.
        self._kept: dict[str, np.ndarray | None] = dict.fromkeys(self._texts)

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        if not len(queries) or not len(items):
            return np.zeros((len(queries), len(items)), np.float32)
        histories = history_rows(queries, self._ids)
        past = np.unique(histories.indices)
        vectors = self._embed([*(self._texts[item] for item in past), *self._texts_of(items)])
        sums = histories[:, past] @ vectors[: len(past)]
        users = (sums / np.maximum(histories.getnnz(axis=1), 1)[:, None]).astype(np.float32)
        return self._model.similarity(users, vectors[len(past) :]).cpu().numpy()

    def _texts_of(self, items: pd.DataFrame) -> list[str]:
        require_columns(items, self._columns, "text_columns")
        cells = (items[header].tolist() for header in self._columns)
        return [_text(row) for row in zip(*cells, strict=True)]

    def _embed(self, texts: list[str]) -> np.ndarray:
        vectors: dict[str, Any] = {text: self._kept.get(text) for text in texts}
        if new := [text for text, vector in vectors.items() if vector is None]:
            embedded = self._model.encode(new, batch_size=self._batch_size, show_progress_bar=False)
            vectors.update(zip(new, np.asarray(embedded, np.float32), strict=True))
            # A copy, since a row would keep all of its call's embeddings alive.
            self._kept.update((text, vectors[text].copy()) for text in new if text in self._kept)
        return np.array([vectors[text] for text in texts])


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | np.ndarray):
        return " ".join(filter(None, map(_text, cell)))
    return "" if pd.isna(cell) else str(cell)
