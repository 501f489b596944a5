"""`improve` on rankers that reward the very edits that it must not advise."""

import pandas as pd
import pytest
from scipy.stats import binom

import whyrec
from whyrec.questions import Audience
from whyrec.questions._improve import is_beyond_chance

TITLE = "Harbor Small Bamboo Wall Clock for the Patio"
LISTING = {
    "title": TITLE,
    "description": "Hangs flat against any door. Its bamboo is oiled. A fine gift.",
    "feature": "Wipes clean\nNot for children\nTakes one battery",
    "brand": "Harbor",
    "category": "Clocks",
    "backing": "Cork",
    "shipping": "slow",
}
KINDS = dict.fromkeys(LISTING, "category")
KINDS |= dict.fromkeys(["title", "description", "feature"], "text")


def run_of(gain, listing=LISTING, users=12):
    """Item 1 is shown to a user if `gain(user, row)` is above a half. The others are like it."""
    other = LISTING | {"brand": "Summit", "category": "Lamps", "backing": "Felt"}
    other |= {"title": "Small Modern Silicone Wall Clock Lamp for the Patio", "shipping": "fast"}
    items = pd.DataFrame([other, listing, other, other]).assign(item_id=range(4))

    def ranker(user, rows):
        return [gain(user, row) if row.item_id == 1 else 0.5 for row in rows.itertuples()]

    rows = pd.DataFrame({"user_id": range(users), "item_id": 0})
    return whyrec.from_frames(rows, items, ranker=ranker, top_k=1, columns={"kinds": KINDS})


def test_however_much_a_change_pays_the_item_stays_what_it_is():
    def gain(_, row):
        lost = sum(len(LISTING[f]) - len(getattr(row, f)) for f in ("description", "feature"))
        lost += sum(len(word) for word in TITLE.split() if word not in row.title)
        added = sum(word in row.title.lower() for word in ("silicone", "lamp", "summit", "modern"))
        values = ("brand", "category", "backing", "shipping")
        switched = sum(getattr(row, field) != LISTING[field] for field in values)
        # Only all the edits that may be advised, together, are enough.
        return (lost + 10 * (added + switched)) / 178

    advice = run_of(gain).improve(1, max_edits=20)
    assert advice.edited_item == LISTING | {
        "title": "Harbor Bamboo Wall Clock (Modern)",
        "description": "Its bamboo is oiled.",
        "feature": "Not for children\nTakes one battery",
        "shipping": "fast",
    }


@pytest.mark.parametrize(
    "title",
    [
        "Clock Deluxe Edition",
        "Square Shooters",
        "Powder Compact",
        "A Small Oval Clock",
        "Oil Can for Oak",
        "Go for Broke",
    ],
)
def test_a_title_is_left_alone_where_a_cut_would_change_its_sense(title):
    run = run_of(lambda _, row: len(row.title) < len(title), LISTING | {"title": title})
    assert run.improve(1).edits == ()


def test_a_value_that_the_seller_allows_may_be_advised():
    run = run_of(lambda _, row: row.category == "Lamps")
    advice = run.improve(1, constraints={"allowed_values": {"category": ["Lamps"]}})
    assert advice.edited_item["category"] == "Lamps"


@pytest.mark.parametrize(("gained", "lost", "holds"), [(0, 2, 0), (3, 0, 0), (5, 3, 0), (7, 1, 1)])
def test_what_pleased_the_search_must_hold_up_on_unseen_users(gained, lost, holds):
    unseen = []

    def gain(user, row):
        is_edited = row.title.endswith("oak")
        if str(user) in unseen[gained:]:
            return str(user) in unseen[gained : gained + lost] and not is_edited
        return is_edited

    plain = run_of(gain, users=20)
    audience = Audience(plain._model, plain._workspace.rule("catalogue", 1), 20)
    unseen += [user.id for user in audience.halves(1)[1].users]
    advice = run_of(gain, users=20).improve(1, words=["oak"])
    assert advice.lists_before == lost
    if holds:
        assert (sorted(advice.gained_users), advice.lost) == (sorted(unseen[:gained]), lost)
    else:
        assert (advice.edits, advice.gained_users, advice.gained, advice.lost) == ((), (), 0, 0)
        assert advice.edited_item == LISTING
        assert "No edit held up" in str(advice)


def test_the_sign_test_is_the_binomials_mid_p():
    for gained, lost in [(g, n) for g in range(40) for n in range(20)] + [
        (1100, 1000),
        (1030, 1000),
    ]:
        mid_p = binom.sf(gained, gained + lost, 0.5) + binom.pmf(gained, gained + lost, 0.5) / 2
        assert is_beyond_chance(gained, lost) == (mid_p < 0.05)
