import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrec import WhyrecError
from whyrec.data import ColumnSettings, Tally
from whyrec.sources import TablesSource

ROWS = "user_id,item_id,timestamp\nNA,007,1705276800\nnull,12E3,1706832000\n"
ITEMS = "item_id,title,price,colour\n007,Tin whistle,4.5,red\n12E3,Drum,1200.25,blue\n"


def read(folder, rows=ROWS, items=ITEMS, **columns):
    for name, text in (("interactions", rows), ("items", items)):
        if text is not None:
            (folder / f"{name}.csv").write_bytes(text.encode())
    source = TablesSource(folder, False, ColumnSettings(**columns))
    interactions = list(source.events(Tally()).rows.itertuples(index=False, name=None))
    raw = source.items({item for _, item, _ in interactions}, Tally())
    return interactions, raw.table.to_numpy().tolist(), raw.kinds


CLEAN = (
    [("NA", "007", 1705276800), ("null", "12E3", 1706832000)],
    [["007", "Tin whistle", 4.5, "red"], ["12E3", "Drum", 1200.25, "blue"]],
    {"title": "text", "price": "number", "colour": "category"},
)
SAVED = {
    "clean": lambda text: text,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "other headers": lambda text: text.replace("user_id", " User ID").replace("item_id", "ItemId "),
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n"),
    "a title": lambda text: "Export of orders; March\n\n" + text,
    "milliseconds": lambda text: text.replace("00\n", "00000\n"),
    "ISO dates": lambda text: text.replace("1705276800", "2024-01-15").replace(
        "1706832000", "2024-02-02 00:00"
    ),
    "day first": lambda text: text.replace("1705276800", "15/01/2024").replace(
        "1706832000", "2 Feb 2024"
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(tmp_path, form):
    assert read(tmp_path, SAVED[form](ROWS), SAVED[form](ITEMS)) == CLEAN


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_typed_files(tmp_path, suffix):
    items = pd.DataFrame(CLEAN[1], columns=["item_id", *CLEAN[2]])
    path = tmp_path / f"items.{suffix}"
    items.to_parquet(path) if suffix == "parquet" else items.to_json(
        path, orient="records", lines=True
    )
    assert read(tmp_path, items=None) == CLEAN


def test_ambiguous_dates_name_the_parameter_that_settles_them(tmp_path):
    rows = "user_id,item_id,timestamp\nu,007,01/02/1970\n"
    with pytest.raises(WhyrecError, match=r"line 2.*columns\.date_order"):
        read(tmp_path, rows)
    assert read(tmp_path, rows, date_order="day_first")[0][0][2] == 31 * 86400
    assert read(tmp_path, rows, date_order="month_first")[0][0][2] == 86400


def test_columns_maps_other_names(tmp_path):
    rows = ROWS.replace("user_id", "Customer")
    with pytest.raises(WhyrecError, match=r"columns\.user_id"):
        read(tmp_path, rows)
    assert read(tmp_path, rows, user_id="customer") == CLEAN


@pytest.mark.parametrize(
    ("rows", "items", "message"),
    [
        (ITEMS, ROWS, "swapped"),
        (ROWS + "u,007\n", ITEMS, "line 4: 2 cells"),
        (ROWS + "u,007,soon\n", ITEMS, "line 4: 'soon' is neither"),
        (ROWS, ITEMS.replace("Tin", '"Tin'), "line 2: a quote is never closed"),
    ],
)
def test_bad_files_are_named(tmp_path, rows, items, message):
    with pytest.raises(WhyrecError, match=message):
        read(tmp_path, rows, items)


@settings(max_examples=40)
@given(st.text('ab ,;\t"\n=é', min_size=1).map(str.strip), st.sampled_from(",;\t"))
def test_any_title_survives_any_delimiter(tmp_path_factory, title, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["item_id", "title"], ["007", title]])
    assert read(tmp_path_factory.mktemp("raw"), items=text.getvalue())[1] == [["007", title]]
