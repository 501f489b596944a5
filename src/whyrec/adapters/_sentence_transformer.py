"""A sentence-transformers model, as a recommender that reads the items' text."""

from collections.abc import Sequence
from os import PathLike, fspath
from typing import Any, Self

import numpy as np
import pandas as pd

from whyrec.adapters._ids import Ids, ids_in, plain_header, require_columns
from whyrec.adapters._interactions import history_rows
from whyrec.adapters._libraries import require_library
from whyrec.core import Query, Recommender, WhyrecError, id_text
from whyrec.data import as_pandas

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
    that and the item's embedding. A model with prompts embeds the history as queries and the items
    as documents. Unedited texts are embedded once, and edited ones at each call.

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
    items = as_pandas(items)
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
    return _TextSimilarity(_loaded(model), ids, items, columns, batch_size, item_column)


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


def _has_two_roles(model: Any) -> bool:
    """Whether it embeds queries and documents in ways of their own."""
    from sentence_transformers.base.modules import Router

    prompted = any(model.prompts.get(name) for name in ("query", "document", "passage", "corpus"))
    return prompted or any(isinstance(module, Router) for module in model.modules())


class _TextSimilarity:
    costly_items = True

    def __init__(
        self,
        model: Any,
        ids: Ids,
        items: pd.DataFrame,
        columns: list[Any],
        batch_size: int,
        item_column: Any,
    ) -> None:
        import torch

        self.__name__ = type(model).__name__
        # The padding of a batch moves an embedding in its last digits.
        self.tolerance = max(1e-6, torch.finfo(model.dtype or torch.float32).eps)
        self._model, self._ids, self._columns, self._batch_size = model, ids, columns, batch_size
        self._texts, self._item_column = self._texts_of(items), item_column
        # The names of the model's methods for a history and for an item.
        roles = ("encode_query", "encode_document") if _has_two_roles(model) else ("encode",) * 2
        self._as_query, self._as_document = roles
        # Only these texts are kept, so a long search cannot fill the memory.
        self._kept = {role: dict.fromkeys(self._texts) for role in roles}

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        if not len(queries) or not len(items):
            return np.zeros((len(queries), len(items)), np.float32)
        histories = history_rows(queries, self._ids)
        past = np.unique(histories.indices)
        vectors = self._embed(self._texts_of(items), self._as_document)
        chosen = self._embed([self._texts[item] for item in past], self._as_query)
        sums = histories[:, past] @ chosen.reshape(len(past), vectors.shape[1])
        users = (sums / np.maximum(histories.getnnz(axis=1), 1)[:, None]).astype(np.float32)
        return self._model.similarity(users, vectors).cpu().numpy()

    def for_run(self, events: pd.DataFrame, top_k: int) -> tuple[Self, np.ndarray]:
        return self, np.ones(len(events), bool)

    def reading(self, table: Any) -> Self:
        return self

    def own_lists(
        self, queries: Sequence[Query], items: pd.DataFrame, length: int
    ) -> list[pd.Series | None]:
        """By the library's own search, on texts that are embedded anew."""
        from sentence_transformers.util import semantic_search

        ids = list(map(id_text, ids_in(items, self._item_column)))
        documents: Any = self._encode(self._texts_of(items), self._as_document)
        lists: list[pd.Series | None] = []
        for query in queries:
            texts = [self._texts[item] for item in np.unique(self._ids.known(query.history))]
            if not texts:
                lists.append(None)
                continue
            user, similarity = self._encode(texts, self._as_query).mean(0), self._model.similarity
            hits = semantic_search(user, documents, top_k=len(ids), score_function=similarity)[0]
            scores = pd.Series({ids[int(hit["corpus_id"])]: hit["score"] for hit in hits})
            lists.append(scores.drop(list(map(id_text, query.history)), errors="ignore"))
        return lists

    def why_different(self, query: Query) -> str:
        return (
            "The model embeds a text differently from one call to the next. Load it in float32,"
            " and make the adapter after any change to its prompts or weights."
        )

    def _texts_of(self, items: pd.DataFrame) -> list[str]:
        require_columns(items, self._columns, "text_columns")
        cells = (items[header].tolist() for header in self._columns)
        return [_text(row) for row in zip(*cells, strict=True)]

    def _encode(self, texts: list[str], role: str) -> np.ndarray:
        encode = getattr(self._model, role)
        embedded = encode(texts, batch_size=self._batch_size, show_progress_bar=False)
        return np.asarray(embedded, np.float32)

    def _embed(self, texts: list[str], role: str) -> np.ndarray:
        kept = self._kept[role]
        vectors: dict[str, Any] = {text: kept.get(text) for text in texts}
        if new := [text for text, vector in vectors.items() if vector is None]:
            vectors.update(zip(new, self._encode(new, role), strict=True))
            # A copy, since a row would keep all of its call's embeddings alive.
            kept.update((text, vectors[text].copy()) for text in new if text in kept)
        return np.array([vectors[text] for text in texts], np.float32)


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | np.ndarray):
        return " ".join(filter(None, map(_text, cell)))
    return "" if pd.isna(cell) else str(cell)
