import gzip
import json
from datetime import UTC, datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrec import WhyrecError
from whyrec.sources import AmazonSource, CleaningSettings, _lines, clean_corpus

META = '{"asin": "007", "title": "Tin whistle"}\n{"asin": "B2", "title": "Drum"}\n'


def review(user, item, time=100, **more):
    return json.dumps({"reviewerID": user, "asin": item, "unixReviewTime": time, **more}) + "\n"


def clean(folder, files, skip=False, **settings):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    thresholds = {"min_user_rows": 1, "min_item_rows": 1} | settings
    corpus = clean_corpus(AmazonSource(folder, skip), CleaningSettings(**thresholds), "paper")
    return corpus.interactions.read_pandas(), corpus.listings.set_index("item_id"), corpus.report


def test_2014_python_literals_and_headerless_ratings(tmp_path):
    meta = "{'asin': '007', 'title': \"Piper's &amp; drummer's kit http://a.example/x\"}\n"
    meta += "{'asin': 'B2'}"
    rows, items, _ = clean(tmp_path, {"meta_A.json": meta, "ratings_A.csv": "u,007,5,9\nu,B2,4,9"})
    assert list(rows.item_id) == ["007", "B2"]
    assert items.title.to_dict() == {"007": "Piper's & drummer's kit", "B2": ""}


@pytest.mark.parametrize("ratings", ["u1,007,5,9\nu2,B2,4,9\n", "007,u1,5,9\nB2,u2,4,9\n"])
def test_the_item_column_is_the_one_that_matches_the_metadata(tmp_path, ratings):
    rows, _, _ = clean(tmp_path, {"meta_A.json": META, "A.csv": ratings})
    assert list(rows.user_id) == ["u1", "u2"]


def test_2018_lists_markup_repeats_and_unlisted_items(tmp_path):
    listing = {
        "asin": "A",
        "title": "Bell \ud83d",
        "description": ["<style>p{top:0}</style>Loud.", "", "Rings"],
    }
    meta = json.dumps(listing) + "\n" + json.dumps({"asin": "A", "title": "Second copy"})
    reviews = review("u", "A", 9, reviewText="late") + review("u", "A", 5, reviewText="early")
    rows, items, report = clean(
        tmp_path, {"meta_A.json": meta, "A_5.json": reviews + review("u", "Z")}
    )
    assert list(rows.text) == ["early"]
    assert items.loc["A", ["title", "description"]].tolist() == ["Bell", "Loud.\nRings"]
    dropped = {"repeated user and item": 1, "item has no metadata": 1}
    assert report["interactions"] == {"read": 3, "kept": 1, "dropped": dropped}


def test_2023_parent_ids_milliseconds_and_impossible_times(tmp_path):
    times = [1_600_000_000_000, -5]
    rows = [{"user_id": f"u{t}", "asin": "x", "parent_asin": "P", "timestamp": t} for t in times]
    meta = json.dumps({"parent_asin": "P", "title": None, "features": ["Brass"]})
    rows, items, report = clean(
        tmp_path, {"meta_A.jsonl": meta, "A.jsonl": "\n".join(map(json.dumps, rows))}
    )
    assert [datetime.fromtimestamp(time, UTC).year for time in rows.timestamp] == [2020]
    assert items.feature["P"] == "Brass"
    assert report["interactions"]["dropped"] == {"missing or impossible time": 1}


def test_gzip_byte_order_mark_crlf_and_blank_lines(tmp_path):
    text = "\ufeff" + (review("u", "007") + "\n" + review("u", "B2")).replace("\n", "\r\n")
    rows, _, _ = clean(tmp_path, {"meta_A.json": META, "A.json.gz": gzip.compress(text.encode())})
    assert list(rows.item_id) == ["007", "B2"]


