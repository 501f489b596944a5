"""The columns of events and of users, as a stored run gives them to a recommender."""

import json

import numpy as np
import pandas as pd
import pyarrow.dataset
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrec import WhyrecError
from whyrec.data import ColumnSettings, StoredEvents, Table, plain_column

LINES = "user_id,item_id,timestamp\nann,a,1\nbob,b,2\n"
USERS = {"interactions": "lines.csv", "users": "users.csv"}


def events_of(result):
    return StoredEvents(pyarrow.dataset.dataset(result.corpus.served_events))


def users_of(cleaned, text, name="users.csv", **more):
    return cleaned({"lines.csv": LINES, name: text}, USERS | {"users": name}, **more)


def test_each_column_keeps_its_header_and_gets_its_type(cleaned):
    lines = """Kunde;Item;Date;Qty;Paid;Shipped;Zip;Land;Gift;Note
ann;a;30.01.2025;2;8,50 €;01.02.2025;01067;NA;true;
;b;14.01.2025;1;1,00 €;15.01.2025;10115;DE;true;guest
ann;b;13.01.2025;(1);1.200,00 €;;10115;DE;FALSE;7
"""
    columns = {"user_id": "Kunde", "timestamp": "Date"}
    lines += "bob;a;31.01.2025;1;2,00 €;02.02.2025;10115;DE;false;late\n"
    events = events_of(cleaned({"lines.csv": lines}, columns=columns))
    assert list(events.rows.item_id) == ["b", "a", "a"]
    cells = events.columns.astype(object).where(events.columns.notna(), None)
    assert cells.iloc[:2].to_dict("list") == {
        "Date": [pd.Timestamp("2025-01-13"), pd.Timestamp("2025-01-30")],
        "Qty": [-1, 2],
        "Paid": [1200.0, 8.5],
        "Shipped": [None, pd.Timestamp("2025-02-01")],
        "Zip": ["10115", "01067"],
        "Land": ["DE", "NA"],
        "Gift": [False, True],
        "Note": ["7", None],
    }
    assert "".join(events.array(header).dtype.kind for header in events.headers) == "MifMOObO"


def test_a_column_of_two_meanings_stays_text_and_costs_no_line(cleaned):
    lines = 'user_id,item_id,sent,paid\nann,a,01/02/2025,"1,234"\nbob,a,03/04/2025,"2,345"\n'
    result = cleaned({"lines.csv": lines}, columns={"timestamp": None})
    assert events_of(result).columns.iloc[0].tolist() == ["01/02/2025", "1,234"]
    said = " ".join(result.report["warnings"])
    assert len(result.rows) == 2 and "columns.date_order" in said and "columns.decimal" in said


def test_nested_values_are_stored(cleaned):
    rows = [{"user_id": "ann", "item_id": "a", "tags": ["x"], "more": {}, "n": n} for n in ("1", 2)]
    result = cleaned({"lines.jsonl": "\n".join(map(json.dumps, rows))})
    first = events_of(result).columns.iloc[0]
    assert (list(first["tags"]), first["more"], first["n"]) == (["x"], "{}", "1")


@settings(max_examples=25)
@given(st.lists(st.none() | st.decimals(-1e6, 1e6, places=2).map(float), min_size=1, max_size=8))
def test_numbers_come_back_as_they_were_written(numbers):
    numbers = [0.5, *numbers]
    cells = pd.DataFrame({"n": ["" if n is None else f"{n:.2f}" for n in numbers]})
    column = plain_column(Table(cells, "lines", separator=",")["n"], ColumnSettings())
    np.testing.assert_array_equal(column, np.array(numbers, float))


def test_the_users_ids_are_found_by_their_values_and_odd_rows_are_counted(cleaned):
    result = users_of(cleaned, "key,age,country\nann,31,NA\n,5,FR\neve,,FR\n")
    assert result.survey.columns.profile_id == "key"
    users = result.corpus.user_profiles.set_index("user_id")
    assert users.loc["ann"].tolist() == [31, "NA"] and np.isnan(users.age["eve"])
    assert result.report["profiles"] == {"read": 3, "kept": 2, "dropped": {"no user id": 1}}
    assert "users.csv lacks 1 of the users, such as 'bob'" in " ".join(result.report["warnings"])


def test_a_word_among_a_profiles_numbers_is_named(cleaned):
    result = users_of(cleaned, "user_id,age\nann,31\nbob,40\neve,old\n")
    assert "line 4: age holds numbers, but here it is 'old'" in result.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user_id,age\nann,31\nbob,40\nann,32\n", "line 4: the user 'ann' is there twice"),
        ("user_id,age\nANN,31\n", "all of them: check that the ids are spelt alike.*'ANN'"),
        ("name,age\nx,31\ny,32\n", "Give columns.profile_id one of 'name', 'age'"),
    ],
)
def test_a_users_file_that_does_not_fit_is_refused(cleaned, text, message):
    with pytest.raises(WhyrecError, match=message):
        users_of(cleaned, text)
