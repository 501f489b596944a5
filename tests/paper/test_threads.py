import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from whyrec.paper import Encoder, EncoderSettings, Replacer
from whyrec.runtime import Compute
from whyrec.text import Place, word_spans

WORDS = "oak lamp steel stool tall round office small tray wool".split()
SENTENCES = [" ".join(np.random.default_rng(n).choice(WORDS, 2 + n % 7)) for n in range(24)]


@pytest.fixture
def eager_switching():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def test_threads_that_share_an_encoder_get_the_answers_of_one(encoder, tmp_path, eager_switching):
    def answers(folder, threads):
        shared = Encoder(EncoderSettings(model=str(folder)), Compute())
        replacer = Replacer(shared)

        def ask(sentence):
            places = [Place(sentence, *span) for span in word_spans(sentence)]
            logits = [[logit for _, logit in found[:5]] for found in replacer.candidates(places)]
            return np.concatenate([shared.vectors([sentence])[0].ravel(), np.ravel(logits)])

        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(ask, SENTENCES)))

    # A folder that nothing has read yet, so that the threads also race to load it.
    unread = shutil.copytree(encoder, tmp_path / "model")
    np.testing.assert_allclose(answers(unread, 8), answers(encoder, 1), atol=1e-5)


def test_logits_at_a_position_are_those_of_the_plain_model(encoder):
    from transformers import AutoModelForMaskedLM

    rows = [[2, 150, 4, 3], [2, 4, 160, 170, 3]]
    plain = AutoModelForMaskedLM.from_pretrained(encoder)
    expected = [plain(torch.tensor([row])).logits[0, row.index(4)].detach() for row in rows]
    model = Encoder(EncoderSettings(model=encoder), Compute()).model
    np.testing.assert_allclose(model.logits_at(rows, [2, 1]), torch.stack(expected), atol=1e-5)


def test_more_sentences_than_the_memory_holds_are_all_answered(encoder):
    tiny = Encoder(EncoderSettings(model=encoder), Compute(memory_mb=1))
    longer_than_memory = "oak " * 6000
    assert [len(v) for v in tiny.vectors(["lamp", longer_than_memory, "lamp"])] == [1, 6000, 1]
