"""Cleaned tables to word vectors, item vectors and aspect matrices."""

from typing import Any

import pandas as pd
from kedro.pipeline import Node, Pipeline
from pyarrow.dataset import Dataset

from whyrec._cache import Cache
from whyrec._settings import Compute
from whyrec.features._aspect_extraction import mentions_in
from whyrec.features._aspects import AspectMatrices, AspectSettings, build_matrices
from whyrec.features._encoded_text import CachedEncoding, encode_corpus
from whyrec.features._encoder import Encoder, EncoderSettings
from whyrec.features._items import build_vectors
from whyrec.features._splits import require_users


def encode_text(
    items: pd.DataFrame,
    schema: dict[str, Any],
    splits: pd.DataFrame,
    cache: Cache,
    settings: EncoderSettings,
    needed: bool,
    compute: Compute,
) -> CachedEncoding:
    # Encoding is most of a first run, so a corpus too small to train on stops before it.
    require_users(splits)
    fields = [name for name, kind in schema["fields"].items() if kind == "text" and needed]
    return encode_corpus(items, fields, Encoder(settings, compute), cache)


def find_aspects(supplied: pd.DataFrame, interactions: Dataset, needed: bool) -> pd.DataFrame:
    return mentions_in(interactions) if needed and supplied.empty else supplied


def build_aspect_matrices(
    mentions: pd.DataFrame, splits: pd.DataFrame, items: pd.DataFrame, settings: AspectSettings
) -> AspectMatrices:
    return build_matrices(mentions, splits, list(items.item_id), settings)


def create_pipeline() -> Pipeline:
    encoding = ["params:encoder", "params:derived.needs_vectors", "params:compute"]
    return Pipeline(
        [
            Node(
                encode_text,
                ["items", "item_schema", "splits", "work_cache", *encoding],
                "encoded_text",
                name="encode_text",
            ),
            Node(
                build_vectors,
                ["items", "item_schema", "encoded_text", "params:features"],
                "item_vectors",
                name="build_item_vectors",
            ),
            Node(
                find_aspects,
                ["supplied_aspects", "interactions", "params:derived.needs_aspects"],
                "aspect_mentions",
                name="find_aspects",
                tags="counter",
            ),
            Node(
                build_aspect_matrices,
                ["aspect_mentions", "splits", "items", "params:aspects"],
                "aspect_matrices",
                name="build_aspect_matrices",
                tags="counter",
            ),
        ]
    )
