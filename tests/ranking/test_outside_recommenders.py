"""Answers about recommenders whose reasons are known."""

import numpy as np
import pandas as pd
import pytest

import whyrec

WORDS = [
    f"{a}{b}{c}" for a in "bdgkpz" for b in ("ax", "ex", "ix", "ox", "ux") for c in "bdgkmnpqtvw"
]


def run_of(ranker, top_k=1, parameters=None, **columns):
    """User 0 has item 0, and item 1 is the one to explain."""
    items = pd.DataFrame(columns)
    history = pd.DataFrame({"user_id": [0], "item_id": [0]})
    items["item_id"] = range(len(items))
    return whyrec.from_frames(history, items, ranker=ranker, top_k=top_k, **(parameters or {}))


def has(rows, word):
    return rows.title.str.contains(rf"\b{word}\b").to_numpy(float)


def test_the_last_word_of_a_long_text_is_found_in_few_calls():
    run = run_of(
        lambda _, rows: has(rows, "copper") + rows.item_id / 100,
        title=["a", " ".join([*WORDS * 6, "copper"]), "tin cup", "tin mug"],
    )
    result = run.explain(0, 1, budget=60)
    assert (result.causes, result.proof) == (("copper",), "smallest")
    assert result.calls <= 60


def test_a_field_with_many_values_leaves_the_others_their_share():
    run = run_of(
        lambda _, rows: -rows.price,
        brand=[f"brand{n}" for n in range(900)],
        price=[50.5, 9.5, *np.linspace(10, 99, 898)],
    )
    (edit,) = run.explain(0, 1).edits
    assert edit.field == "price"
    assert 10 < float(edit.after) < 11


@pytest.mark.parametrize("header", ["warehouse", "category_id"])
def test_a_code_moves_only_to_a_value_that_an_item_has(header):
    run = run_of(
        lambda _, rows: (rows[header] == 900) + rows.item_id / 100, **{header: [100, 900, 250, 100]}
    )
    result = run.explain(0, 1)
    assert result.verified
    assert float(result.edits[0].after) in (100, 250)
    assert result.edits[0].kind == ("category" if header == "category_id" else "number")


def test_a_rule_says_that_a_whole_number_is_a_quantity():
    run = run_of(lambda _, rows: -rows.price, price=[5, 10, 20, 90])
    result = run.explain(0, 1, constraints={"numbers": {"price": {"max_shift": 16}}})
    assert result.edited_item["price"] == 21


def test_a_badge_that_has_no_other_value_can_be_taken_away():
    run = run_of(lambda _, rows: rows.badge.notna() + rows.item_id / 9, badge=[None, "sale", None])
    assert "(badge: sale -> not stated)" in str(run.explain(0, 1))


def test_a_number_written_as_text_keeps_its_form():
    seen = set()

    def cheapest(_, rows):
        seen.update(rows.price)
        return -rows.price.str.removesuffix(" €").str.replace(",", ".").astype(float)

    kinds = {"columns": {"kinds": {"price": "number"}}}
    assert run_of(cheapest, 1, kinds, price=["30,50 €", "9,50 €", "10,25 €"]).explain(0, 1).verified
    assert len(seen) > 3


def test_the_strongest_single_edit_comes_first_and_the_others_are_printed():
    run = run_of(
        lambda _, rows: (
            has(rows, "tin")
            + 3 * has(rows, "oak")
            + 2 * has(rows, "wool")
            + 5.5 * (rows.item_id == 2)
        ),
        title=["a", "tin wool oak box", "b"],
    )
    result = run.explain(0, 1, alternatives=3)
    assert result.causes == ("oak",)
    assert str(result).endswith('(remove "oak"). Or: remove "wool". Or: remove "tin".')
    assert "Or: remove &quot;wool&quot;" in result._repr_html_()


@pytest.mark.parametrize(
    ("columns", "budget", "proof"),
    [
        ({}, 400, "smallest"),
        # A price could take a value that was never tried.
        ({"price": [1.5, 2.5, 3.5]}, 400, "fewest_removals"),
        # The budget ends before every single word has been tried.
        ({"description": ["", " ".join(WORDS), ""]}, 150, "irreducible"),
    ],
)
def test_a_proof_says_no_more_than_was_scored(columns, budget, proof):
    run = run_of(
        lambda _, rows: has(rows, "oak") + has(rows, "wool") + 0.5 * (rows.item_id == 2),
        title=["a", "oak wool box lid", "b"],
        **columns,
    )
    result = run.explain(0, 1, budget=budget)
    assert (result.causes, result.proof) == (("oak", "wool"), proof)


