"""`traits` on recommenders whose reasons are known."""

import json
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyrec
from whyrec.paper import Encoder

WORDS = "copper kettle handle spout lid whistle base gift".split()
HISTORY = pd.DataFrame({"user_id": [0], "item_id": [0]})


def run_of(ranker, top_k=1, **columns):
    """User 0 has item 0, and item 1 is the one to explain."""
    items = pd.DataFrame(columns).assign(item_id=lambda rows: range(len(rows)))
    return whyrec.from_frames(HISTORY, items, ranker=ranker, top_k=top_k)


def says(rows, word):
    text = rows.title + " " + rows.get("description", "")
    return text.str.contains(rf"\b{word}", case=False).to_numpy(float)


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), together=st.booleans())
def test_it_finds_the_fewest_traits_that_go_farthest(seed, together):
    draw = np.random.default_rng(seed)
    weights, bonus = draw.normal(0.5, size=len(WORDS)), draw.normal(size=(8, 8)) * together / 3

    def score_of(present):
        return present @ weights + np.einsum("...i,ij,...j", present, bonus, present)

    whole = score_of(np.ones(8))
    margin = whole - 3 * draw.random() - 0.01

    def ranker(_, rows):
        own = score_of(np.stack([says(rows, word) for word in WORDS], axis=1))
        return np.where(rows.item_id == 1, own, margin)

    again = ". ".join(f"The {word}s" for word in draw.choice(WORDS, 4))
    run = run_of(ranker, title=["a", ", ".join(WORDS), "b"], description=["", again, ""])
    result = run.explain(0, 1, "traits")
    for size in range(1, 8):
        scores = {gone: score_of(1.0 - np.isin(WORDS, gone)) for gone in combinations(WORDS, size)}
        if working := sorted((gone for gone in scores if scores[gone] < margin), key=scores.get):
            break
    assert [result.causes, *result.alternative_causes] == (working[:3] or [()])
    if working:
        assert (result.size, result.proof) == (size, "smallest")
        edited = " ".join(result.edited_item.values())
        assert not re.search("|".join(result.causes), edited)


def test_a_brand_goes_from_the_text_and_the_category_at_once():
    def ranker(_, rows):
        return np.maximum(says(rows, "Elm"), rows.brand == "Ash & Elm") + rows.item_id / 100

    titles = ["a", "Ash & Elm wooden train, by ASH AND ELM", "tin train"]
    run = run_of(ranker, title=titles, brand=["Oak", "Ash & Elm", "Oak"])
    result = run.explain(0, 1, "traits")
    assert (result.causes, result.size, len(result.edits)) == (("brand: Ash & Elm",), 1, 3)
    assert result.edited_item == {"title": "wooden train, by", "brand": None}
    assert "Because it is by Ash & Elm: without that it is #2." in str(result)
    for lock in ({"locked_fields": ["brand"]}, {"locked_words": ["elm"]}, {"kinds": ["remove"]}):
        assert not run.explain(0, 1, "traits", constraints=lock).found


def test_an_absent_number_is_the_catalogues_typical_one():
    run = run_of(lambda _, rows: -rows.price, price=[50.5, 2.5, 8.5, 20.5, 99.5])
    result = run.explain(0, 1, "traits")
    assert (result.causes, result.edited_item) == (("price: 2.5",), {"price": 20.5})
    assert "its price is 2.5 (typically 20.5)" in str(result)
    assert not run.explain(0, 1, "traits", constraints={"numbers": {"price": {"max": 9}}}).found


def test_a_category_that_the_recommender_cannot_do_without_is_left_alone():
    def ranker(_, rows):
        return [{"red": 0.1, "blue": 0}[colour] for colour in rows.colour] + says(rows, "oak")

    run = run_of(ranker, title=["a", "oak tray", "oak tin"], colour=["blue", "red", "blue"])
    assert run.explain(0, 1, "traits").causes == ("oak",)


def test_the_verifier_refuses_half_a_trait():
    def half(batch):
        return [case.traits[0].edits[:1] for case in batch]

    run = run_of(
        lambda _, rows: rows.title.str.count("oak") - rows.item_id / 9,
        title=["a", "oak tin, oak", "oak oak"],
    )
    result = run.explain(0, 1, whyrec.Explainer("half", half, edits="traits"))
    assert (result.verified, result.reason) == (
        False,
        "the edits are not whole traits that the constraints allow",
    )


@pytest.fixture
def explain_in_setup(encoder, monkeypatch):
    """A word's vector is its `own` number, plus the `spread` of each word in its sentence.

    The score is the mean of these, and the only rival has the `margin`.
    """

    def explain(words, own, spread, margin):
        def encode(_, sentences):
            return [
                np.outer(
                    [({"rival": margin} | own).get(word, 0) for word in said], np.ones(48)
                ).astype(np.float32)
                + sum(spread.get(word, 0) for word in said)
                for said in (re.findall("[a-z]+", sentence) for sentence in sentences)
            ]

        monkeypatch.setattr(Encoder, "encode", encode)
        run = whyrec.from_frames(
            HISTORY,
            pd.DataFrame({"item_id": range(3), "title": ["owned", ", ".join(words), "rival"]}),
            scorer=lambda _, items: items[:, 0],
            encoder={"model": encoder},
            columns={"kinds": {"title": "text"}},
            top_k=1,
        )
        return run.explain(0, 1, "traits")

    return explain


