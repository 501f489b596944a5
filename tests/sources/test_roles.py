"""Quantities, event types, ratings and titles, under the headers that people give them."""

import pandas as pd
import pytest

from whyrec import WhyrecError
from whyrec.data import ColumnSettings, FileSettings, Tally, event_meaning, rating_scale
from whyrec.sources import TablesSource

ORDERS = """InvoiceNo,StockCode,ProductName,Quantity,InvoiceDate,UnitPrice,CustomerID
1,A1,Tin whistle,2,2024-05-01,4.50,ann
2,A1,damaged,-3,2024-05-02,4.50,
3,A1,damaged,-1,2024-05-02,4.50,
4,B2,found,9,2024-05-02,0,
5,B2,Snare drum,1,2024-05-03,80.00,
"""


def events(folder, text, **columns):
    """As an environment reads them that names neither a quantity nor an event."""
    (folder / "a.csv").write_text(text)
    columns = ColumnSettings(unlisted="ignore", timestamp=None, **columns)
    source = TablesSource(folder, False, columns, FileSettings(interactions="a.csv"))
    return source.events(Tally()).rows.drop(columns=["user_id", "item_id", "timestamp"])


@pytest.mark.parametrize(
    ("header", "cells", "read"),
    [
        ("Qty", ("2", "-1"), {"quantity": [2, -1]}),
        ("Lineitem quantity", ("(2)", "1", "3", "1-"), {"quantity": [-2, 1, 3, -1]}),
        ("units", ("kg", "each"), {}),
        ("quantity_in_stock", ("2", "0"), {}),
        ("BEHAVIOR_TYPE", ("pv", "buy"), {"event": ["pv", "buy"]}),
        ("event_name", ("Gala", "Summer Sale", "Quiz", "The Return"), {}),
    ],
)
def test_a_plain_header_gives_its_role_unless_that_is_null(tmp_path, header, cells, read):
    text = f"user_id,item_id,{header}\n" + "".join(f"u,{n},{c}\n" for n, c in enumerate(cells))
    assert events(tmp_path, text).to_dict("list") == read
    assert events(tmp_path, text, quantity=None, event=None).columns.empty


def test_a_named_column_must_be_there(tmp_path):
    with pytest.raises(WhyrecError, match=r"no 'Pieces' column.*columns\.quantity"):
        events(tmp_path, "user_id,item_id\nu,1\n", quantity="Pieces")


def test_the_items_own_quantity_and_event_stay_item_columns(cleaned):
    items = "sku,title,quantity,event\na,Jug,3,Easter\nb,Cup,5,Easter\n"
    result = cleaned({"interactions.csv": "user,sku,Qty\nu,a,1\n", "items.csv": items})
    assert result.kinds == {"title": "text", "quantity": "number", "event": "category"}


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_order_lines_give_every_item_its_sales_title_and_price_in_any_case(cleaned, case):
    header, _, lines = ORDERS.partition("\n")
    result = cleaned({"a.csv": f"{case(header)}\n{lines}"})
    assert result.items.to_dict("list") == {
        "title": ["Tin whistle", "Snare drum"],
        "unitprice": [4.5, 80],
    }
    assert (result.pairs, result.days) == ([("ann", "A1")], ["2024-05-01"])


def test_event_types_are_shown_with_the_setting_that_keeps_purchases(cleaned):
    types = ["view", "view", "remove_from_cart", "purchase", "purchase", "refund"]
    lines = "".join(f"u,{item},{name}\n" for item, name in zip("abcdee", types, strict=True))
    tables = {"a.csv": "user,sku,Event Type\n" + lines}
    result = cleaned(tables)
    shown = {" ".join(line.split()) for line in result.notes.splitlines()}
    assert shown >= {
        "view 2 counts",
        "remove_from_cart 1 never counts",
        "refund 1 netted against purchases",
        "To keep only the purchases, set cleaning.keep.eventtype=purchase.",
    }
    assert list(result.rows.item_id) == ["a", "b", "d"]
    for name in ("eventtype", "event"):
        assert list(cleaned(tables, keep={name: "purchase"}).rows.item_id) == ["d"]
    with pytest.raises(WhyrecError, match=r"cleaning\.keep: .* Did you mean 'event_type'"):
        cleaned(tables, keep={"event_typo": "purchase"})


@pytest.mark.parametrize(
    ("meaning", "names"),
    [
        ("purchase", ["transaction", "buy", "checkout_completed", "Order Completed", "alipay"]),
        ("return", ["refund", "ORDER_CANCELLED", "purchase_refunded"]),
        ("removal", ["removefromcart", "cartremove", "product_removed_from_cart", "unfav"]),
        ("interest", ["pv", "addtocart", "begin_checkout", "add_payment_info", "view_order"]),
    ],
)
def test_what_the_usual_event_types_mean(meaning, names):
    assert {event_meaning(name) for name in names} == {meaning}


def test_ratings_get_a_scale_and_counts_of_plays_none(cleaned):
    result = cleaned({"a.csv": "user,sku,stars\nu,a,2\nu,b,4\n"})
    assert (result.survey.columns.rating_scale, list(result.rows.liked)) == ((1, 5), [False, True])
    assert "under 3 count as seen but not liked: 1 of 2" in result.notes
    assert rating_scale(pd.Series([1, 2, 37])) is rating_scale(pd.Series([1, 900])) is None


def test_items_without_a_title_are_named_by_their_most_telling_words(cleaned):
    items = pd.DataFrame(
        {
            "sku": range(40),
            "department": ["GROCERY", "DELI"] * 20,
            "brand": [f"Maker{chr(97 + n % 20)}" for n in range(40)],
            "product_type": ["SOUP", "RYE BREAD", "TEA", "JAM", "OAT MILK"] * 8,
            "package": [f"{n % 30} OZ" for n in range(40)],
        }
    )
    tables = {"interactions.csv": "household_id,sku\n7,1\n", "items.parquet": items.to_parquet}
    assert cleaned(tables).items.title["1"] == "RYE BREAD"
    tables["items.parquet"] = items.drop(columns="product_type").to_parquet
    assert cleaned(tables).survey.columns.title is None


def test_of_a_day_and_its_time_the_time_is_taken(cleaned):
    result = cleaned({"a.csv": "user,sku,event_date,event_ts\nu,a,20230301,1677661200000\n"})
    assert list(result.rows.timestamp) == [1677661200]
