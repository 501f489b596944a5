"""What some items have in common."""

import re
from collections import Counter

import numpy as np

from whyrec.data import Items
from whyrec.questions.catalogue._naming import items_by_label

_LEAST_MEMBERS, _WORDS_TRIED = 3, 10
# Most of a family must be among the items, and it must make up half of them.
_MOST, _HALF = 0.8, 0.5


def family_of(items: Items, members: np.ndarray, passing: np.ndarray) -> str | None:
    """A clause that names the category, label or title word that sets the `members` apart.

    They are compared with the other items that `passing` marks.
    """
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
    others = {name: int((passing & ~is_member)[found].sum()) for name, found in families.items()}
    purity = {name: count / (count + others[name]) for name, count in counts.items() if count}
    least = max(_LEAST_MEMBERS, _HALF * len(members))
    fitting = [name for name in purity if counts[name] >= least and purity[name] >= _MOST]
    if not fitting:
        return None
    best = max(fitting, key=lambda name: counts[name] * purity[name])
    many = "All" if counts[best] == len(members) else f"{counts[best]:,}"
    return f"{many} of them {best}"
