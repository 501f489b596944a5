"""What a search proposes, and the verified result."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import pandas as pd
import pyarrow as pa

from whyrec.explainers._edits import Edit, Edits, describe_all
from whyrec.features import Items, short_title

LIST_NAMES = {"sampled": "a sampled list", "catalogue": "the catalogue", "given": "the given items"}
PROOFS = {
    "smallest": "No smaller set of the allowed edits works.",
    "fewest_removals": "No edit can be dropped, and no smaller set of removals works.",
    "irreducible": "No edit can be dropped.",
}


def item_name(item_id: str, listing: Mapping[str, Any]) -> str:
    title = short_title(listing)
    return f'"{title}"' if title else f"Item {item_id}"


@dataclass
class Proposal:
    """A search's answer. Only the verifier says whether it works."""

    edits: Edits = ()
    reason: str | None = None
    calls: int = 0
    proof: str | None = None
    alternatives: tuple[Edits, ...] = ()


@dataclass(frozen=True)
class Explanation:
    """The result for one user and item, found or not. It prints as a sentence."""

    user_id: str
    item_id: str
    method: str
    recommender: str
    candidates: str
    found: bool
    verified: bool
    reason: str | None
    size: int
    edits: Edits
    edited_item: dict[str, Any] | None
    score_before: float
    score_after: float | None
    margin_score: float | None
    rank_before: int
    rank_after: int | None
    seconds: float
    top_k: int
    proof: str | None
    calls: int
    alternatives: tuple[Edits, ...]
    _listing: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def __str__(self) -> str:
        item = item_name(self.item_id, self._listing)
        text = f"{item} is #{self.rank_before} for {self.user_id} in {LIST_NAMES[self.candidates]}."
        if not self.found:
            return f"{text} No explanation: {self.reason}."
        changes = f"the edit{'s' * (self.size > 1)} ({describe_all(self.edits, self._listing)})"
        if not self.verified:
            return f"{text} Not verified: after {changes}, the real item is #{self.rank_after}."
        move = "rises" if self.rank_before > self.top_k else "falls"
        return f"{text} It {move} to #{self.rank_after} after {changes}."

    def _repr_html_(self) -> str:
        from whyrec.reporting import result_html

        return result_html(str(self), self._listing, self.edits)

    def to_dict(self) -> dict[str, Any]:
        """The columns as plain JSON values."""
        row = {f.name: getattr(self, f.name) for f in fields(self) if not f.name.startswith("_")}
        row["edits"] = [asdict(edit) for edit in self.edits]
        row["alternatives"] = [[asdict(edit) for edit in other] for other in self.alternatives]
        return row


_EDIT = pa.struct(
    [(name, pa.string()) for name in ("kind", "field", "before", "after")]
    + [("start", pa.int64()), ("end", pa.int64())]
)
_TYPES = {
    **dict.fromkeys(("found", "verified"), pa.bool_()),
    **dict.fromkeys(("size", "rank_before", "rank_after", "top_k", "calls"), pa.int64()),
    **dict.fromkeys(("score_before", "score_after", "margin_score", "seconds"), pa.float64()),
    "edits": pa.list_(_EDIT),
    "alternatives": pa.list_(pa.list_(_EDIT)),
}
SCHEMA = pa.schema(
    (f.name, _TYPES.get(f.name, pa.string())) for f in fields(Explanation) if f.name != "_listing"
)


def to_row(explanation: Explanation) -> dict[str, Any]:
    row = explanation.to_dict()
    if row["edited_item"] is not None:
        row["edited_item"] = json.dumps(row["edited_item"], ensure_ascii=False, default=str)
    return row


def to_table(rows: list[dict[str, Any]], notes: dict[str, Any]) -> pd.DataFrame:
    """`notes` are about the whole table: its settings, its stability, or why it is empty."""
    table = pa.Table.from_pylist(rows, SCHEMA).to_pandas(types_mapper=pd.ArrowDtype)
    table.attrs = notes
    return table


def from_table(table: pd.DataFrame, items: Items) -> list[Explanation]:
    rows = pa.Table.from_pandas(table, SCHEMA).to_pylist()
    return [_from_row(row, items.listing(items.position(row["item_id"]))) for row in rows]


def _from_row(row: Mapping[str, Any], listing: Mapping[str, Any]) -> Explanation:
    return Explanation(
        **{
            **row,
            "edits": _edits(row["edits"]),
            "alternatives": tuple(map(_edits, row["alternatives"])),
            "edited_item": json.loads(row["edited_item"] or "null"),
            "_listing": listing,
        }
    )


def _edits(stored: Iterable[Mapping[str, Any]]) -> Edits:
    return tuple(Edit(**edit) for edit in stored)
