"""Items as editable features: cleaning, splits, the encoder, tabular features, aspects."""

from whyrec.features._aspect_extraction import mentions_in
from whyrec.features._aspects import AspectMatrices, AspectSettings, build_matrices
from whyrec.features._cleaning import CleaningSettings, clean_corpus
from whyrec.features._encoded_text import CachedEncoding, EncodedText, encode_corpus
from whyrec.features._encoder import Encoder, EncoderSettings
from whyrec.features._hours import WEEK_HOURS, open_hours, other_hours
from whyrec.features._items import (
    EncodedItems,
    FeatureSettings,
    Items,
    ItemVectors,
    Word,
    build_vectors,
    checked_listing,
    item_vector,
)
from whyrec.features._labels import label_cell, labels_in
from whyrec.features._lexicon import is_common_word, noun_starts
from whyrec.features._listings import clean_listings
from whyrec.features._replacements import Place, Replacer
from whyrec.features._splits import (
    Histories,
    SplitSettings,
    attach_tips,
    require_users,
    split_by_time,
)
from whyrec.features._tabular import Listing, TabularField, TabularLayout
from whyrec.features._terms import Key, Term, Terms
from whyrec.features._text import content_words, is_readable

__all__ = [
    "WEEK_HOURS",
    "AspectMatrices",
    "AspectSettings",
    "CachedEncoding",
    "CleaningSettings",
    "EncodedItems",
    "EncodedText",
    "Encoder",
    "EncoderSettings",
    "FeatureSettings",
    "Histories",
    "ItemVectors",
    "Items",
    "Key",
    "Listing",
    "Place",
    "Replacer",
    "SplitSettings",
    "TabularField",
    "TabularLayout",
    "Term",
    "Terms",
    "Word",
    "attach_tips",
    "build_matrices",
    "build_vectors",
    "checked_listing",
    "clean_corpus",
    "clean_listings",
    "content_words",
    "encode_corpus",
    "is_common_word",
    "is_readable",
    "item_vector",
    "label_cell",
    "labels_in",
    "mentions_in",
    "noun_starts",
    "open_hours",
    "other_hours",
    "require_users",
    "split_by_time",
]
