"""Find users and items by id or by title."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whyrec.ranking import Model


class Directory:
    def __init__(self, model: Model) -> None:
        items, histories = model.items, model.histories
        self._users = histories.all_user_ids
        self._user_texts = [user_id.casefold() for user_id in self._users]
        # Among titles that fit equally, the best-known item is the likeliest to be meant.
        order = np.argsort(-model.popularity, kind="stable").tolist()
        self._items = [items.ids[item] for item in order]
        self._titles = [items.label(item) for item in order]
        both = zip(self._items, self._titles, strict=True)
        self._item_texts = [f"{item_id} {title}".casefold() for item_id, title in both]

    def search(self, text: str, limit: int) -> dict[str, Any]:
        users = _matches(text, self._users, self._user_texts)
        items = _matches(text, self._items, self._item_texts)
        return {
            "users": [self._users[n] for n in users[:limit]],
            "items": [{"id": self._items[n], "title": self._titles[n]} for n in items[:limit]],
            "user_count": len(users),
            "item_count": len(items),
        }


def _matches(text: str, ids: Sequence[str], texts: Sequence[str]) -> list[int]:
    """Those that have every word. The very id is first, and then that id in another case."""
    found: Sequence[int] = range(len(ids))
    for word in text.casefold().split():
        found = [n for n in found if word in texts[n]]
    text = text.strip()
    folded = text.casefold()
    return sorted(found, key=lambda n: (ids[n] != text, ids[n].casefold() != folded))
