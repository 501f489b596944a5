"""The schema of a user's files: how they are saved, and what each column is."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from whyrec.runtime import Settings

ROLES = ("user_id", "item_id", "timestamp", "rating", "text", "split", "title", "description")
# --params cannot hold a comma, and drops white space.
_SEPARATORS = {"comma": ",", "tab": "\t", "\\t": "\t", "space": " ", "semicolon": ";"}

Value = TypeVar("Value")
PerTable: TypeAlias = Value | dict[Literal["interactions", "items", "users"], Value]


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    """`User ID`, `userId` and `user_id` are one header."""
    return "".join(filter(str.isalnum, name.lower())) or name.strip()


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("should name an encoding, such as utf-8, cp1252 or utf-16") from None
    return name


def _separator(text: str) -> str:
    if not text or {*text} & {*'"\r\n'}:
        raise ValueError("should be what stands between cells, such as ; or :: or tab or comma")
    return _SEPARATORS.get(text, text)


def _date_format(text: str) -> str:
    if text not in ("iso", "epoch", "spreadsheet"):
        try:
            is_read = datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(text), text)
        except (ValueError, re.error):
            is_read = None
        if not is_read or is_read.year != 2001:
            raise ValueError("should be iso, epoch, spreadsheet or a pattern such as %d/%m/%Y")
    return text


Encoding = Annotated[str, AfterValidator(_encoding)]
Separator = Annotated[str, AfterValidator(_separator)]
Names = Annotated[
    list[str], BeforeValidator(lambda v: str(v).split() if type(v) in (str, int) else v)
]
Header = StrictBool | Annotated[int, Field(ge=1)] | Names
ColumnKind = Literal["text", "category", "labels", "number", "ignore"]


class FileSettings(Settings):
    """Which file is which, and how they are saved. A value may be given for each table."""

    interactions: str | None = None
    items: str | None = None
    users: str | None = None
    encoding: PerTable[Encoding] = "utf-8"
    separator: PerTable[Separator | None] = None
    header: PerTable[Header | None] = None
    quotes: PerTable[Literal["double", "backslash", "none"] | None] = None
    sheet: PerTable[str | None] = None
    records: PerTable[str | None] = None
    item_separator: Separator | None = None
    wide: Literal["rating", "quantity", "item_id"] | None = None
    properties: Annotated[Names, Field(min_length=2, max_length=2)] | None = None

    def of(self, table: str, name: str) -> Any:
        value = getattr(self, name)
        if isinstance(value, dict):
            return value.get(table, FileSettings.model_fields[name].default)
        # The names of one table's columns cannot serve both.
        names_columns = isinstance(value, list) or name == "records"
        return None if names_columns and table != "interactions" else value


class ColumnSettings(Settings):
    """Your header for each of our columns, the kinds of item columns, and their conventions."""

    user_id: str = "user_id"
    item_id: str = "item_id"
    catalogue_id: str | None = None
    profile_id: str | None = None
    timestamp: str | None = "timestamp"
    rating: str | None = "rating"
    rating_scale: tuple[float, float] | None = None
    quantity: str | None = "quantity"
    event: str | None = "event"
    text: str | None = "text"
    split: str | None = "split"
    title: str | None = "title"
    description: str | None = "description"
    kinds: dict[str, ColumnKind] = {}
    unlisted: Literal["infer", "ignore"] | None = None
    label_separators: dict[str, Separator] = {}
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["day_first", "month_first"] | None = None
    date_format: Annotated[str, AfterValidator(_date_format)] | None = None
    missing_ids: Names = []
    missing_item_ids: Names | None = None
    loose_ids: bool = False

    def missing(self, role: str) -> list[str]:
        """The ids that stand for no user, or for no item. Customer 0 says nothing of item 0."""
        if role == "user_id":
            return self.missing_ids
        words = [name for name in self.missing_ids if not re.fullmatch(r"[-\d.]*\d", name)]
        return words if self.missing_item_ids is None else self.missing_item_ids

    @property
    def is_written(self) -> bool:
        """Whether this is a whole schema, as `init` writes it, so that nothing is inferred."""
        return self.unlisted == "ignore"

    def our_name(self, header: str) -> str:
        yours = {role: own for role in ROLES if (own := getattr(self, role)) is not None}
        name = re.sub(r"[\s-]+", "_", header.strip().lower())
        known = {} if self.is_written else {header_key(role): role for role in yours}
        known |= {header_key(own): role for role, own in yours.items()}
        # A header that only looks like one of ours must not take its place.
        is_taken = name in (*ROLES, "shown_title")
        return known.get(header_key(header)) or f"other_{name}" * is_taken or name

    def for_items(self) -> "ColumnSettings":
        """The same, as it applies to a table of items."""
        of_lines = (role for role in ROLES if role not in ("title", "description"))
        roles = {role: role for role in of_lines} if self.is_written else {}
        return self.model_copy(update=roles | {"item_id": self.catalogue_id or self.item_id})


MAX_ITEM_WORDS = 200_000


# A shop keeps every user and item. The paper drops the rare ones, and shuffles equal times.
Protocol = Literal["shop", "paper"]


class SplitSettings(Settings):
    min_history: int = Field(15, ge=0)
    held_out: int = Field(5, ge=1)
