"""Each model here is tiny and untrained. The plain transformers model gives the right answer."""

import json
import logging
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import make_tiny_encoder
from whyrec import WhyrecError, load
from whyrec.paper import EncodedText, Encoder, EncoderSettings, Replacer, encode_corpus
from whyrec.paper.encoder._layers import Bfloat16
from whyrec.runtime import Cache, Compute
from whyrec.text import Place

BERT = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
BERT |= {"intermediate_size": 16, "max_position_embeddings": 40, "initializer_range": 0.3}
MOBILE = {"embedding_size": 8, "intra_bottleneck_size": 8, "true_hidden_size": 8}
SIZES = {
    "XLNet": {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16},
    "T5": {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2},
    "MobileBert": BERT | MOBILE,
    "Roberta": BERT | {"pad_token_id": 0},
}
PLACE = Place("the oak lamp", 4, 7)


@pytest.fixture
def save(encoder, tmp_path):
    """Saves a model of that class, with the tiny encoder's tokenizer."""

    def saved(family, task="Model", **changes):
        folder = shutil.copytree(encoder, tmp_path / (family + task))
        words = transformers.AutoConfig.from_pretrained(encoder).vocab_size
        sizes = {"vocab_size": words} | SIZES.get(family, BERT) | changes
        torch.manual_seed(0)
        config = getattr(transformers, f"{family}Config")(**sizes)
        model = getattr(transformers, family + task)(config).eval().requires_grad_(False)
        model.save_pretrained(folder)
        return str(folder), model

    return saved


def encoder_of(folder, **settings):
    return Encoder(EncoderSettings(model=str(folder), **settings), Compute())


def refusal(folder, **settings):
    with pytest.raises(WhyrecError) as caught:
        encoder_of(folder, **settings).encode(["oak"])
    assert "\n" not in str(caught.value)
    assert "encoder.model" in str(caught.value)
    return str(caught.value)


def edit_config(folder, **changes):
    path = Path(folder, "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("family", "task"),
    [
        ("Bert", "ForMaskedLM"),
        ("Roberta", "ForMaskedLM"),
        ("MobileBert", "ForMaskedLM"),
        ("XLNet", "LMHeadModel"),
        ("T5", "ForConditionalGeneration"),
        # This one lets padding into every word.
        ("FNet", "Model"),
    ],
)
def test_a_family_gives_the_plain_models_vectors_and_logits(save, family, task):
    folder, plain = save(family, task)
    ours = encoder_of(folder)
    ids = transformers.AutoTokenizer.from_pretrained(folder)("the oak lamp")["input_ids"]
    body = plain.encoder if family == "T5" else plain.base_model
    expected = body(input_ids=torch.tensor([ids]))[0][0, 2:4]
    found = ours.encode(["a tall round lamp", "the oak lamp", "oak " * 600])
    np.testing.assert_allclose(found[1], expected, rtol=1e-4, atol=1e-4)
    assert len(found[2]) == 600
    if task == "ForMaskedLM":
        logits = plain(input_ids=torch.tensor([ids])).logits[0, 2]
        np.testing.assert_allclose(ours.model.logits_at([ids], [2])[0], logits, 1e-4, 1e-4)


