"""Id columns that are empty, damaged or hold a placeholder."""

from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrec import WhyrecError
from whyrec.data import ColumnSettings, FileSettings, Tally, frame_events, placeholders
from whyrec.sources import TablesSource


def lines(pairs, header="customer,sku"):
    return {"a.csv": header + "\n" + "".join(f"{user},{item}\n" for user, item in pairs)}


def run_without_init(folder, pairs, **columns):
    (folder / "a.csv").write_text(lines(pairs, "user_id,item_id")["a.csv"])
    tally, files = Tally(), FileSettings(interactions="a.csv")
    source = TablesSource(folder, True, ColumnSettings.parse(columns), files)
    return source.events(tally).rows, " ".join(tally.warnings.values())


@pytest.mark.parametrize("blank", ["", "NA", "(not set)", "0"])
@pytest.mark.parametrize("other", ["anonymous_id", "SessionID"])
def test_an_empty_user_column_gives_way_to_the_next(cleaned, blank, other):
    tables = lines([(f"{blank},s{n % 2}", n) for n in range(20)], f"user_id,{other},sku")
    result = cleaned(tables)
    assert (set(result.rows.user_id), result.survey.rows[0].reason) == (
        {"s0", "s1"},
        "user_id is empty",
    )
    with pytest.raises(WhyrecError, match=f"user_id, which is empty. Give --user one of '{other}'"):
        cleaned(tables, columns={"user_id": "user_id"})


def test_a_fuller_user_column_is_proposed(cleaned):
    tables = lines([("7,s0", 1), (",s1", 1), (",s2", 2)], "user_id,device_id,sku")
    assert "give init --user device_id" in cleaned(tables).notes


@pytest.mark.parametrize("rounded", ["4.00638E+12", '"4,00638E+12"', "4E+12", "4.006381e+12"])
@pytest.mark.parametrize("order", [1, -1])
def test_rounded_ids_are_refused(cleaned, tmp_path, rounded, order):
    pairs = [("a", "b"), ("a", rounded)[::order]]
    with pytest.raises(WhyrecError, match=r"line 3: .* rounded by a spreadsheet"):
        cleaned(lines(pairs))
    with pytest.raises(WhyrecError, match=r"line 3: .* rounded by a spreadsheet"):
        run_without_init(tmp_path, pairs)


def test_rounded_ids_are_refused_in_the_items_and_as_floats(cleaned):
    with pytest.raises(WhyrecError, match=r"items\.csv, line 2: .* rounded"):
        cleaned({"interactions.csv": "user,sku\nu,1\n", "items.csv": "sku,n\n4.1E+12,1\n"})
    frame = pd.DataFrame({"user": [1.2e18], "sku": [1]})
    with pytest.raises(WhyrecError, match=r"row 1: .* saved as a float"):
        cleaned({"a.parquet": frame.to_parquet})


def test_two_spellings_of_a_number_are_one_id_and_others_stay_as_written(cleaned):
    users = ["100", "100.0", "101.0", "007", "7", "12E3", "1.5", "1e+05"]
    result = cleaned(lines((user, f"{n}.0") for n, user in enumerate(users)))
    assert list(result.rows.user_id) == ["100", "100", "101", *users[3:]]
    assert result.rows.item_id[0] == "0.0"
    assert "100.0 and 100 are taken as one id" in result.notes


@pytest.mark.parametrize(
    "nobody", ["Guest", "0", "-1", "anonymous", "UNKNOWN", "(not set)", "NULL"]
)
def test_a_placeholder_is_no_customer(cleaned, tmp_path, nobody):
    pairs = [(nobody, "jug"), *((user, "jug") for user in range(500, 506))]
    result = cleaned(lines(pairs))
    assert (result.survey.columns.missing_ids, len(result.rows)) == ([nobody], 6)
    assert f"The user '{nobody}' (1 of the lines) is a placeholder" in result.notes
    assert "add it to columns.missing_ids" in run_without_init(tmp_path, pairs)[1]


def test_customer_0_is_kept_unless_nobody_could_buy_so_much(cleaned):
    pairs = [(user, item) for user in range(8) for item in range(3)]
    assert cleaned(lines(pairs)).rows.user_id.nunique() == 8
    assert "The user '0' has 6 lines" in cleaned(lines(pairs + pairs[:3])).notes
    result = cleaned(lines(pairs + pairs[:3] * 9))
    assert result.pairs == [(str(user), str(item)) for user, item in pairs[3:]]


@given(st.lists(st.integers(1, 3), min_size=1, max_size=40), st.sampled_from([1, 2, 10]))
def test_no_id_of_a_count_from_0_is_a_placeholder(sizes, step):
    assert not placeholders(Counter({str(n * step): size for n, size in enumerate(sizes)}))


def test_a_placeholder_user_leaves_the_item_of_that_id(cleaned, tmp_path):
    tables = {
        "interactions.csv": "user,sku\nunknown,jug\nann,unknown\nann,(not set)\n",
        "items.csv": "sku,title\nunknown,Unknown Pleasures\njug,Jug\n",
    }
    assert cleaned(tables).pairs == [("ann", "unknown")]
    rows = run_without_init(tmp_path, [(0, 1), (1, 0), (1, "NA")], missing_ids="0 NA")[0]
    assert rows[["user_id", "item_id"]].isna().to_numpy().tolist() == [[1, 0], [0, 0], [0, 1]]


def events_of(frame, **columns):
    frame = pd.DataFrame(frame)
    return frame_events(
        frame, frame.item_id.astype("str").drop_duplicates(), ColumnSettings(**columns)
    )


def test_a_frame_may_name_another_column_than_its_empty_user_id():
    frame = {"user_id": None, "pseudo": ["a", "b"], "item_id": [1, 2]}
    with pytest.raises(WhyrecError, match="user_id is empty"):
        events_of(frame)
    assert list(events_of(frame, user_id="pseudo")[0].user_id) == ["a", "b"]


@pytest.mark.parametrize(
    ("users", "warning"),
    [(["4.1E+12", "a"], "rounded"), (["7", "7.0"], "two ids"), (["Guest", "a"], "placeholder")],
)
def test_a_frames_damaged_ids_stay_with_a_warning(users, warning):
    frame = {"user_id": users, "item_id": 1}
    with pytest.warns(UserWarning, match=warning):
        assert list(events_of(frame)[1]) == users


def test_a_frames_events_are_all_its_rows_in_time_order():
    frame = {
        "user_id": [7, 7, 0, 7],
        "item_id": [1, 1, 1, 2],
        "timestamp": ["2024-01-02", "2024-01-01", "2024-01-01", "2024-01-01"],
        "Qty": [-1, 2, 1, 3],
        "rating": ["good", "bad", "bad", "good"],
    }
    rows, keys = events_of(frame, missing_ids=["0"])
    assert rows.drop(columns="timestamp").to_dict("list") == {
        "user_id": ["7"] * 3,
        "item_id": ["1", "2", "1"],
        "quantity": [2, 3, -1],
    }
    assert keys == {"7": 7}
