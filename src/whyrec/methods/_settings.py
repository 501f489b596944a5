"""The parameters of whyrec's own methods."""

from typing import Literal

from pydantic import Field

from whyrec.runtime import Settings

# A greedy search weighs every word again for each edit that it adds.
GREEDY_EDITS = 500


class HistorySettings(Settings):
    budget: int | None = Field(None, ge=1, description="Queries a pair")
    alternatives: int = Field(0, ge=0)
    additions: int = Field(30, ge=0)
    prefer: Literal["removals", "additions"] = "removals"


class HistoryControlSettings(Settings):
    budget: int | None = Field(None, ge=1, description="Queries a pair")


class TraitsSettings(Settings):
    budget: int | None = Field(None, ge=1, description="Edited items scored a pair")
    alternatives: int = Field(2, ge=0)


class MinimalSettings(Settings):
    budget: int = Field(400, ge=1, description="Edited items scored a pair")
    exhaustive_words: int = Field(7, ge=0, le=16)
    width: int = Field(2, ge=1)
    replace_above: int = Field(4, ge=0)
    shortlist: int = Field(4, ge=1)
    alternatives: int = Field(0, ge=0)


class GreedySettings(Settings):
    budget: int = Field(400, ge=1, description="Items scored a pair, where there are no vectors")


class RandomSettings(Settings):
    budget: int = Field(200, ge=1, description="Items scored a pair, where there are no vectors")


class ValuesSettings(Settings):
    budget: int = Field(600, ge=1, description="Queries a pair, once each value was tried alone")


class FewestSettings(Settings):
    budget: int = Field(300, ge=1, description="Requests a pair, once each cause was tried alone")
