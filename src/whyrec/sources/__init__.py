"""Raw files and frames to plain tables. Only this package knows Amazon from Yelp."""

from whyrec.sources._amazon import AmazonSource
from whyrec.sources._aspect_file import read_aspect_lines
from whyrec.sources._download import download_missing
from whyrec.sources._files import data_files, parts_of
from whyrec.sources._frames import frame_interactions, frame_items, interaction_schema, items_of
from whyrec.sources._generated import generate, is_generated
from whyrec.sources._labels import split_labels, with_labels
from whyrec.sources._purchases import GeneratorSettings
from whyrec.sources._schema import SchemaRow
from whyrec.sources._settings import ColumnSettings, FileSettings
from whyrec.sources._source import Interaction, Mention, RawItems, Source, Tally, Tip
from whyrec.sources._survey import Survey
from whyrec.sources._tables import TablesSource, read_pairs
from whyrec.sources._yelp import DAYS, YelpSource

__all__ = [
    "DAYS",
    "AmazonSource",
    "ColumnSettings",
    "FileSettings",
    "GeneratorSettings",
    "Interaction",
    "Mention",
    "RawItems",
    "SchemaRow",
    "Source",
    "Survey",
    "TablesSource",
    "Tally",
    "Tip",
    "YelpSource",
    "data_files",
    "download_missing",
    "frame_interactions",
    "frame_items",
    "generate",
    "interaction_schema",
    "is_generated",
    "items_of",
    "parts_of",
    "read_aspect_lines",
    "read_pairs",
    "split_labels",
    "with_labels",
]
