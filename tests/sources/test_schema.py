"""What `init` decides about files, and what cleaning then reads."""

import io
import tarfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whyrec
from whyrec import WhyrecError
from whyrec.data import ColumnSettings, Tally, with_labels
from whyrec.data.cells._labels import split_labels
from whyrec.sources import TablesSource

LINES = "user_id,item_id,timestamp\nu,1,1700000000\nv,2,1700000001\nu,3,1700000002\n"
ITEMS = "item_id,title\n1,Tin whistle\n2,Snare drum\n3,Oak flute\n"
ORDERS = """Order,Client,Article,Description,Qty,Sold on,Unit price,Country,Maker
10,ann,A1,Tin whistle,2,2024-05-01,4.50,Peru,Acme
10,ann,B2,Drum XR200,1,2024-05-01,80.00,Peru,Boom
11,,A1,damaged,-3,2024-05-02,0,Peru,Acme
12,bob,A1,Tin whistle,1,2024-05-03,4.50,Chile,Acme
13,bob,B2,,-1,2024-05-04,80.00,Chile,Boom
14,ann,A1,Tin whistle,1,2024-05-05,4.00,Peru,Acme
"""
KINDS = [
    (
        "blurb",
        ["A loud one, made of tin", "Rattles well in the rain", "Soft and low in tone"],
        "text",
    ),
    ("bullets", [["Folds flat for the road", "Dries"], ["Tunes with one key alone"], []], "text"),
    ("说明", ["这是一支声音很响的锡笛", "雨天也很好听的小军鼓", "音色柔和低沉的木笛"], "text"),
    ("moods", ["calm|warm", "calm", "loud|warm"], "labels"),
    ("tags", ["gift, tin", "gift", "oak"], "labels"),
    ("uses", ["['march', 'folk']", "['march']", "[]"], "labels"),
    ("uses", [["march", "folk"], ["march"], None], "labels"),
    ("maker", ["Acme, Inc.", "Boom, Inc.", "Clang and Sons of Leeds"], "category"),
    ("aisle", ["Tin &amp; oak", "Tin &amp; wool", "Oak"], "category"),
    ("town", ["Salem, OR", "Bend, OR", "Salem, OR"], "category"),
    ("section_no", [16, 61, 16], "category"),
    ("plan", ["TOP 10", "TOP 20", "TOP 10"], "category"),
    ("size", ["38", "40", "XL"], "category"),
    ("rrp", ["US $1,200.00", "US $8.50", None], "number"),
    ("fee", ["12,50 kr", "8,00 kr", "1 200,00 kr"], "number"),
    ("pages", ["120", "64", "300"], "number"),
    ("EAN-13", ["9000000000011", "9000000000028", "n/a"], None),
    ("scan", [9000000000011, 9000000000028, 9000000000035], None),
    ("imdbId", [114, 9021, 77], None),
    ("picture", ["https://a.example/1", "https://a.example/2", "3.jpg"], None),
    ("Unnamed: 0", [0, 1, 2], None),
    ("embedding", [[0.1, 0.2], [0.3, 0.1], [0.5, 0.5]], None),
]


@pytest.mark.parametrize(("header", "cells", "kind"), KINDS)
def test_files_and_frames_give_a_column_the_same_kind(cleaned, header, cells, kind):
    items = pd.read_csv(io.StringIO(ITEMS)).assign(**{header: pd.Series(cells, dtype=object)})
    result = cleaned({"interactions.csv": LINES, "items.json": items.to_json(orient="records")})
    assert list(result.kinds.values()) == ["text", *filter(None, [kind])]
    run = whyrec.from_frames(
        pd.read_csv(io.StringIO(LINES)), items, recommender=lambda q, r: np.zeros((len(q), len(r)))
    )
    assert list(run.schema.iloc[-1][["column", "kind"]]) == [header, kind or "ignore"]


def test_an_environment_without_a_schema_keeps_its_kinds(tmp_path):
    (tmp_path / "interactions.csv").write_text(LINES)
    (tmp_path / "items.csv").write_text("item_id,tags,type_no,fee\n1,a|b,16,9 USD\n2,a,61,5 USD\n")
    # The workbook that the file was exported from is no second table.
    (tmp_path / "items.xlsx").write_text("")
    kinds = TablesSource(tmp_path, False, ColumnSettings()).items({"1", "2"}, Tally()).kinds
    assert kinds == {"tags": "category", "type_no": "number", "fee": "category"}