@pytest.mark.parametrize(("until_stable", "users"), [(False, ["a", "b", "b"]), (True, None)])
def test_both_thresholds_count_on_the_input(tmp_path, until_stable, users):
    meta = META + '{"asin": "C"}'
    pairs = [("a", "007"), ("a", "C"), ("b", "007"), ("b", "B2"), ("c", "B2")]
    files = {"meta_A.json": meta, "A.json": "".join(review(*pair) for pair in pairs)}
    settings = {"min_user_rows": 2, "min_item_rows": 2, "until_stable": until_stable}
    if users:
        assert list(clean(tmp_path, files, **settings)[0].user_id) == users
    else:
        with pytest.raises(WhyrecError, match=r"Lower cleaning\.min_user_rows"):
            clean(tmp_path, files, **settings)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"reviewerID": "u", "asin"\n', "not one JSON object"),
        ('{"reviewerID": "u", "x": ' + "[" * 100 + "]" * 100 + "}\n", "nested deeper"),
        ("{'reviewerID': __import__('os').getcwd()}\n", "not a plain literal"),
        (review("u", "B2", reviewText="x" * 3000), "longer than the limit"),
    ],
    ids=["cut", "nested", "code", "long"],
)
def test_a_broken_line_is_named_or_skipped_and_counted(tmp_path, monkeypatch, line, message):
    monkeypatch.setattr(_lines, "MAX_LINE_BYTES", 1000)
    files = {"meta_A.json": META, "A.json": review("u", "007") + line + review("v", "B2")}
    with pytest.raises(WhyrecError, match=rf"A\.json, line 2: {message}"):
        clean(tmp_path, files)
    assert clean(tmp_path, files, skip=True)[2]["interactions"]["dropped"] == {"broken line": 1}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"meta_A.json": META, "A.json.gz": gzip.compress(review("u", "B2").encode())[:-9]},
            "cut-off",
        ),
        ({"meta_A.json": review("u", "B2"), "A.json": META}, "expected a review.*swapped"),
        ({"A.json": review("u", "B2")}, r"has no meta_\* file"),
        ({"dump.tar": "x"}, "Unpack it"),
    ],
)
def test_wrong_files_say_what_was_expected(tmp_path, files, message):
    with pytest.raises(WhyrecError, match=message):
        clean(tmp_path, files)


VALUES = st.recursive(st.none() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=4)


@settings(max_examples=50)
@given(
    st.dictionaries(
        st.sampled_from(
            ["title", "feature", "price", "brand", "overall", "reviewText", "unixReviewTime"]
        ),
        VALUES,
    )
)
def test_any_values_are_read_or_refused_and_every_row_is_counted(tmp_path_factory, values):
    meta = META + json.dumps({"asin": "C", **values})
    files = {"meta_A.json": meta, "A.json": review("u", "B2") + review("u", "C", **values)}
    rows, _, report = clean(tmp_path_factory.mktemp("raw"), files, skip=True)
    assert len(rows) + sum(report["interactions"]["dropped"].values()) == 2


def test_benchmark_files_give_their_splits_whatever_columns_they_add(tmp_path):
    header = "user_id,parent_asin,rating,timestamp,history\n"
    files = {"A.train.csv": header + "u,007,5,1,", "A.valid.csv": header + "u,B2,2,2,007"}
    rows, _, _ = clean(tmp_path, files | {"meta_A.json": META})
    assert rows[["item_id", "split"]].to_numpy().tolist() == [
        ["007", "train"],
        ["B2", "validation"],
    ]
    assert list(clean(tmp_path, {}, at_least={"rating": 4})[0].item_id) == ["007"]


def test_parquet_reviews_and_metadata_saved_as_csv(tmp_path):
    pd.DataFrame([json.loads(review("u", "007"))]).to_parquet(tmp_path / "A.parquet")
    meta = "asin,title,feature\n007,var t = new Date().getTime();,\"['Brass', 'Loud']\"\n"
    _, items, _ = clean(tmp_path, {"meta_A.csv": meta})
    assert items.loc["007", ["title", "feature"]].tolist() == ["", "Brass\nLoud"]
