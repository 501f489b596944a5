"""Tables of another shape than a row an event, or a row an item."""

import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrec import WhyrecError

BASKETS = {"ann": ["A1", "B2", "C3"], "bob": ["C3", "A1"], "cy": ["B2"]}
PAIRS = [(user, item) for user, items in BASKETS.items() for item in items]


def csv(rows):
    return {"a.csv": pd.DataFrame(rows).to_csv(index=False)}


def orders(baskets):
    return [
        {
            "name": f"#{n}",
            "customer": {"id": user},
            "created_at": f"2024-01-0{n + 1}",
            "lines": [{"sku": item, "name": "Jug", "title": f"Jug {item}"} for item in items],
        }
        for n, (user, items) in enumerate(baskets.items())
    ]


def lists(write):
    return lambda baskets: csv({"user": list(baskets), "items": list(map(write, baskets.values()))})


# Each form, and the settings that it may need.
FORMS = {
    "nested lines": (lambda b: {"a.jsonl": "\n".join(map(json.dumps, orders(b)))}, {}),
    "nested document": (lambda b: {"a.json": json.dumps({"orders": orders(b)})}, {}),
    "nested Parquet": (lambda b: {"a.parquet": pd.DataFrame(orders(b)).to_parquet}, {}),
    "keyed by user": (lambda b: {"a.json": json.dumps(b)}, {}),
    "by column": (lambda b: {"a.json": json.dumps({"user_id": [*b], "skus": [*b.values()]})}, {}),
    "JSON in cells": (lists(json.dumps), {}),
    "Python in cells": (lists(repr), {}),
} | {mark: (lists(mark.join), {"item_separator": mark}) for mark in ("|", "; ", ",", " ")}


@pytest.mark.parametrize("form", FORMS)
def test_init_finds_lists_of_items_unasked(cleaned, form):
    assert cleaned(FORMS[form][0](BASKETS)).pairs == PAIRS


@settings(max_examples=25)
@given(
    st.dictionaries(
        st.sampled_from(["ann", "bob", "007"]),
        st.lists(st.sampled_from(["A1", "07", "12E3"]), unique=True),
    ).filter(lambda baskets: any(baskets.values())),
    st.sampled_from(list(FORMS)),
)
def test_each_entry_of_a_list_is_a_line_and_an_empty_list_is_counted(cleaned, baskets, form):
    write, files = FORMS[form]
    result = cleaned(write(baskets), files)
    assert result.pairs == [(user, item) for user, items in baskets.items() for item in items]
    assert result.report["interactions"]["read"] == sum(len(one) or 1 for one in baskets.values())


def test_nested_records_describe_their_items(cleaned):
    result = cleaned(FORMS["nested lines"][0](BASKETS), as_typed="title")
    assert (result.items.title["B2"], result.days[-1]) == ("Jug B2", "2024-01-03")


def test_lists_that_go_with_the_items_are_parted_with_them(cleaned):
    rows = {"user": ["u", "v"], "items": ["a|b", "b|a"], "qty": ["1|-1", "2|1"]}
    assert cleaned(csv(rows)).pairs == [("u", "a"), ("v", "b"), ("v", "a")]


@pytest.mark.parametrize(
    "ids", [["oak tray", "tray oak", "oak"], ["tee|red|M", "tee|blue|M", "cap|red|L"], ["AB 12"]]
)
def test_an_id_with_a_mark_in_it_stays_whole(cleaned, ids):
    assert list(cleaned(csv({"user": "u", "item": ids})).rows.item_id) == ids


def test_words_that_may_be_lists_are_pointed_out(cleaned):
    tables = csv({"user": list("uvwxy"), "item": ["tea jam", "jam", "tea", "rye jam", "jam tea"]})
    assert "files.item_separator=space" in cleaned(tables).notes
    assert set(cleaned(tables, {"item_separator": "space"}).rows.item_id) == {"tea", "jam", "rye"}


def test_the_items_file_shows_that_cells_are_lists(cleaned):
    tables = {"interactions.csv": "user,sku\nu,jug cup\n", "items.csv": "sku,n\njug,1\ncup,2\n"}
    assert cleaned(tables).pairs == [("u", "jug"), ("u", "cup")]


@pytest.mark.parametrize(
    ("text", "wide"),
    [
        ("customer,jug,book,cup,rug\nann,4,,5,\nbob,,3,0,\n", "rating"),
        (",jug,book,cup,Total\nann,1,0,2,3\nbob,0,1,0,1\nTotal,1,1,2,4\n", "quantity"),
        ("Who,jug,book,cup\nann,x,,yes\nbob,,TRUE,no\n", "quantity"),
        ("customer,town,item1,item2\nann,Ayr,jug,cup\nbob,Ely,book,\n", "item_id"),
    ],
)
def test_a_column_for_each_item_is_pointed_out_and_can_be_read(cleaned, text, wide):
    with pytest.raises(WhyrecError, match=rf"files\.wide.*{wide}"):
        cleaned({"a.csv": text})
    result = cleaned({"a.csv": text}, {"wide": wide})
    assert result.pairs == [("ann", "jug"), ("ann", "cup"), ("bob", "book")]
    assert list(result.rows.rating.dropna()) == ([4, 5, 3] if wide == "rating" else [])


def test_a_matrix_may_have_a_row_for_each_item(cleaned):
    result = cleaned({"a.csv": "sku,ann,bob\njug,1,\ncup,,2\n"}, {"wide": "quantity"})
    assert result.pairs == [("ann", "jug"), ("bob", "cup")]


def test_a_fault_in_a_matrix_names_its_line(cleaned):
    with pytest.raises(WhyrecError, match="line 3: rating should be a number, not 'ok'"):
        cleaned({"a.csv": "user,jug,cup\nann,4,5\nbob,ok,3\n"}, {"wide": "rating"})


def with_items(name, content):
    return {"interactions.csv": "user,sku\nu,a\nu,b\n", name: content}


def test_items_with_a_row_for_each_label(cleaned):
    tables = with_items("items.csv", "sku,mood\na,calm\nb,loud\na,warm\n")
    assert "set columns.kinds.mood=labels" in cleaned(tables).notes
    items = cleaned(tables, columns={"kinds": {"mood": "labels"}}).items
    assert items.mood.to_dict() == {"a": "calm|warm", "b": "loud"}


def test_items_with_a_row_for_each_property(cleaned):
    tables = with_items("items.csv", "sku,key,value\na,title,Jug\na,price,2\nb,title,Cup\n")
    assert 'files.properties="key value"' in cleaned(tables).notes
    items = cleaned(tables, {"properties": "key value"}).items
    assert (list(items.title), items.price["a"]) == (["Jug", "Cup"], 2)


def test_items_nested_in_their_products_or_keyed_by_id(cleaned):
    products = [{"title": "Jug", "variants": [{"sku": "a"}, {"sku": "b"}]}]
    tables = with_items("items.json", json.dumps(products))
    with pytest.raises(WhyrecError, match=r"set files\.records\.items=variants"):
        cleaned(tables)
    nested = cleaned(tables, {"records": {"items": "variants"}})
    keyed = cleaned(with_items("items.json", json.dumps({i: {"title": "Jug"} for i in "ab"})))
    assert nested.items.title.to_dict() == keyed.items.title.to_dict() == {"a": "Jug", "b": "Jug"}


def test_an_items_file_without_a_header_loses_no_item(cleaned):
    with pytest.raises(WhyrecError, match=r"no header.*files\.header\.items"):
        cleaned(with_items("items.csv", "a,Jug\nb,Cup\n"))