def test_one_file_of_order_lines(cleaned):
    result = cleaned({"any name.csv": ORDERS}, at_least={"qty": 1})
    assert result.kinds == {"title": "text", "unit_price": "number", "maker": "category"}
    assert result.items.to_numpy().tolist() == [
        ["Tin whistle", 4.5, "Acme", "Tin whistle"],
        ["Drum", 80, "Boom", "Drum XR200"],
    ]
    dropped = {"no user or item id": 1, "qty below 1": 1, "repeated user and item": 1}
    assert result.report["interactions"] == {"read": 6, "kept": 3, "dropped": dropped}
    assert "2 of 6 lines are returns (Qty is below 0)" in result.notes


@pytest.mark.parametrize("name", ["Description", "title"])
def test_a_setting_takes_your_header_or_our_name(cleaned, name):
    assert cleaned({"a.csv": ORDERS}, as_typed=name).items.title["B2"] == "Drum XR200"


def test_the_two_files_may_name_the_id_differently(cleaned):
    items = "row,title,ref,item_id\n9,Tin whistle,1,x\n1,Snare drum,2,y\n7,Oak flute,3,z\n"
    tables = {"interactions.csv": LINES.replace("item_id", "sku"), "items.csv": items}
    for columns in ({}, {"item_id": "ref"}):
        result = cleaned(tables, columns=columns)
        assert result.items.title.to_dict() == {
            "1": "Tin whistle",
            "2": "Snare drum",
            "3": "Oak flute",
        }


@pytest.mark.parametrize(
    ("times", "pattern", "days"),
    [
        (["20231231", "20240102"], None, ["2023-12-31", "2024-01-02"]),
        (["31122023", "02012024"], None, ["2023-12-31", "2024-01-02"]),
        (["45291", "45293.5"], None, ["2023-12-31", "2024-01-02"]),
        (["2. 1. 2024", "31. 12. 2023"], None, ["2024-01-02", "2023-12-31"]),
        (["31/12/23", "02/01/24"], None, ["2023-12-31", "2024-01-02"]),
        (["23/12/31", "24/01/02"], "%y/%m/%d", ["2023-12-31", "2024-01-02"]),
        (["231231", "240102"], "%y%m%d", ["2023-12-31", "2024-01-02"]),
        (["2024年1月2日", "2023年12月31日"], "%Y年%m月%d日", ["2024-01-02", "2023-12-31"]),
    ],
)
def test_dates_are_read_or_their_format_is_asked_for(cleaned, times, pattern, days):
    tables = {"a.csv": f"user,item,date\nu,1,{times[0]}\nu,2,{times[1]}\n"}
    if pattern:
        with pytest.raises(WhyrecError, match=r"line 2.*columns\.date_format"):
            cleaned(tables)
    assert cleaned(tables, columns={"date_format": pattern}).days == days


def test_without_times_the_rows_keep_their_order_and_the_report_says_so(cleaned):
    result = cleaned({"a.csv": "user,item,seconds\nu,9,5\nu,1,3\n"})
    assert list(result.rows.timestamp) == [0, 1]
    assert "row order" in result.report["warnings"][0]


@pytest.mark.parametrize(
    ("listed", "how"), [("0A1", "a leading zero"), ("a1", "case"), ("A1.0", "a final .0")]
)
def test_ids_that_nearly_match_are_pointed_out_and_can_be_joined(cleaned, listed, how):
    tables = {
        "interactions.csv": LINES.replace(",1,", ",A1,"),
        "items.csv": ITEMS.replace("1,", f"{listed},"),
    }
    assert f"'A1' and '{listed}' differ only by {how}" in cleaned(tables).report["warnings"][0]
    assert list(cleaned(tables, columns={"loose_ids": True}).rows.item_id) == [listed, "2", "3"]


def test_na_among_numbered_customers_is_no_customer(cleaned):
    lines = "customer,sku\n" + "".join(f"{user},a\n" for user in (1, 2, 3, "NA", 4, 5))
    assert list(cleaned({"a.csv": lines}).rows.user_id) == list("12345")


@pytest.mark.parametrize(
    ("name", "text", "titles"),
    [
        ("items.tsv", 'item_id\ttitle\n1\t"Oh\n2\tMy\n3\tSix 6"\n', ['"Oh', "My", 'Six 6"']),
        ("items.tsv", 'item_id\ttitle\n1\t"Oh" my\n2\tA\n3\tB\n', ['"Oh" my', "A", "B"]),
        ("items.csv", 'item_id,title\n1,"\\"Oh\\", my"\n2,A\n3,B\n', ['"Oh", my', "A", "B"]),
    ],
)
def test_other_ways_with_quotes(cleaned, name, text, titles):
    assert list(cleaned({"interactions.csv": LINES, name: text}).items.title) == titles


def test_rows_swallowed_by_a_quote_are_pointed_out(cleaned):
    items = 'item_id,title\n1,"Oh\n2,My\n3,Six 6"\n'
    warning = cleaned({"interactions.csv": LINES, "items.csv": items}).report["warnings"][0]
    assert "line 2: a quoted cell spans 3 lines that each look like a row" in warning


