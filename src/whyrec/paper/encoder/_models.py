"""A Hugging Face model, ready to run at one precision."""

import hashlib
import threading
from collections.abc import Sequence
from copy import copy
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding
from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions

from whyrec.paper.encoder._model_files import (
    UnfitModel,
    digest_of,
    first_line,
    read_config,
    read_model,
    stamp_of,
)
from whyrec.paper.encoder._padded import Padded
from whyrec.paper.encoder._unpadded import Unpadded, has_bert_layers
from whyrec.runtime import processor_has

# While transformers loads a model, it changes torch's defaults for the whole process.
_LOADING = threading.Lock()
# In a narrower model the products are too small a part of the work for bfloat16 to pay.
_WIDE = 256


class LoadedModel:
    """A tokenizer, an encoder, and a head for masked words if the model has a trained one.

    Nothing in it changes once it is loaded, so threads may share it.
    """

    def __init__(self, name: str, precision: str, device: str) -> None:
        self._name, self.precision, self.device = name, precision, device
        self.tokenizer, self.body, self.language_model = read_model(name)
        self.fingerprint = _fingerprint(self.body, self.tokenizer)
        # transformers' wrapper sets these at each call, which fails while another thread reads.
        self._splitter = self.tokenizer.backend_tokenizer
        self._splitter.no_truncation()
        self._splitter.no_padding()
        self._splitter.encode_special_tokens = True
        try:
            with torch.no_grad():
                self._prepare()
        except Exception as error:
            raise UnfitModel(
                f"The model '{name}' ({self.body.config.model_type}) cannot encode text alone."
                f" ({first_line(error)})"
            ) from None

    def _prepare(self) -> None:
        config = self.body.config
        (sample,) = self.tokenize(["a"], special_tokens=True)
        ids, special = sample.ids, sample.special_tokens_mask
        self.before: list[int] = ids[: special.index(0)]
        self.after: list[int] = ids[len(ids) - special[::-1].index(0) :]
        # XLNet and T5 have no limit, which XLNet gives as -1. RoBERTa reserves two positions.
        positions = getattr(config, "max_position_embeddings", None) or -1
        longest = min(self.tokenizer.model_max_length, 510, positions - 2 if positions > 0 else 510)
        self.room: int = longest - len(self.before) - len(self.after)
        if self.room < 1:
            raise ValueError("it has no position left for a word")
        (self.language_model or self.body).to(self.device)
        self._run: Unpadded | Padded
        if has_bert_layers(config):
            self._run, self.width = Unpadded(self.body, self.precision), config.hidden_size
            return
        whole = torch.tensor([ids], device=self.device)
        expected = self.language_model(input_ids=whole)[0][0] if self.language_model else None
        states = self.body(input_ids=whole)[0][0]
        if expected is not None and not self._head_gives(expected, states):
            self.language_model = None
        self._run = Padded(self.body, self.precision, self.tokenizer.pad_token_id or 0, ids)
        self.width = self.states([ids], [[0]]).shape[1]

    def _head_gives(self, expected: torch.Tensor, states: torch.Tensor) -> bool:
        """Whether the head can be run apart from the body, as all but a few families' can."""
        try:
            return torch.allclose(self._head(states), expected, rtol=1e-3, atol=1e-3)
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            return False

    @cached_property
    def digest(self) -> str:
        """Unlike `fingerprint`, any edit of its files changes this. It reads them all."""
        return digest_of(self._name)

    def tokenize(self, texts: Sequence[str], special_tokens: bool = False) -> list[Encoding]:
        return self._splitter.encode_batch(list(texts), add_special_tokens=special_tokens)

    def states(self, rows: list[list[int]], wanted: list[list[int]]) -> np.ndarray:
        """The last layer at each wanted position of each row of token ids, one after another."""
        with torch.inference_mode():
            return self._run(rows, wanted).cpu().numpy()

    def logits_at(self, rows: list[list[int]], positions: list[int]) -> torch.Tensor:
        """The language model's logits at one position of each row."""
        with torch.inference_mode():
            return self._head(self._run(rows, [[position] for position in positions])).cpu()

    def _head(self, states: torch.Tensor) -> torch.Tensor:
        # Each family names its head differently, so the whole model runs, over a body that only
        # hands over the states. Shallow copies leave the model as other threads expect it.
        body, whole = copy(self.body), copy(self.language_model)
        output = BaseModelOutputWithPoolingAndCrossAttentions(states[None])
        body.forward = lambda *_inputs, **_named: output
        vars(whole)[whole.base_model_prefix] = body
        unused = torch.zeros((1, len(states)), dtype=torch.long, device=self.device)
        return whole(input_ids=unused)[0][0]


@lru_cache(maxsize=2)
def _loaded(name: str, precision: str, device: str, _stamp: object) -> LoadedModel:
    return LoadedModel(name, precision, device)


def load_model(name: str, precision: str, device: str) -> LoadedModel:
    """A precision means the same arithmetic on every device, so int8 stays on the CPU."""
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    with _LOADING:
        if precision in ("auto", "bfloat16"):
            precision = _chosen_precision(name, precision, device)
        return _loaded(name, precision, "cpu" if precision == "int8" else device, stamp_of(name))


def _chosen_precision(name: str, asked: str, device: str) -> str:
    config = read_config(name)
    if asked == "auto":
        is_fast = device == "cpu" and processor_has("avx512_bf16")
        pays = is_fast and has_bert_layers(config) and config.hidden_size >= _WIDE
        return "bfloat16" if pays else "float32"
    if not has_bert_layers(config):
        raise UnfitModel(
            f"The model '{name}' ({config.model_type}) cannot run in bfloat16, which is for BERT,"
            " RoBERTa and XLM-RoBERTa. Set encoder.precision=auto."
        )
    return asked


def _fingerprint(body: torch.nn.Module, tokenizer: Any) -> str:
    """Tells models apart by a sample of every weight, wherever their folder lies."""
    sample = hashlib.blake2b(str(len(tokenizer)).encode(), digest_size=12)
    for name, weight in body.named_parameters():
        # A pooler that the checkpoint lacks is random, and never used.
        if not name.startswith("pooler"):
            flat = weight.detach().flatten()
            sample.update(flat[:: max(1, len(flat) // 64)].numpy().tobytes())
    return sample.hexdigest()
