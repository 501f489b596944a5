"""What each endpoint takes, within its limits."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from whyrec.server import _limits

Id = Annotated[str, Field(max_length=_limits.ID_CHARACTERS)]
Text = Annotated[str, Field(max_length=_limits.TEXT_CHARACTERS)]


def _named_values(given: Any) -> Any:
    """An address gives each as `name=value`."""
    if not isinstance(given, list):
        return given
    if not all(isinstance(one, str) and "=" in one for one in given):
        raise ValueError("give each as name=value")
    return dict(one.split("=", 1) for one in given)


Values = Annotated[list[Id] | dict[Id, Id | bool | None], AfterValidator(_named_values)]


def _values(description: str) -> Any:
    return Field(
        [], max_length=_limits.IDS, description=f"{description} In an address, as name=value."
    )


def _ids(description: str, most: int = _limits.IDS) -> Any:
    return Field([], max_length=most, description=description)


class _Request(BaseModel):
    # A misspelt parameter would otherwise change nothing, without a word.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the `names` that have a value, as a verb's arguments."""
        return {name: value for name in names if (value := getattr(self, name))}


class Search(_Request):
    q: Id = Field("", description="An id, or words of a title.")
    limit: int = Field(8, ge=1, le=_limits.MATCHES, description="The most users, and items.")


class OneItem(_Request):
    item: Id = Field(description="The item's id.")


class _Ranked(_Request):
    k: int | None = Field(
        None, ge=1, le=_limits.TOP_K, description="The top list's length. By default the run's."
    )
    candidates: list[Id] = _ids("What is ranked: catalogue (the default), sampled, or item ids.")

    @property
    def among(self) -> str | list[str]:
        given = self.candidates or ["catalogue"]
        return given[0] if given in (["catalogue"], ["sampled"]) else given


class _Asker(_Ranked):
    user: Id | None = Field(None, description="The user's id. Leave it out for a visitor.")
    history: list[Id] = _ids("Item ids, oldest first, in place of the user's own history.")
    profile: Values = _values("Other values for columns of their profile.")
    context: Values = _values("Other values for the context.")


class Pair(_Asker, OneItem):
    over: Id | None = Field(None, description="Another item: why does it rank above that, or not?")


class WhatIf(_Asker):
    item: Id | None = Field(None, description="The item to follow, and whose listing changes.")
    remove: list[Id] = _ids("Items to take out of the history.")
    add: list[Id] = _ids("Items to add to the history, as its newest.")
    skip: list[Id] = _ids("Stages to leave out.")
    without: list[Id] = _ids("Traits to take out of the listing, as /api/item names them.")
    fields: dict[Id, Text | None] = Field(
        {}, max_length=_limits.IDS, description="New values for whole fields of the listing."
    )


class Exposure(_Ranked, OneItem):
    max_users: int | None = Field(
        None,
        ge=1,
        le=_limits.EXPOSURE_USERS,
        description="The size of a seeded sample of users. By default, what takes some seconds.",
    )


class Causes(Exposure):
    user: list[Id] = _ids("Only these users. By default, all whom /api/exposure ranks.")


class Advice(_Ranked, OneItem):
    word: list[Id] = _ids("Words that are true of the item, to add.", _limits.ADVICE_WORDS)
    max_edits: int = Field(3, ge=1, le=_limits.ADVICE_EDITS, description="The most edits.")
    max_users: int | None = Field(
        None,
        ge=2,
        le=_limits.ADVICE_USERS,
        description="Half of them guide the search, and the other half measure its result.",
    )


CHANGES = ("item", "remove", "add", "skip", "without", "fields", "profile", "context")