@pytest.mark.parametrize("causes", [("bamboo",), ("bamboo", "wicker")])
def test_traits_are_found_that_stored_vectors_miss(explain_in_setup, causes):
    filler = [f"{a}ax{b}" for a in "bdgkpz" for b in "bdgkmnpqtvw"]
    result = explain_in_setup([*filler, *causes], {}, dict.fromkeys(causes, 1), margin=0.5)
    assert (result.causes, result.verified, result.found_on_stored) == (causes, True, False)
    assert result.proof == "smallest"


def test_the_fewest_traits_win_and_then_those_that_work_on_stored_vectors(explain_in_setup):
    own, spread = {"copper": 4, "kettle": 4}, {"lid": 5}
    # The score is 7. It is 6.33 without copper or kettle, 5 without both, and 2.67 without lid.
    one = explain_in_setup(["copper", "kettle", "lid", "base"], own, spread, margin=6.5)
    assert (one.causes, one.found_on_stored) == (("copper",), True)
    two = explain_in_setup(["copper", "kettle", "lid", "base"], own, spread, margin=5.5)
    assert (two.causes, two.found_on_stored) == (("lid",), False)


@pytest.mark.parametrize("seed", range(1, 8))
def test_on_a_short_title_in_setup_it_agrees_with_brute_force(explain_in_setup, seed):
    draw, words = np.random.default_rng(seed), WORDS[:7]
    own = dict(zip(words, draw.normal(0, 2, 7), strict=True))
    spread = dict(zip(words, draw.normal(0.3, 0.5, 7), strict=True))

    def score(gone, setup_gone):
        shift = sum(spread[word] for word in words if word not in setup_gone)
        return np.mean([own[word] for word in words if word not in gone]) + shift

    margin = score((), ()) - 2
    sets = (gone for size in range(1, 7) for gone in combinations(words, size))
    working = [gone for gone in sets if score(gone, gone) < margin]
    best = min(working, key=lambda s: (len(s), score(s, ()) >= margin, score(s, s)))
    result = explain_in_setup(words, own, spread, margin)
    assert (result.causes, result.proof) == (best, "smallest")


def test_the_scoreboard_counts_split_names_and_repeats():
    titles = ["a", "Ash & Zorb tin, with Zorb care", "b", "c"]
    brands = ["Oak", "Ash & Zorb", "Oak", "Oak"]
    run = run_of(
        lambda _, rows: says(rows, "Ash & Zorb") + rows.item_id / 100, title=titles, brand=brands
    )
    half = {"half": lambda case: case.edits[1:2], "traits": "traits"}
    board = run.scoreboard(half)[["verified_rate", "splits_name_rate", "leaves_occurrence_rate"]]
    assert board.to_numpy().tolist() == [[1, 1, 1], [1, 0, 0]]


@pytest.mark.parametrize("method", ["minimal_removals", "greedy"])
def test_the_fair_baselines_only_remove_words(method):
    def ranker(_, rows):
        return (
            says(rows, "oak") + says(rows, "tray") + 5 * (rows.colour == "red") - rows.item_id / 99
        )

    run = run_of(ranker, title=["a", "big oak tray", "cup"], colour=["blue", "red", "red"])
    assert run.explain(0, 1).size == 1
    run = run_of(
        lambda u, rows: ranker(u, rows) + rows.item_id / 2,
        title=["a", "big oak tray", "cup"],
        colour=["blue", "red", "red"],
    )
    assert run.explain(0, 1, method).causes == ("oak", "tray")


BY_TASTE = """
def ranker(user_id, rows):
    liked = (rows.title + " " + rows.description).str.contains(TASTES[user_id], case=False)
    return liked + rows.item_id.str[1:].astype(int) / 10_000
"""


def test_planted_causes_are_named_and_lead_the_summary(own_shop, tmp_path, monkeypatch):
    planted = json.loads(next(own_shop.data_dir.rglob("planted.json")).read_text())["users"]
    tastes = {user: causes[0] for user, causes in planted.items()}
    monkeypatch.chdir(tmp_path)
    (tmp_path / "by_taste.py").write_text(f"TASTES = {tastes}\n{BY_TASTE}")
    assert own_shop.load("causes").method[0] == "traits"
    own = {"recommender__ranker": "by_taste:ranker", "explanation__methods": "traits"}
    own_shop.run("--stale", "--nodes=compute_metrics", **own)
    figures = own_shop.load("metrics")["explainers"]["traits"]
    assert figures["planted_precision"] == 1 > 3 * figures["planted_chance"]


def test_a_venues_traits_carry_their_values(venues_run):
    setup, items = venues_run._workspace.setup(), venues_run._model.items
    late = items.table.index[items.table["hours.Friday"] == "11:00-02:00"][0]
    free = items.table.index[items.table.WiFi == "free"][0]
    causes = {trait.cause for item in (late, free) for trait in setup.traits(item).open}
    assert {"open until 2 am on Friday", "WiFi: free"} <= causes
