import json

import pytest

from whyrec.data import Tally, open_hours
from whyrec.sources import CleaningSettings, YelpSource, clean_corpus

FORMS = {
    2022: (
        {
            "WiFi": "u'paid'",
            "Alcohol": "'none'",
            "Caters": "None",
            "Parking": "{'lot': False, 'valet': None}",
        },
        {"Monday": "9:30-17:15", "Saturday": "20:0-3:0", "Sunday": "0:0-0:0"},
    ),
    2017: (
        ["WiFi: paid", "Alcohol: none", "Parking: {'lot': False}"],
        ["Monday 9:30-17:15", "Saturday 20:0-3:0", "Sunday 0:0-0:0"],
    ),
    2015: (
        {"WiFi": "paid", "Alcohol": "none", "Caters": {}, "Parking": {"lot": False}},
        {
            "Monday": {"open": "09:30", "close": "17:15"},
            "Saturday": {"open": "20:00", "close": "03:00"},
            "Sunday": {"open": "00:00", "close": "00:00"},
        },
    ),
}


@pytest.mark.parametrize("year", FORMS)
def test_every_edition_gives_the_same_business(tmp_path, year):
    attributes, hours = FORMS[year]
    visit = {"user_id": "-u", "business_id": "-b", "text": "Good <b>soup</b>", "date": "2015-03-01"}
    rows = {
        "business": {"business_id": "-b", "attributes": attributes, "hours": hours, "latitude": 3},
        "review": visit | {"stars": 4},
        "tip": visit,
    }
    for name, row in rows.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(row))
    corpus = clean_corpus(
        YelpSource(tmp_path, False), CleaningSettings(min_user_rows=1, min_item_rows=1), "paper"
    )
    stated = corpus.listings.iloc[0].dropna().to_dict()
    days = {name: stated.pop(name) for name in list(stated) if name.startswith("hours.")}
    expected = {"WiFi": "paid", "Alcohol": "none", "Parking.lot": "no"}
    assert stated == {"item_id": "-b", "tips": "", "latitude": 3, **expected}
    # Monday 9 to 18, Saturday 20 to midnight, and all of Sunday.
    assert len({hour for day in days.items() for hour in open_hours(*day)}) == 9 + 4 + 24
    assert list(corpus.tips.text) == ["Good soup"]


def test_a_day_keeps_each_of_its_spans(tmp_path):
    hours = ["Friday 18:0-23:0", "Friday 12:0-14:30", "Sunday 9:0-12:30", "Sunday 12:45-15:0"]
    for name in ("review", "tip"):
        (tmp_path / f"{name}.json").touch()
    (tmp_path / "business.json").write_text(json.dumps({"business_id": "b", "hours": hours}))
    row = YelpSource(tmp_path, False).items({"b"}, Tally()).table.iloc[0]
    assert (row["hours.Friday"], row["hours.Sunday"]) == ("12:00-15:00,18:00-23:00", "09:00-15:00")
