"""`why` and `exposure`, on recommenders with planted causes."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import whyrec as command

THINGS = "kettle tray lamp stool clock basket frame vase mirror rug bowl jug".split()
THINGS += "pan mug fork bench shelf mat comb brush hook pot lid box".split()
ITEMS = pd.DataFrame(
    {
        "item_id": range(24),
        "title": [f"{'Copper' if n in (9, 10, 11) else 'Plain'} {THINGS[n]}" for n in range(24)],
    }
)
ROWS = pd.DataFrame({"user_id": [*"aaabbcdd"], "item_id": [0, 1, 2, 2, 3, 4, 9, 5]})


def run_of(history=0, listing=0, popular=0, items=ITEMS, **parameters):
    """Item 1 brings item 9, copper lifts any item, and item 9 may be popular."""

    def recommender(queries, rows):
        is_nine = (rows.item_id == 9).to_numpy()
        shared = listing * rows.title.str.contains("copper", case=False) + popular * is_nine
        shared += rows.item_id / 1000 + np.where(rows.item_id == 23, -np.inf, 0)
        shared += 1.5 * rows.item_id.isin([20, 21]) * (history > 0 and listing > 0)
        return np.array([shared + history * (1 in q.history) * is_nine for q in queries])

    return whyrec.from_frames(ROWS, items, recommender=recommender, top_k=3, **parameters)


def test_an_item_that_is_enough_but_no_cause_is_not_said_to_be_one():
    def recommender(queries, rows):
        lifts = [(1 in q.history and 0 in q.history) or list(q.history) == [2] for q in queries]
        lamp = np.outer([2 in q.history for q in queries], rows.item_id == 3) / 1e4
        return np.outer(lifts, rows.item_id == 9) + rows.item_id.to_numpy() / 1000 + lamp

    why = whyrec.from_frames(ROWS, ITEMS, recommender=recommender, top_k=3).why("a", 9)
    assert "Plain lamp" not in why.history.causes
    assert 'A history of just "Plain lamp" would keep it in the top 3.' in str(why)


def test_a_cause_in_the_history_alone():
    why = run_of(history=1).why("a", 9)
    assert (why.history.causes, why.traits) == (("Plain tray",), None)
    assert str(why).splitlines() == [
        '"Copper rug" is #1 of 21 for a in the catalogue.',
        'Because they chose "Plain tray": without that it is #14. "Plain tray" alone would keep it'
        " in the top 3.",
        "Its listing plays no part: changing it leaves the score as it is.",
    ]


def test_a_cause_in_the_listing_alone():
    why = run_of(listing=1).why("a", 9)
    assert (why.history, why.traits.causes) == (None, ("Copper",))
    assert "Their history plays no part" in why.notes[1]


def test_a_cause_in_both_halves_with_each_parts_influence():
    run = run_of(history=1, listing=1)
    why = run.why("a", 9, k=2)
    assert (why.history.causes, why.traits.causes, why.notes) == (("Plain tray",), ("Copper",), [])
    assert 'And because its listing says "Copper"' in str(why)
    assert list(why.influences) == ["kind", "cause", "rank_without", "score_without"]
    assert dict(zip(why.influences.cause, why.influences.rank_without, strict=True)) == {
        **{"Plain tray": 5, "Copper": 5},
        **dict.fromkeys(["Plain kettle", "Plain lamp", "rug"], 1),
    }
    assert why.influences.score_without[:2].tolist() == pytest.approx([1.009] * 2)
    assert json.loads(json.dumps(why.to_dict(), allow_nan=False))["text"] == str(why)
    assert str(run.why(None, 9, history=[1], k=2)).count("Plain tray") == 1


def test_with_no_decisive_set_it_names_influences_and_says_that_it_is_for_everyone():
    why = run_of(history=1, listing=1, popular=9).why("a", 9)
    assert not (why.history.verified or why.traits.verified)
    assert "there for everyone: a visitor with no history" in why.notes[0]
    assert 'What lifts it most in their history is "Plain tray"' in why.notes[1]
    assert 'What lifts it most in its listing is "Copper"' in why.notes[2]


def test_a_lone_history_item_a_short_list_and_a_tie_each_get_a_plain_sentence():
    run = run_of(history=1)
    assert 'Because they chose "Plain tray"' in str(run.why(None, 9, history=[1]))
    assert run.why("a", 9, [9, 10]).notes[0].startswith("At most 3 items can be given")
    flat = whyrec.from_frames(
        ROWS, ITEMS, recommender=lambda q, rows: np.zeros((len(q), len(rows)))
    )
    assert flat.why("a", flat.recommend("a", 9).item_id[8]).notes[0].startswith("It ties with")


def test_why_not_says_how_far_off_what_it_lacks_and_what_would_bring_it_in():
    why = run_of(listing=1).why("a", 15, constraints={"insert_words": ["copper", "oak"]})
    assert str(why).splitlines()[:2] == [
        '"Plain bench" is not recommended to a: it is #11 of 21 in the catalogue.',
        "It is 8 places outside the top 3: it scores 0.015, and needs more than 1.01.",
    ]
    assert 'what it lacks: "Copper" (3 of the top 3).' in str(why)
    assert 'adding "copper", a word from your list, would make it #1.' in str(why)
    held_back = run_of(listing=-1).why("a", 11, candidates=[3, 4, 5, 11])
    assert 'held back because its listing says "Copper": without that it would be #1' in str(
        held_back
    )
    assert "They have it already" in str(run_of().why("a", 0))
    assert "filters it out" in str(run_of().why("a", 23))


def test_a_why_not_takes_its_words_from_similar_items_and_never_a_name():
    titles = ["Copper Zorblat tea kettle", "Zorblat copper tea kettle", "Tea kettle"]
    items = ITEMS.assign(title=[*ITEMS.title[:12], *titles, *["Wool rug"] * 9])

    def ranker(_, rows):
        return rows.title.str.count("(?i)copper|zorblat.*zorblat|zorblat$") + rows.item_id / 1000

    run = whyrec.from_frames(ROWS, items, ranker=ranker, top_k=3)
    assert 'adding "copper", a word that similar items use' in str(run.why("a", 14))


def test_a_notebook_shows_marked_text_and_a_chart_with_tags_as_text():
    items = ITEMS.assign(title=ITEMS.title + " <script>")
    page = run_of(history=1, listing=1, items=items).why("a", 9, k=2)._repr_html_()
    assert (">Copper</del>" in page, "<table" in page, "<script" in page) == (True, True, False)


def test_exposure_counts_as_recommend_does_and_names_plain_causes():
    run = run_of(history=1)
    exposure = run.exposure(9)
    ranks = {u: list(run.recommend(u, 24).item_id).index("9") + 1 for u in "abc"}
    assert (exposure.users, exposure.shown, exposure.ranks.to_dict()) == (3, 1, ranks)
    assert list(exposure.rivals.item_id) == ["22", "21", "20"]
    assert "Closest to getting it: b (#14) and c (#14)." in exposure.notes
    assert json.loads(json.dumps(exposure.to_dict()))["ranks"] == ranks
    assert "Nobody has bought it" in str(run.exposure(15))
    assert "filters it out for everyone" in str(run.exposure(23))
    assert "sample of 3" in str(run.exposure(9, max_users=2))
    blank = run_of(items=ITEMS.assign(title=ITEMS.title.mask(ITEMS.item_id == 7, "")))
    assert "It has no text" in str(blank.exposure(7))


def test_each_printed_command_gives_the_rank_beside_it(shop, shop_run):
    row = shop.load("explanations_traits").iloc[3]
    page = json.loads(
        shop.load("report").split('type="application/json">')[1].split("</script>")[0]
    )
    pair = next(p for p in page["users"][0]["pairs"] if p["item"] == row.item_id and p["command"])
    assert (pair["rank"], pair["among"]) == (4, 55)
    printed = command(*shlex.split(pair["command"])[1:]).output
    assert "#4 of 55" in printed
    assert printed.endswith(f"To repeat: {pair['command']}\n")
    where = ["--data-dir", shop.data_dir, "--json"]
    top = json.loads(command("why", row.user_id, *where).output)
    assert [why["item_id"] for why in top] == list(shop_run.recommend(row.user_id).item_id)
    exposure = json.loads(command("exposure", top[0]["item_id"], *where).output)
    assert exposure["ranks"][row.user_id] == 1
