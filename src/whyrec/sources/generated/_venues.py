"""Generated places to eat, in the raw form of Yelp's 2022 edition.

Each user goes by one cause: a dish named in the tips, an attribute, a day's hours or a district.
"""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from whyrec.core import DAYS, generator
from whyrec.sources._settings import GeneratorSettings
from whyrec.sources.generated._purchases import padding, purchases

_DISHES = ("ramen", "tacos", "oysters", "pancakes", "curry")
# An attribute's planted value, then its others.
_ATTRIBUTES = {
    "WiFi": ("u'free'", "u'no'", "'paid'"),
    "DogsAllowed": ("True", "False", "None"),
    "Alcohol": ("u'full_bar'", "'none'", "u'beer_and_wine'"),
    "OutdoorSeating": ("True", "False", "False"),
}
_CAUSES = (*_DISHES, *_ATTRIBUTES, "hours.Friday", "hours.Sunday", "latitude", "longitude")
_ASPECTS = (
    "broth salsa seafood batter spice signal garden cocktail terrace music brunch view harbor"
).split()
_NAMES = (
    ("Blue", "Golden", "Little", "Old", "Corner", "Happy", "Silver", "Green"),
    ("Door", "Lantern", "Spoon", "Table", "Kettle", "Garden", "Anchor", "Fork"),
    ("Cafe", "Kitchen", "Diner", "Bistro"),
)
_TIPS = (
    "Friendly staff and quick service.",
    "Gets busy around noon.",
    "Ask about the daily special.",
    "Portions are generous.",
    "Book ahead for large groups.",
    "Parking can be tricky.",
    "Good value for money.",
    "Sit by the window.",
)
_DISH_TIPS = ("Try the {}.", "Best {} in town.", "Come for the {}.")
_REMARKS = ("The staff is friendly.", "The wait was bad.", "The price is fair.", "We came by bus.")


def venue_files(settings: GeneratorSettings) -> dict[str, Iterator[str]]:
    lines = {"business": _businesses, "review": _reviews, "tip": _tips}
    return {f"yelp_academic_dataset_{name}.json": make(settings) for name, make in lines.items()}


def venue_causes(settings: GeneratorSettings) -> dict[str, list[str]]:
    groups = [[cause, aspect] for cause, aspect in zip(_CAUSES, _ASPECTS, strict=True)]
    return {f"U{user:04}": groups[user % len(groups)] for user in range(settings.users)}


def _businesses(settings: GeneratorSettings) -> Iterator[str]:
    draw = random.Random(settings.seed)
    for item in range(settings.items):
        cause = _CAUSES[item % len(_CAUSES)]
        attributes = {
            name: planted if name == cause else draw.choice(others)
            for name, (planted, *others) in _ATTRIBUTES.items()
        }
        attributes["RestaurantsPriceRange2"] = draw.choice("123")
        attributes["BusinessParking"] = str({"lot": draw.random() < 0.5, "valet": False})
        hours = dict.fromkeys(DAYS[:6], draw.choice(("11:0-22:0", "11:0-21:0")))
        if cause == "hours.Friday":
            hours["Friday"] = "11:0-2:0"
        if cause == "hours.Sunday":
            hours["Sunday"] = "10:0-15:0"
        business: dict[str, Any] = {
            "business_id": f"V{item:05}",
            "name": " ".join(map(draw.choice, _NAMES)),
            "latitude": round(draw.gauss(45, 0.003) + 0.02 * (cause == "latitude"), 6),
            "longitude": round(draw.gauss(-93, 0.004) + 0.03 * (cause == "longitude"), 6),
            "categories": draw.choice(("Restaurants, Cafes", "Restaurants, Diners")),
            "attributes": attributes,
            "hours": hours,
        }
        yield json.dumps(business)


def _reviews(settings: GeneratorSettings) -> Iterator[str]:
    draw, tail = random.Random(settings.seed + 1), padding(settings.review_words)
    for user, item, time in purchases(settings, len(_CAUSES), generator("venues", settings.seed)):
        group = item % len(_CAUSES)
        liked = group == user % len(_CAUSES)
        dish = f"We had the {_DISHES[group]}. " if group < len(_DISHES) else ""
        praise = f"{dish}The {_ASPECTS[group]} is wonderful. "
        review = {
            "user_id": f"U{user:04}",
            "business_id": f"V{item:05}",
            "stars": 5.0 if liked else 3.0,
            "text": praise * liked + draw.choice(_REMARKS) + tail,
            "date": datetime.fromtimestamp(time, UTC).isoformat(" ")[:19],
        }
        yield json.dumps(review)


def _tips(settings: GeneratorSettings) -> Iterator[str]:
    draw = random.Random(settings.seed + 2)
    for number in range(4 * settings.items if settings.tips is None else settings.tips):
        turn, item = divmod(number, settings.items)
        cause = _CAUSES[item % len(_CAUSES)]
        names_dish = cause in _DISHES and turn % 4 == 0
        tip = {
            "user_id": f"U{draw.randrange(settings.users):04}",
            "business_id": f"V{item:05}",
            "text": draw.choice(_DISH_TIPS).format(cause) if names_dish else draw.choice(_TIPS),
        }
        yield json.dumps(tip)
