"""The functions that `feature_extraction` runs."""

from typing import Any

import pandas as pd
from pyarrow.dataset import Dataset

from whyrec.data import require_users
from whyrec.models import RecommenderSettings
from whyrec.paper import (
    AspectMatrices,
    AspectSettings,
    CachedEncoding,
    Encoder,
    EncoderSettings,
    build_matrices,
    encode_corpus,
    mentions_in,
)
from whyrec.project import needs_aspects
from whyrec.runtime import Cache, Compute


def encode_text(
    items: pd.DataFrame,
    schema: dict[str, Any],
    splits: pd.DataFrame,
    cache: Cache,
    settings: EncoderSettings,
    model: str,
    ranker: str | None,
    compute: Compute,
) -> CachedEncoding:
    is_read = RecommenderSettings(model=model, ranker=ranker).reads_vectors
    if schema["protocol"] == "paper":
        # Encoding is most of a first run, so a corpus too small to train on stops before it.
        require_users(splits)
    fields = [name for name, kind in schema["fields"].items() if kind == "text" and is_read]
    encoding = encode_corpus(items, fields, Encoder(settings, compute), cache)
    encoding.about["is_read"] = is_read
    return encoding


def find_aspects(
    supplied: pd.DataFrame, interactions: Dataset, methods: list[str], model: str
) -> pd.DataFrame:
    needed = needs_aspects(methods, model)
    return mentions_in(interactions) if needed and supplied.empty else supplied


def build_aspect_matrices(
    mentions: pd.DataFrame, splits: pd.DataFrame, items: pd.DataFrame, settings: AspectSettings
) -> AspectMatrices:
    return build_matrices(mentions, splits, list(items.item_id), settings)
