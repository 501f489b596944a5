"""What a user did with an item, as a person would say it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from whyrec.wording._phrases import Titles, item_name, listed, shortened

# Each is the past tense and the participle, around the item's name.
Verb = tuple[str, str]
CHOSE: Verb = ("chose {}", "chosen {}")
BOUGHT: Verb = ("bought {}", "bought {}")
SENT_BACK: Verb = ("sent {} back", "sent {} back")
ORDERED_NONE: Verb = ("ordered 0 units of {}", "ordered 0 units of {}")
REVIEWED: Verb = ("reviewed {}", "reviewed {}")
DISLIKED: Verb = ("disliked {}", "disliked {}")
# For the types of event that are no purchase, by their English words. The first that fits is used.
_BY_TYPE: dict[str, Verb] = {
    r"dislik|thumbs?.?down|down.?vot": DISLIKED,
    r"not.?interested|dismiss|reject": ("dismissed {}", "dismissed {}"),
    r"(remov|delet).*(cart|basket)": ("took {} out of their cart", "taken {} out of their cart"),
    r"remov|delet|^un|hide": ("removed {}", "removed {}"),
    r"view|impression|^pv$": ("viewed {}", "viewed {}"),
    r"click|tap": ("clicked {}", "clicked {}"),
    r"cart|basket": ("put {} in their cart", "put {} in their cart"),
    r"wish|fav|sav|bookmark": ("saved {}", "saved {}"),
    r"like|thumbs?.?up": ("liked {}", "liked {}"),
    r"watch": ("watched {}", "watched {}"),
    r"play|listen|stream": ("played {}", "played {}"),
}
_MOST_DETAILED, _MOST_NAMED = 2, 5


@dataclass(frozen=True)
class Deeds:
    """A user's events with one item. They `took_to` it unless it went back or was rated low.

    `times`, `units` and `last` count the events that the verb names.
    """

    verb: Verb = CHOSE
    took_to: bool = True
    times: int = 1
    units: float | None = None
    last: str | None = None

    @property
    def details(self) -> str:
        parts = [f"{self.times:,} times"] if self.times > 1 else []
        parts += [f"{self.units:,.12g} units"] if self.units not in (None, self.times) else []
        parts += [f"last on {self.last}"] if self.last and self.times > 1 else []
        return f" ({', '.join(parts)})" if parts else ""

    @property
    def in_short(self) -> str:
        """As in `bought it (3 times, last on 4 May)`, for a list that names the item."""
        once = f" on {self.last}" if self.last and self.times == 1 else ""
        return self.verb[0].replace("{}", "it") + once + self.details


def verb_of_type(event_type: str) -> Verb:
    known = (verb for words, verb in _BY_TYPE.items() if re.search(words, event_type.lower()))
    name = event_type.replace("{}", "")
    return next(known, (f'had a "{name}" event on {{}}',) * 2)


def verb_of_rating(rating: float, scale: tuple[float, float] | None) -> Verb:
    if scale and scale[1] == 1:
        return DISLIKED if rating < sum(scale) / 2 else ("liked {}", "liked {}")
    if (scale[1] == 5 and scale[0] >= 0) if scale else 1 <= rating <= 5:
        stars = "1 star" if rating == 1 else f"{rating:g} stars"
        return f"gave {{}} {stars}", f"given {{}} {stars}"
    rated = f"rated {{}} {rating:g}" + (f" out of {scale[1]:g}" if scale and scale[0] >= 0 else "")
    return rated, rated


def what_they_did(deeds: Mapping[str, Deeds], title_of: Titles, participle: bool = False) -> str:
    """As in `bought "A" (3 times) and "B", and gave "C" 1 star`. `deeds` are by item id."""
    if len(deeds) > _MOST_NAMED + 1 and len({one.verb for one in deeds.values()}) > 2:
        first = what_they_did(dict(islice(deeds.items(), _MOST_NAMED - 2)), title_of, participle)
        return f"{first}, among {len(deeds):,} items"
    groups: dict[str, list[str]] = {}
    for item_id, one in deeds.items():
        details = one.details if len(deeds) <= _MOST_DETAILED else ""
        groups.setdefault(one.verb[participle], []).append(
            item_name(item_id, title_of(item_id)) + details
        )
    most = max(1, _MOST_NAMED // len(groups))
    clauses = [verb.replace("{}", listed(shortened(names, most))) for verb, names in groups.items()]
    return listed(clauses, ", and ")
