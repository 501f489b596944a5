"""What `improve` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

from whyrec.core import Edits, as_html
from whyrec.wording import LIST_NAMES, capitalised, describe_all, item_name, listed

CAVEAT = "These edits describe the model. Make only those that keep the listing true."
_USERS_NAMED = 3


@dataclass(frozen=True)
class Advice:
    """Edits to an item, and their effect on `users` whom the search did not see.

    There are edits only if they gain more of those users than chance would.

    Attributes:
        item_id: The item.
        candidates: What it was ranked among: "catalogue", "sampled" or "given".
        top_k: The length of the top list.
        edits: The changes, each an `Edit`. Empty if none held up.
        edited_item: The whole item after them.
        users: How many users the effect was measured on.
        lists_before: How many of them had the item in their top K.
        gained: How many have it only after the edits.
        lost: How many had it only before.
        encoder_precision: What the recommender's text encoder ran in, as in `Explanation`.
        as_of: For a stored run, up to when its data runs, and whether it is out of date.
        gained_users: The ids of the users who are gained, those farthest past the margin first.

    Examples:
        >>> fans = interactions.iloc[[2] * 8].assign(user_id=range(8))
        >>> shop = whyrec.from_frames(fans, items, recommender=same_material)
        >>> advice = shop.improve(6, words=["enamel", "oak"], k=1)
        >>> advice.edited_item["title"], advice.users, len(advice.gained_users)
        ('Cotton tea towel oak', 4, 4)
    """

    item_id: str
    candidates: str
    top_k: int
    edits: Edits
    edited_item: dict[str, Any]
    users: int
    lists_before: int
    gained: int
    lost: int
    encoder_precision: str | None = None
    as_of: str | None = None
    gained_users: tuple[str, ...] = ()
    _listing: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    _title: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        return " ".join(filter(None, [self._outcome(), self.as_of]))

    def _outcome(self) -> str:
        item = capitalised(item_name(self.item_id, self._title))
        now = (
            f"{item} is in the top {self.top_k} of {LIST_NAMES[self.candidates]} for"
            f" {self.lists_before} of {self.users} users whom the search did not see."
        )
        if not self.edits:
            return f"{now} No edit held up: none was found that gains beyond chance."
        changes = describe_all(self.edits, self._listing, {})
        effect = f"The edits ({changes}) gain {self.gained} and lose {self.lost}."
        return " ".join(filter(None, [now, effect, self._who_is_gained(), CAVEAT]))

    def _who_is_gained(self) -> str:
        named = list(self.gained_users[:_USERS_NAMED])
        if len(self.gained_users) > len(named):
            named.append(f"{len(self.gained_users) - len(named):,} more")
        return f"They bring it to users {listed(named)}." if named else ""

    def _repr_html_(self) -> str:
        return as_html(str(self), self._listing, self.edits)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values."""
        row = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        edits = [asdict(edit) for edit in self.edits]
        return row | {"edits": edits, "gained_users": list(self.gained_users), "caveat": CAVEAT}
