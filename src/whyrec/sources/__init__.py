"""Raw files and frames to plain tables. Only this package knows Amazon from Yelp."""

from whyrec.sources._amazon import AmazonSource
from whyrec.sources._aspect_file import read_aspect_lines
from whyrec.sources._download import download_missing
from whyrec.sources._files import data_files
from whyrec.sources._frames import frame_interactions, frame_items, items_of, with_codes
from whyrec.sources._generated import generate, is_generated
from whyrec.sources._purchases import GeneratorSettings
from whyrec.sources._source import Interaction, Mention, RawItems, Source, Tally, Tip
from whyrec.sources._tables import ColumnSettings, TablesSource, read_pairs
from whyrec.sources._yelp import DAYS, YelpSource

__all__ = [
    "DAYS",
    "AmazonSource",
    "ColumnSettings",
    "GeneratorSettings",
    "Interaction",
    "Mention",
    "RawItems",
    "Source",
    "TablesSource",
    "Tally",
    "Tip",
    "YelpSource",
    "data_files",
    "download_missing",
    "frame_interactions",
    "frame_items",
    "generate",
    "is_generated",
    "items_of",
    "read_aspect_lines",
    "read_pairs",
    "with_codes",
]