def test_a_folder_without_a_tokenizer_is_refused(encoder, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(Path(encoder, name), tmp_path)
    assert "no tokenizer" in refusal(tmp_path)


def test_other_unfit_models_are_refused_in_one_line(save, tmp_path):
    folder, _ = save("Bert")
    edit_config(folder, num_hidden_layers=3)
    assert "lacks 16 of its weights" in refusal(folder)
    Path(folder, "model.safetensors").write_bytes(b"cut short")
    assert "safetensors weights" in refusal(folder)
    assert "do not belong together" in refusal(save("Bert", "ForMaskedLM", vocab_size=20)[0])
    assert "no position left" in refusal(save("Roberta", max_position_embeddings=4)[0])
    assert "cannot run in bfloat16" in refusal(save("XLNet")[0], precision="bfloat16")
    assert "cannot encode text" in refusal(save("ViT", image_size=8, patch_size=4)[0])
    assert "not a folder" in refusal(tmp_path / "missing")


def encoded(tmp_path, encoder, titles):
    items, cache = pd.DataFrame({"title": titles}), Cache(tmp_path / "cache.sqlite")
    encode_corpus(items, ["title"], encoder, cache).write(tmp_path / "text")
    return EncodedText(tmp_path / "text")


@pytest.mark.parametrize(("english", "warning"), [(2, "cannot read 33%"), (10, None)])
def test_many_unknown_words_bring_a_warning(encoder, tmp_path, caplog, english, warning):
    with caplog.at_level(logging.WARNING):
        encoded(tmp_path, encoder_of(encoder), ["лампа", "oak " * english])
    assert warning in caplog.text if warning else not caplog.text


def test_the_cache_serves_no_vector_of_a_model_that_has_changed(save, tmp_path):
    def lamp():
        shutil.rmtree(tmp_path / "text", ignore_errors=True)
        text = encoded(tmp_path, encoder_of(folder), ["lamp"])
        return text.about["sentences_encoded"], text.vectors(0, "title")

    folder, model = save("Bert")
    before = lamp()[1]
    assert lamp()[0] == 0
    # One weight, which the fingerprint's sample passes over.
    model.encoder.layer[0].output.dense.weight[0, 1] += 1
    model.save_pretrained(folder)
    assert not np.allclose(lamp()[1], before)


def test_a_head_that_the_files_lack_is_never_used(save, encoder, monkeypatch):
    folder, _ = save("MPNet")
    edit_config(folder, architectures=["MPNetForMaskedLM"])
    expected = Replacer(encoder_of(encoder)).candidates([PLACE])
    assert Replacer(encoder_of(folder, language_model=encoder)).candidates([PLACE]) == expected
    with pytest.raises(WhyrecError, match="no trained head"):
        Replacer(encoder_of(encoder, language_model=folder)).candidates([PLACE])
    monkeypatch.setattr("whyrec.paper.encoder._replacements.DEFAULT_MODEL", encoder)
    assert Replacer(encoder_of(folder)).candidates([PLACE]) == expected


def test_an_encoder_with_no_head_can_do_without_berts(save, monkeypatch):
    folder, _ = save("Bert")
    monkeypatch.setattr("whyrec.paper.encoder._replacements.DEFAULT_MODEL", "nobody/not-cached")
    with pytest.raises(WhyrecError, match=r"encoder\.language_model to null"):
        Replacer(encoder_of(folder)).candidates([PLACE])
    assert Replacer(encoder_of(folder, language_model=None)).candidates([PLACE]) == [[]]


def test_loading_leaves_transformers_log_as_it_was(save):
    before = transformers.logging.get_verbosity()
    encoder_of(save("Bert")[0]).encode(["oak"])
    assert transformers.logging.get_verbosity() == before == logging.WARNING


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    return make_tiny_encoder(tmp_path_factory.mktemp("wide"), width=256)


def on_a_processor(monkeypatch, with_bfloat16):
    for module in ("_models", "_layers"):
        monkeypatch.setattr(f"whyrec.paper.encoder.{module}.processor_has", lambda _: with_bfloat16)


def test_auto_takes_bfloat16_only_where_it_pays(wide, encoder, monkeypatch):
    on_a_processor(monkeypatch, with_bfloat16=True)
    assert [encoder_of(one).model.precision for one in (wide, encoder)] == ["bfloat16", "float32"]
    on_a_processor(monkeypatch, with_bfloat16=False)
    assert encoder_of(wide).model.precision == "float32"


@pytest.mark.parametrize(("made_with", "precision"), [(True, "bfloat16"), (False, "float32")])
def test_another_machine_follows_the_stored_precision(
    wide, tmp_path, monkeypatch, made_with, precision
):
    on_a_processor(monkeypatch, made_with)
    maker = encoder_of(wide, language_model=None)
    text = encoded(tmp_path, maker, ["oak lamp"])
    assert text.about["encoder"]["precision"] == precision
    on_a_processor(monkeypatch, not made_with)
    for later in (text.encoder(Compute()), pickle.loads(pickle.dumps(maker))):
        assert (later.model.precision, later.settings.language_model) == (precision, None)


@pytest.mark.parametrize("with_bfloat16", [True, False])
def test_bfloat16_rounds_alike_on_any_processor(monkeypatch, with_bfloat16):
    on_a_processor(monkeypatch, with_bfloat16)
    # With 8 bits, 257 rounds to 256, and 256 + 3 * 1 + 4 = 263 to 264.
    layer = Bfloat16(torch.tensor([[257.0, 3], [1, -256]]), torch.tensor([4.0, 255]))
    assert layer(torch.tensor([[1, 1.001]])).tolist() == [[264, 0]]


def test_bfloat16_stays_close(wide):
    exact, rough = (
        encoder_of(wide, precision=precision).encode(["tall oak lamp"])[0]
        for precision in ("float32", "bfloat16")
    )
    assert 1e-4 < np.linalg.norm(rough - exact) / np.linalg.norm(exact) < 0.02


@pytest.fixture(scope="module")
def deep_sums(wide, tmp_path_factory):
    """Products as long as BERT's, whose order of sums the kernel would choose by their shape."""
    folder = shutil.copytree(wide, tmp_path_factory.mktemp("deep") / "model")
    config = transformers.AutoConfig.from_pretrained(wide, intermediate_size=3072)
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return encoder_of(folder, precision="bfloat16")


SENTENCE = st.lists(st.sampled_from("oak lamp the steel qzx tall".split()), min_size=1, max_size=30)


@settings(max_examples=8)
@given(st.lists(SENTENCE.map(" ".join), min_size=4, max_size=12), st.integers(1, 3))
# With three threads, MKL would share out this sentence's attention and round it differently.
@example(["oak", "oak oak oak oak oak qzx the steel lamp oak steel qzx"], 3)
def test_no_batch_and_no_number_of_threads_changes_a_bit_in_bfloat16(deep_sums, batch, threads):
    alone = [deep_sums.encode([sentence])[0] for sentence in batch]
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        together = deep_sums.encode(batch)
        assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    assert all(map(np.array_equal, alone, together))


@pytest.mark.parametrize(
    ("recorded", "asked", "used"),
    [("cpu", None, "cpu"), ("cuda", None, "auto"), ("cpu", "cuda", "cuda")],
)
def test_load_keeps_the_runs_device(own_shop, recorded, asked, used):
    for path in own_shop.data_dir.rglob("lineage.json"):
        record = json.loads(path.read_text("utf-8"))
        record["run"]["parameters"]["device"] = recorded
        path.write_text(json.dumps(record), "utf-8")
    encoder = load(data_dir=own_shop.data_dir, device=asked)._model.items.encoder
    assert (encoder.compute.device, encoder.settings.precision) == (used, "float32")


def test_int8_is_not_traded_for_a_gpus_own_precision(encoder, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    model = encoder_of(encoder, precision="int8").model
    assert (model.device, model.precision) == ("cpu", "int8")
