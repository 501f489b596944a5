"""Errors name the true line, and no line is lost without being counted."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrec import WhyrecError
from whyrec.data import ColumnSettings, FileSettings, Tally
from whyrec.sources import TablesSource
from whyrec.sources.tables import _delimited

HEADER = "user_id,item_id,timestamp,rating,text\n"
# What may stand between the rows, and how many rows it holds.
FILLERS = {
    "u,1,5,4,plain\n": 1,
    'u,2,5,4,"two\nlines, and ""quotes"""\n': 1,
    'u,3,5,4,a 6" nail\n': 1,
    'u, "4", 5, 4, "spaced, out"\n': 1,
    "u,5,5,4,more cells,,\n": 1,
    "\n": 0,
    "  \n": 0,
    ",,,,\n": 0,
    HEADER: 0,
}
FAULTS = {
    b"u,9,5\n": "3 cells under a header of 5",
    b"u,9,5,4,a,b\n": "6 cells",
    b'u,9,5,4,"Oh" my\n': "a stray quote",
    b"u,9,5,4,caf\xe9\n": "not UTF-8",
    b"u,9,soon,4,\n": "'soon' is neither",
    b"u,9,5,good,\n": "rating should be a number",
    b"u,9\x07,5,4,\n": ".* is not an id",
}


def events(folder, content, name="a.csv", skip=False, **columns):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    tally, files = Tally(), FileSettings(interactions=name.split("/")[0])
    rows = TablesSource(folder, skip, ColumnSettings(**columns), files).events(tally).rows
    return rows, tally.report()["interactions"]


@settings(max_examples=60)
@given(
    st.sampled_from(["", "Our orders\n\n"]),
    st.lists(st.sampled_from(list(FILLERS)), max_size=4),
    st.sampled_from(list(FAULTS)),
    st.sampled_from([b"\n", b"\r\n"]),
)
def test_a_fault_is_named_by_its_line_or_skipped(tmp_path_factory, title, fillers, fault, end):
    above, folder = title + HEADER + "".join(fillers), tmp_path_factory.mktemp("raw")
    content = (above.encode() + fault + b"v,7,6,3,last\n").replace(b"\n", end)
    line = above.count("\n") + 1
    with pytest.raises(WhyrecError, match=rf"a\.csv, line {line}: {FAULTS[fault]}"):
        events(folder, content)
    rows, report = events(folder, content, skip=True)
    sound = sum(map(FILLERS.get, fillers)) + 1
    assert report == {"read": sound + 1, "kept": sound, "dropped": {"broken line": 1}}
    assert (len(rows), rows.user_id.iloc[-1]) == (sound, "v")


def test_an_open_quote_in_the_last_column_swallows_nothing(tmp_path):
    with pytest.raises(WhyrecError, match="line 2: a quote is never closed"):
        events(tmp_path, (HEADER + 'u,1,5,4,"Oh\nv,2,5,4,my\n').encode(), skip=True)


def test_a_line_past_the_limit_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(_delimited, "MAX_LINE_BYTES", 1000)
    monkeypatch.setattr("whyrec.sources._lines.MAX_LINE_BYTES", 1000)
    lines = HEADER + "u,1,5,4,a\n" * 60 + "u,2,5,4,{}\n"
    assert len(events(tmp_path, lines.format("x" * 900).encode())[0]) == 61
    with pytest.raises(WhyrecError, match="line 62: longer than the limit"):
        events(tmp_path, lines.format("x" * 1100).encode())


def test_a_cut_off_download_is_named_or_counted(tmp_path):
    content = gzip.compress((HEADER + "u,1,5,4,a\nu,2,5,4,a\n").encode(), 0)[:-12]
    with pytest.raises(WhyrecError, match="line 3: cut-off"):
        events(tmp_path, content, "a.csv.gz")
    report = events(tmp_path, content, "a.csv.gz", skip=True)[1]
    assert report == {"read": 2, "kept": 1, "dropped": {"cut-off end of file": 1}}


def test_a_fault_in_a_folder_of_parts_names_its_part(tmp_path):
    events(tmp_path, (HEADER + "u,1,5,4,a\n").encode(), "a.csv/0.csv")
    with pytest.raises(WhyrecError, match=r"1\.csv, line 4: rating"):
        events(tmp_path, (HEADER + "u,2,5,4,a\n\nu,3,5,bad,a\n").encode(), "a.csv/1.csv")


@pytest.mark.parametrize("time", ["March 2024", "2024-03", "10:30", "now", "02/13/2024"])
def test_no_part_of_a_date_is_made_up_or_swapped(tmp_path, time):
    with pytest.raises(WhyrecError, match=f"line 3: '{time}' is neither"):
        events(tmp_path, f"{HEADER}u,1,13/02/2024,4,\nu,2,{time},4,\n".encode())


def test_each_time_may_show_its_own_form_and_zone(tmp_path):
    times = ["1970-01-02T01:00+01:00", "1970-01-02", "2 Jan 1970 00:00 UTC", "1970/1/2", "86400"]
    lines = "".join(f"u,1,{time},4,\n" for time in times)
    assert list(events(tmp_path, (HEADER + lines).encode())[0].timestamp) == [86_400] * 5


def test_a_last_row_of_totals_is_no_item(cleaned):
    tables = {"interactions.csv": "user,sku\nu,a\n", "items.csv": "sku,title,price\na,Jug,2\n"}
    result = cleaned(tables | {"items.csv": tables["items.csv"] + "Total,,2\n"})
    assert result.report["items"] == {"read": 2, "kept": 1, "dropped": {"a row of totals": 1}}
    result = cleaned(tables | {"items.csv": tables["items.csv"] + "total,Yoghurt,\n"})
    assert list(result.items.index) == ["a", "total"]
