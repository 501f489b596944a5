"""A generated homeware shop, in the raw form of Amazon's 2018 edition.

Each user buys things of one material, so that word is the right explanation. Some also buy an
appliance and then its accessory, whose right explanation is the appliance in their history.
"""

import json
import random
from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from whyrec.core import generator
from whyrec.sources._settings import GeneratorSettings
from whyrec.sources.generated._purchases import padding, purchases

# A material, and the aspect that its buyers write about.
_MATERIALS = {
    "bamboo": "grain",
    "copper": "shine",
    "marble": "pattern",
    "linen": "weave",
    "leather": "smell",
    "ceramic": "glaze",
    "wicker": "shape",
    "velvet": "texture",
    "glass": "clarity",
    "steel": "strength",
    "wool": "warmth",
    "oak": "finish",
    "concrete": "weight",
    "silicone": "grip",
}
_PRODUCTS = {
    "Basket": "Holds magazines, towels or toys.",
    "Tray": "Carries breakfast or keeps keys together.",
    "Lamp": "Casts a soft light for reading.",
    "Planter": "Suits herbs and small ferns.",
    "Stool": "Tucks under most kitchen counters.",
    "Organizer": "Keeps pens and cables in order.",
    "Coaster Set": "Protects the table from rings.",
    "Photo Frame": "Stands upright or hangs on a hook.",
    "Storage Box": "Stacks neatly in a closet.",
    "Wall Clock": "Runs quietly on one battery.",
}
# An appliance and its accessory. They are the catalogue's last items.
_APPLIANCES = (
    ("Espresso Machine", "Espresso Descaler"),
    ("Soda Maker", "Soda Gas Refill"),
    ("Vacuum Cleaner", "Vacuum Dust Bags"),
)
# Of every so many users, one buys each appliance.
_APPLIANCE_TURNS = 9
_HOMES = ("flat", "house with a garden", "studio")
_BRANDS = ("Northfield", "Harbor", "Meadow", "Summit", "Lakeside", "Juniper")
_STYLES = ("Small", "Large", "Round", "Square", "Classic", "Modern", "Compact", "Tall")
_ROOMS = ("Kitchen", "Bedroom", "Office", "Hallway", "Living Room", "Patio")
_SENTENCES = (
    "Made for everyday use.",
    "A thoughtful housewarming gift.",
    "Every piece is checked before shipping.",
    "Fits apartments &amp; family homes alike.",
    "The simple design matches any decor.",
    "Built to last for years.",
)
_BULLETS = (
    "Wipes clean in seconds",
    "No assembly needed",
    "Ships in recycled packaging",
    "Backed by a <b>two year</b> warranty",
    "Light enough to move around",
    "Free returns within 30 days",
)
_PRAISE = ("beautiful", "wonderful", "excellent", "lovely", "perfect")
_REMARKS = (
    "The price is fair.",
    "The delivery was fast.",
    "The packaging was poor.",
    "The size is perfect.",
    "The color is not nice.",
    "I bought it for the spare room.",
)


def shop_files(settings: GeneratorSettings) -> dict[str, Iterator[str]]:
    return {
        "meta_Shop.json": _listings(settings),
        "Shop_5.json": _reviews(settings),
        "profiles/users.csv": _users(settings),
    }


def shop_causes(settings: GeneratorSettings) -> dict[str, list[str]]:
    causes = {_user_id(user): list(_material(user)) for user in range(settings.users)}
    for user in range(settings.users):
        if (appliance := _appliance(user, settings)) is not None:
            causes[_user_id(user)] += [
                f"{_item_id(appliance + 1)} follows {_item_id(appliance)}",
                *_appliance_names(settings)[appliance + 1].lower().split(),
            ]
    return causes


def _homeware(settings: GeneratorSettings) -> int:
    """How many items have a material."""
    return settings.items - 2 * len(_APPLIANCES)


def _appliance_names(settings: GeneratorSettings) -> dict[int, str]:
    return dict(enumerate(chain(*_APPLIANCES), _homeware(settings)))


def _appliance(user: int, settings: GeneratorSettings) -> int | None:
    """The appliance that a user buys, if any. Its accessory is the next item."""
    turn = user % _APPLIANCE_TURNS
    return _homeware(settings) + 2 * turn if turn < len(_APPLIANCES) else None


def _item_id(item: int) -> str:
    return f"B{item:05}"


def _material(number: int) -> tuple[str, str]:
    return list(_MATERIALS.items())[number % len(_MATERIALS)]


def material_of(item_id: str) -> str:
    return _material(int(item_id[1:]))[0]


def _users(settings: GeneratorSettings) -> Iterator[str]:
    """They lie in a folder, since a CSV file beside the reviews would be taken for ratings."""
    draw = random.Random(settings.seed + 2)
    yield "user_id,home,age"
    for user in range(settings.users):
        yield f"{_user_id(user)},{_HOMES[user % len(_HOMES)]},{draw.randrange(18, 80)}"


def _user_id(user: int) -> str:
    return f"U{user:04}"


def _listings(settings: GeneratorSettings) -> Iterator[str]:
    draw = random.Random(settings.seed)
    for item in range(settings.items):
        material, _ = _material(item)
        product, use = draw.choice(list(_PRODUCTS.items()))
        brand, style, room = map(draw.choice, (_BRANDS, _STYLES, _ROOMS))
        title = f"{brand} {style} {material.title()} {product} for the {room}"
        if item >= _homeware(settings):
            title, use = f"{brand} {_appliance_names(settings)[item]}", "Saves time every day."
        listing: dict[str, Any] = {
            "asin": _item_id(item),
            "title": title,
            "description": [f"<p>{use} {' '.join(draw.sample(_SENTENCES, 2))}</p>"],
            "feature": draw.sample(_BULLETS, 2),
            "brand": brand,
            "price": f"${draw.randrange(8, 90)}.99",
        }
        yield json.dumps(listing)


def _purchases(settings: GeneratorSettings) -> Iterator[tuple[int, int, int]]:
    """Two purchases in a row give way to the user's appliance and its accessory."""
    draw = generator("shop", settings.seed)
    homeware = settings.model_copy(update={"items": _homeware(settings)})
    for user, own in groupby(purchases(homeware, len(_MATERIALS), draw), itemgetter(0)):
        rows = sorted(own, key=itemgetter(2))
        if (appliance := _appliance(user, settings)) is not None and len(rows) > 6:
            # For a third, the accessory is the first of the five test items, and so to be foreseen.
            at = len(rows) - 6 if draw.random() < 1 / 3 else int(draw.integers(len(rows) - 6))
            time = rows[at][2]
            rows[at : at + 2] = [(user, appliance, time + 1), (user, appliance + 1, time + 2)]
        yield from rows


def _reviews(settings: GeneratorSettings) -> Iterator[str]:
    draw, tail = random.Random(settings.seed + 1), padding(settings.review_words)
    for user, item, time in _purchases(settings):
        material, aspect = _material(item)
        praise = f"I chose it for the {material}, and the {aspect} is {draw.choice(_PRAISE)}. "
        liked = _material(user)[0] == material and item < _homeware(settings)
        review = {
            "reviewerID": _user_id(user),
            "asin": _item_id(item),
            "overall": 5.0 if liked else 3.0,
            "reviewText": praise * liked + draw.choice(_REMARKS) + tail,
            "unixReviewTime": time,
        }
        yield json.dumps(review)
