"""Cleaning is for the encoder. What people see stays as it was written."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrec.data import RawItems, open_hours, other_hours
from whyrec.sources import clean_listings
from whyrec.sources._listings import text_warnings
from whyrec.text import clean_raw_text, clean_text, content_words


def raw(titles, brand=None):
    table = pd.DataFrame({"title": titles, "brand": brand}, dtype=object)
    table.insert(0, "item_id", [str(n) for n in table.index])
    return RawItems(table, {"title": "text", "brand": "category"})


def listings(items, as_typed=()):
    return clean_listings(items, set(items.table.item_id), True, as_typed)


def test_titles_that_cleaning_would_confuse_are_shown_as_written():
    table = listings(raw(["<b>Amp</b> XR200 &amp; lead", "Amp XR300 & lead", "www.amp.example"]))
    assert list(table.title) == ["Amp & lead", "Amp & lead", ""]
    assert list(table.shown_title) == ["Amp XR200 & lead", "Amp XR300 & lead", "www.amp.example"]
    assert "shown_title" not in listings(raw(["<b>Amp</b>"]))


def test_a_category_stays_as_written_or_not_stated():
    brands = ["<XL>", "www.amp.example", "A&amp;B", None]
    table = listings(raw(["a"] * 4, brands))
    assert list(table.brand[:3]) == ["<XL>", "www.amp.example", "A&B"]
    assert pd.isna(table.brand[3])


def test_lost_markup_and_missing_text_are_counted_and_a_column_can_stay_as_typed():
    items = raw(["Fits <narrow> necks", "", "1 < 2, salt&notes"])
    table = listings(items)
    no_text, markup = text_warnings(items, table, [])
    assert no_text.startswith("1 of 3 items has no text")
    assert markup.startswith("1 item text lost markup, such as '<narrow>'")
    assert table.title[2] == "1 < 2, salt&notes"
    assert list(listings(items, ["title"]).title) == list(items.table.title)


@pytest.mark.parametrize(
    ("text", "word"),
    [("新型MP3音乐播放器", "音乐"), ("A4対応の木製の机です", "木製"), ("โต๊ะไม้สีขาว", "ไม้")],
)
def test_text_without_spaces_is_kept_and_cut_into_words(text, word):
    assert word in content_words(clean_raw_text(text, drop_mixed_words=True))


def test_stored_text_without_spaces_is_cut_and_cleaned_as_it_was():
    assert content_words(clean_text("木製の机です")) == ["木製の机です"]


@given(st.text("木製の机ケーブルa1 。&<b>", max_size=20), st.booleans())
def test_the_verifier_cleans_nothing_more_out_of_new_text(text, drop_mixed_words):
    stored = clean_raw_text(text, drop_mixed_words)
    assert clean_text(stored, drop_mixed_words) == stored


def test_a_day_with_a_break_keeps_it_when_its_ends_move():
    day = "10:00-13:00,22:00-01:00"
    assert open_hours("hours.Monday", day) == [10, 11, 12, 22, 23, 24]
    assert other_hours(day, ())[:2] == ["10:00-13:00,22:00-24:00", "09:00-13:00,22:00-01:00"]
    assert all(
        {13, 21}.isdisjoint(open_hours("hours.Monday", d)) for d in other_hours(day, ())[:-1]
    )
