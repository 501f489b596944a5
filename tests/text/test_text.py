import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from whyrec.paper import Encoder, EncoderSettings
from whyrec.paper.encoder._layers import Int8
from whyrec.runtime import Compute
from whyrec.text import clean_text, content_words, sentence_spans, word_spans

PIECES = [
    "<b>",
    "</p>",
    "&amp;",
    "&lt;",
    "<",
    ">",
    "http://x.y/z",
    "4K",
    " ",
    "\n",
    ".",
    "'s",
    "é",
    "\u200b",
]
MESSY = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("Boils fast.<br>Pours well", "Boils fast.\nPours well"),
        ("<script>alert(1)</script>Safe &amp; sound", "Safe & sound"),
        ("under < 2 litres, over > 1 kg", "under < 2 litres, over > 1 kg"),
        ("Model XR200 (4K) see www.shop.example now", "Model see now"),
        ("🎉🎉", "🎉🎉"),
        ("木製の電車 3個", "木製の電車 3個"),
    ],
)
def test_cleaning(raw, cleaned):
    assert clean_text(raw) == cleaned


def test_possessives_and_decimals_stay_whole():
    assert content_words("The baker's 2.5 litre jug") == ["baker's", "2.5", "litre", "jug"]


@given(MESSY, st.booleans())
def test_cleaning_twice_changes_nothing(raw, drop_mixed):
    once = clean_text(raw, drop_mixed)
    assert clean_text(once, drop_mixed) == once


@given(MESSY.map(clean_text))
def test_spans_point_at_words_and_sentences_cut_none(text):
    assert all(text[a].isalnum() and " " not in text[a:b] for a, b in word_spans(text))
    by_sentence = [
        (a + s, a + e) for a, b in sentence_spans(text) for s, e in word_spans(text[a:b])
    ]
    assert by_sentence == word_spans(text)


@pytest.fixture(scope="module")
def tiny(encoder):
    return Encoder(EncoderSettings(model=encoder), Compute())


def test_a_word_is_the_mean_of_its_pieces_in_the_plain_model(tiny, encoder):
    from transformers import AutoModel, AutoTokenizer

    inputs = AutoTokenizer.from_pretrained(encoder)("the oak qzx", return_tensors="pt")
    hidden = AutoModel.from_pretrained(encoder)(**inputs)[0][0].detach().numpy()
    padded_beside_a_longer = tiny.encode(["the oak qzx", "a tall round lamp for the office"])[0]
    np.testing.assert_allclose(padded_beside_a_longer, [hidden[2], hidden[3:6].mean(0)], atol=1e-5)


@pytest.mark.parametrize(
    "text", ["", "oak", "🎉", "木製の電車", "oak qzxv " * 200, "z" * 90 + " oak"]
)
def test_every_word_gets_a_vector_however_long_the_text(tiny, text):
    (vectors,) = tiny.encode([text])
    assert len(vectors) == len(word_spans(text))
    assert np.isfinite(vectors).all()


def test_int8_stays_close(tiny, encoder):
    rough = Encoder(EncoderSettings(model=encoder, precision="int8"), Compute())
    error = np.abs(rough.encode(["tall oak lamp"])[0] - tiny.encode(["tall oak lamp"])[0]).max()
    assert 0 < error < 0.05


def test_int8_gives_the_same_numbers_on_any_processor(monkeypatch):
    torch.manual_seed(0)
    weight, tokens, results = torch.randn(24, 64), torch.randn(2, 9, 64), []
    for vnni in (True, False):
        monkeypatch.setattr(
            "whyrec.paper.encoder._layers.can_multiply_integers", lambda vnni=vnni: vnni
        )
        results.append(Int8(weight, None)(tokens))
    assert torch.equal(*results)
