"""What each endpoint gives back, for the OpenAPI description. A test holds the answers to it."""

from dataclasses import fields
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from whyrec import core, questions
from whyrec.causes import KINDS


class _Response(BaseModel):
    model_config = ConfigDict(extra="forbid")


def _of_result(result: type, **others: Any) -> Any:
    """The form of a result's `to_dict()`. `others` are the keys that it adds, converts or drops."""
    public: dict[str, Any] = {f.name: f.type for f in fields(result) if f.name[0] != "_"}
    summary = (result.__doc__ or "").partition(".")[0] + "."
    typed: dict[str, Any] = {n: (kind, ...) for n, kind in (public | others).items() if kind}
    return create_model(result.__name__, __base__=_Response, __doc__=summary, **typed)


class Error(_Response):
    detail: str = Field(description="What is wrong, and what to do about it.")


class Named(_Response):
    id: str
    title: str = Field(description="The item's title, or its id if it has none.")


class Matches(_Response):
    users: list[str] = Field(description="The closest matches first, as for items.")
    items: list[Named]
    user_count: int = Field(description="How many users match, listed or not.")
    item_count: int


class ListingField(_Response):
    name: str
    kind: Literal["text", "number", "category", "labels", "hours"]
    value: str | float | None = Field(description="Labels have bars between them.")
    choices: list[str] = Field(description="A category's values, if there are at most 200.")


class ListingTrait(_Response):
    cause: str
    fields: list[str] = Field(description="Where it stands.")


class Item(Named):
    fields: list[ListingField] = Field(description="Those that a what-if may change.")
    traits: list[ListingTrait] = Field(description="Those that a what-if may take out.")


class Place(Named):
    rank: int | None = Field(description="Null if the item is not listed.")
    rank_before: int | None
    score: float | None = Field(description="Null if it is filtered out, or no candidate.")
    tied_with: int = Field(description="How many other candidates have the same score.")
    held_out: bool = Field(description="Whether the user went on to choose it.")


class Past(Named):
    state: Literal["kept", "removed", "added"]
    did: str = Field(description="What they did with it, such as `bought it (3 times)`.")


class Value(_Response):
    part: Literal["profile", "context"]
    name: str
    value: str | None
    own: str | None = Field(description="The value in the real request.")
    choices: list[str] = Field(description="The commonest values in the data.")


class Stage(_Response):
    stage: str
    rank: int | None = Field(description="The followed item's, after this stage.")
    skipped: bool
    is_ranker: bool


class Reranked(_Response):
    as_of: str | None = Field(description="Up to when a stored run's data runs.")
    top_k: int
    candidate_count: int
    top: list[Place] = Field(description="The top K after the changes.")
    dropped: list[Place] = Field(description="The items that have left it.")
    item: Place | None = Field(description="The item that was named.")
    history: list[Past] = Field(description="Each item once, by its last event, oldest first.")
    values: list[Value] = Field(description="The columns of the profile and the context.")
    stages: list[Stage]
    fields: dict[str, Any] = Field(description="The changed fields, as the recommender got them.")
    commands: dict[str, str] = Field(description="What repeats the answer, by language.")


class Influence(_Response):
    kind: str
    cause: str
    rank_without: int | None
    score_without: float | None


class Step(_Response):
    stage: str
    rank: int | None


class Rival(_Response):
    item_id: str
    title: str
    users: int


class Cause(_Response):
    kind: Literal["history", "trait"]
    cause_id: str = Field(description="A history item's id, or the trait itself.")
    cause: str
    users: int = Field(description="For how many of the users nothing of its kind lifts it more.")
    decisive: int = Field(description="For how many of those it leaves the top K without it.")


class Causes(_Response):
    users: int = Field(description="How many of the users have the item in their top K.")
    causes: list[Cause]


class Move(_Response):
    user: str
    rank_before: int | None
    rank: int | None


class Reached(_Response):
    top_k: int
    users: int = Field(description="How many were ranked. Those who have the item are left out.")
    is_sample: bool
    before: int = Field(description="How many of them have it in their top K as it is.")
    after: int
    gained: list[Move]
    lost: list[Move]


class MovedUser(_Response):
    user_id: str
    overlap: float = Field(description="The share of their top K that is in both lists.")
    item_id: str = Field(description="An item that entered or left it.")


class Diff(_Response):
    top_k: int
    overlap: float
    headline: str
    findings: list[str]
    notes: list[str]
    parts: dict[str, float] = Field(description="The share of the moves that each part caused.")
    groups: list[dict[str, Any]]
    users: list[MovedUser] = Field(description="The 100 whose lists changed most.")
    gained: list[dict[str, Any]] = Field(description="The 100 rows of `Diff.items` that rose most.")
    lost: list[dict[str, Any]]


class OldPlace(Named):
    rank: int


Change = _of_result(questions.Change, text=str, old_top=list[OldPlace])
Finding = _of_result(questions.Finding)
Audit = _of_result(
    questions.Audit,
    items=None,
    users=None,
    user_count=int,
    item_count=int,
    meanings=dict[str, str],
    findings=list[Finding],  # type: ignore[valid-type]
    items_by_cause=dict[str, int],
    groups=list[dict[str, Any]],
    commands=dict[str, str],
)
HistoryInfluence = _of_result(core.Influence, score_without=float | None)
Explanation = _of_result(
    core.Explanation,
    score_before=float | None,
    influences=list[HistoryInfluence],  # type: ignore[valid-type]
)
Why = _of_result(
    questions.Why,
    score=float | None,
    reasons=None,
    trace=list[Step] | None,
    other_traits=Explanation | None,
    **{kind.name: Explanation | None for kind in KINDS},
    influences=list[Influence],
    text=str,
)
Exposure = _of_result(
    questions.Exposure,
    ranks=dict[str, int],
    rivals=list[Rival],
    causes=list[Cause],
    text=str,
    commands=dict[str, str],
)
Advice = _of_result(
    questions.Advice,
    caveat=str,
    text=str,
    marked=list[Any],
    changes=list[str],
    fields=dict[str, Any],
    commands=dict[str, str],
)
