"""What some items have in common."""

import re
from collections import Counter

import numpy as np

from whyrec.data import Items
from whyrec.questions.catalogue._naming import items_by_label

_LEAST_MEMBERS, _WORDS_TRIED = 3, 10
# Most of a family must be among the items, and it must make up half of them.
_MOST, _HALF = 0.8, 0.5


def family_of(items: Items, members: np.ndarray) -> str | None:
    """A clause that names the category, label or title word that sets the `members` apart."""
    families = {
        f'have the {column} "{label}"': found
        for (column, label), found in items_by_label(items).items()
    }
    if "title" in items.table:
        titles = items.table.title.astype("string").fillna("").reset_index(drop=True)
        words = Counter(
            word for title in titles[members] for word in dict.fromkeys(re.findall(r"\w+", title))
        )
        for word, _ in words.most_common(_WORDS_TRIED):
            has_word = titles.str.contains(rf"(?<!\w){word}(?!\w)", case=False)
            families[f'have "{word}" in their title'] = np.flatnonzero(has_word)
    is_member = np.zeros(len(items.ids), bool)
    is_member[members] = True
    counts = {name: int(is_member[found].sum()) for name, found in families.items()}
    least = max(_LEAST_MEMBERS, _HALF * len(members))
    fitting = [n for n, count in counts.items() if count >= max(least, _MOST * len(families[n]))]
    if not fitting:
        return None
    best = max(fitting, key=lambda name: counts[name] ** 2 / len(families[name]))
    many = "All" if counts[best] == len(members) else f"{counts[best]:,}"
    others = len(families[best]) - counts[best]
    return f"{many} of them {best}, as do {others:,} others" if others else f"{many} of them {best}, and no other item does"
