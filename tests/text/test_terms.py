"""Terms in listings whose names, phrases and measures are known."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrec.text import Terms

THINGS = "train puzzle drum kite boat robot tent scooter whistle castle farm garage".split()
COLOURS = "red blue green yellow".split()
TITLES = [
    *(f"{COLOURS[n % 4]} {THINGS[n // 4]}" for n in range(48)),
    *(f"Ash & Elm {thing}" for thing in THINGS[:6]),
    *(f"Ever After Grove {thing}" for thing in THINGS[6:]),
    *(f"{thing} for the grove" for thing in THINGS[:1]),
]
TERMS = Terms(TITLES, ["Paper Mate", "Quill"])


def found(**texts):
    return {
        term.text: [texts[field][start:end] for field, start, end in term.occurrences]
        for term in TERMS.of(texts)
    }


@pytest.mark.parametrize(
    ("title", "terms"),
    [
        ("Ash & Elm red train", ["Ash & Elm", "red", "train"]),
        ("Ever After Grove kite", ["Ever After Grove", "kite"]),
        ("Paper Mate paper, 8.5 x 11 in", ["Paper Mate", "paper", "8.5 x 11 in"]),
        ('Tape 1/2" x 36 yd, Pack of 12', ["Tape", '1/2" x 36 yd', "Pack of 12"]),
        ("Pre-sharpened pencil, 1/3-cut, 5-Pack", ["Pre-sharpened", "pencil", "1/3-cut", "5-Pack"]),
        ("Zorblat Quenx drum x 4", ["Zorblat Quenx", "drum"]),
        ("Falcon 7965 includes a boat", ["Falcon 7965", "boat"]),
    ],
)
def test_a_name_or_measure_stays_whole_and_a_bare_mark_is_no_term(title, terms):
    assert list(found(title=title)) == terms


def test_a_term_has_every_occurrence_in_every_field_and_form():
    assert found(title="Ash and Elm Boxes", text="A box by Ash & Elm. Elm's best box.") == {
        "Ash and Elm": ["Ash and Elm", "Ash & Elm", "Elm's"],
        "Boxes": ["Boxes", "box", "box"],
        "best": ["best"],
    }


def test_a_loose_compound_gives_way_to_a_word_that_mostly_stands_alone():
    assert found(title="Printer. A printer-friendly printer.") == {
        "Printer": ["Printer", "printer", "printer"],
        "friendly": ["friendly"],
    }


PIECES = [
    *THINGS[:3],
    "Ash & Elm",
    "Elm",
    "Paper Mate",
    "8 x 10",
    "Ever",
    "the",
    "-",
    ". ",
    "é",
    "7",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14))
def test_occurrences_never_overlap(pieces):
    text = " ".join(pieces)
    spans = sorted(place[1:] for term in TERMS.of({"t": text}) for place in term.occurrences)
    ends = [end for span in spans for end in span]
    assert ends == sorted(ends)
    assert all(text[start:end].strip() == text[start:end] != "" for start, end in spans)