def test_a_set_that_crosses_by_less_than_the_tolerance_blocks_the_proof():
    run = run_of(
        lambda _, rows: has(rows, "oak") + has(rows, "wool") + (1 + 1e-9) * (rows.item_id == 2),
        title=["a", "oak wool box", "b"],
    )
    result = run.explain(0, 1)
    assert (result.verified, result.size, result.proof) == (True, 2, None)


def test_a_score_that_the_empty_edit_changes_is_refused():
    def drifts_in_short_lists(_, rows):
        return rows.item_id * -1.0 - 5 * (len(rows) < 20)

    run = run_of(drifts_in_short_lists, title=["plain box"] * 30)
    with pytest.raises(
        whyrec.WhyrecError, match="with nothing changed, item 1 scores -6, where it"
    ):
        run.explain(0, 1)


def test_each_kind_of_failure_has_its_own_reason_and_next_step():
    def reason(ranker, **more):
        result = run_of(ranker, title=["a", "oak box", "tin cup", "tin mug"]).explain(0, 1, **more)
        assert not result.found
        return result.reason

    def likes_oak(_, rows):
        return has(rows, "oak") + rows.item_id / 100

    assert "method='history'" in reason(lambda _, rows: -rows.item_id)
    for mask in (-1e4, -1e9, -np.inf):
        hidden = reason(lambda _, rows, m=mask: np.where(rows.item_id == 1, m, likes_oak(_, rows)))
        assert "filters this item out" in hidden
    every = reason(likes_oak, constraints={"locked_words": ["oak", "box"]})
    assert "lock every word" in every
    assert "constraints.locked_words" in every
    assert "Unlock more" in reason(likes_oak, constraints={"locked_words": ["oak"]})
    assert "have only ids" in run_of(lambda _, r: -r.item_id, item_id=range(4)).explain(0, 1).reason


def test_a_filter_on_the_listing_is_the_answer_to_why_not():
    run = run_of(
        lambda _, rows: np.where(rows.in_stock, -rows.item_id, -np.inf),
        top_k=2,
        in_stock=[True, False, True, False],
    )
    assert list(run.recommend(0).item_id) == ["2"]
    result = run.explain(0, 1)
    assert (result.excluded, result.recommended, result.rank_after) == ("filtered", False, 1)
    assert "in_stock: no -> yes" in str(result)
    assert result.to_dict()["score_before"] is None
    assert "too few items pass" in run.explain(0, 2).reason


def test_an_item_that_the_user_has_is_not_called_recommended_unless_it_was_served():
    run = run_of(lambda _, rows: has(rows, "oak") + rows.item_id / 9, title=["oak box", "a", "b"])
    result = run.explain(0, 0)
    assert (result.recommended, result.excluded, result.found) == (False, "owned", False)
    assert str(result).startswith(
        '"oak box" is not recommended to 0: it is not listed at all. No explanation: the user'
        " already"
    )
    assert run.explain(0, 0, candidates=pd.Series([2, 0, 1])).causes == ("oak",)


def test_held_out_items_are_marked(shop, shop_run):
    later = shop.load("splits").query("split == 'test'")
    later = set(zip(later.user_id, later.item_id, strict=True))
    table = shop.load("explanations_minimal")
    assert list(table.held_out) == [
        p in later for p in zip(table.user_id, table.item_id, strict=True)
    ]
    row = table[table.held_out].iloc[0]
    assert "held out" in str(shop_run.explain(row.user_id, row.item_id, candidates="sampled"))


def test_a_ranker_gets_replacements_from_the_encoder_that_was_named(encoder):
    run = run_of(
        lambda _, rows: has(rows, "oak") + rows.item_id / 9,
        parameters={"encoder": {"model": encoder}, "constraints": {"kinds": ["replace"]}},
        title=["a", "oak tray", "b"],
    )
    (edit,) = run.explain(0, 1).edits
    assert (edit.kind, edit.before) == ("replace", "oak")
    assert run._workspace.setup().replacer().predictor.settings.model == encoder