def test_files_without_a_header(cleaned):
    tables = {"interactions.dat": "1::1::5\n1::2::3\n", "items.dat": "1::Tin whistle\n2::Drum\n"}
    with pytest.raises(WhyrecError, match=r"files\.header"):
        cleaned(tables)
    header = {"interactions": "user item rating", "items": ["item", "title"]}
    result = cleaned(tables, files={"header": header}, at_least={"rating": 4})
    assert list(result.items.title[result.rows.item_id]) == ["Tin whistle"]


def test_a_folder_of_parts_with_bytes_for_text(cleaned):
    def part(ids, titles):
        return lambda path: pq.write_table(pa.table({"item_id": ids, "title": titles}), path)

    tables = {
        "interactions.csv": LINES,
        "items.parquet/_SUCCESS": "",
        "items.parquet/brand=Acme/0.parquet": part([1, 2], [b"Fife", "Güiro".encode()]),
        "items.parquet/brand=Boom/0.parquet": part([3], [b"Gong"]),
    }
    rows = cleaned(tables).items[["title", "brand"]].to_numpy().tolist()
    assert rows == [["Fife", "Acme"], ["Güiro", "Acme"], ["Gong", "Boom"]]


def test_the_sheet_with_the_ids_is_read(cleaned):
    def workbook(path):
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"About": ["Our orders"]}).to_excel(book, sheet_name="Cover")
            pd.read_csv(io.StringIO(LINES)).to_excel(book, sheet_name="Orders", startrow=2)

    result = cleaned({"shop.xlsx": workbook})
    assert list(result.rows.item_id) == ["1", "2", "3"]
    assert "'Orders'" in result.report["warnings"][0]


def test_each_file_may_have_its_own_encoding(cleaned):
    tables = {"interactions.csv": LINES.replace("u,", "é,"), "items.csv": ITEMS}
    tables["items.csv"] = ITEMS.replace("Tin", "Étain").encode("cp1252")
    with pytest.raises(WhyrecError, match=r"items\.csv, line 2: not UTF-8 text. Set files\.enc"):
        cleaned(tables)
    result = cleaned(tables, {"encoding": {"items": "cp1252"}})
    assert (result.rows.user_id[0], result.items.title["1"]) == ("é", "Étain whistle")


def two_titles(path):
    pq.write_table(pa.table([[1], ["a"], ["b"]], names=["item_id", "title", "title"]), path)


def a_tar(path):
    with tarfile.open(path, "w") as tar:
        tar.addfile(tarfile.TarInfo("interactions.csv"))


@pytest.mark.parametrize(
    ("tables", "settings", "message"),
    [
        ({"a.csv": "who,sku\nu,1\n"}, {}, "Give --user one of 'who', 'sku'"),
        ({"a.csv": "user,sku,asin\nu,1,2\n"}, {}, "Give --item one of 'sku', 'asin'"),
        ({"a.csv": "user,sku,paid,sent\nu,1,2024-01-01,2024-01-02\n"}, {}, "--time one of 'paid'"),
        (
            {"a.csv": "user,sku,date\nu,1,\n"},
            {"columns": {"timestamp": "date"}},
            "columns.timestamp",
        ),
        ({"a.csv": ORDERS}, {"at_least": {"Qtty": 1}}, "Did you mean 'qty'"),
        ({"a.csv": ORDERS}, {"at_least": {"Qty": 9}}, "Lower cleaning.at_least"),
        ({"a.csv": ORDERS}, {"files": {"separator": ";"}}, "files.separator"),
        ({"a.csv": ORDERS}, {"columns": {"date_format": "%d/%m/%Y"}}, "columns.date_format"),
        ({"a.csv": ORDERS}, {"as_typed": "tilte"}, "Did you mean 'title'"),
        ({"interactions.csv": LINES, "items.parquet": two_titles}, {}, "two 'title' columns"),
        ({"dump": a_tar}, {}, "Unpack it"),
    ],
)
def test_what_is_unclear_or_wrong_is_named(cleaned, tables, settings, message):
    with pytest.raises(WhyrecError, match=message):
        cleaned(tables, **settings)


@given(
    st.lists(st.sampled_from(["folk", "sea shanty", "é"]), unique=True, min_size=1),
    st.sampled_from([list, tuple, np.array, repr, ", ".join]),
)
def test_labels_go_back_into_a_cell_of_the_same_form(labels, form):
    cell = form(labels)
    assert split_labels(cell, ", ") == labels
    assert repr(with_labels(cell, [*labels[1:], "new"], ", ")) == repr(form([*labels[1:], "new"]))


def test_a_label_keeps_the_type_that_the_column_gives_it():
    assert with_labels([3, 4], ["4", "7"], others=[None, [7]]) == [4, 7]
