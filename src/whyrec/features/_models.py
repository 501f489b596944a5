"""Load Hugging Face models, from the local cache when they are there, and make them fast."""

import hashlib
import threading
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from tokenizers import Encoding

from whyrec.core import WhyrecError
from whyrec.runtime import Dense, can_multiply_integers, integer_product

# While transformers loads a model, it changes torch's defaults for the whole process.
_LOADING = threading.Lock()


class LoadedModel:
    """A tokenizer, the encoder `body`, and the masked language model over it if there is one.

    Nothing in it changes once it is loaded, so threads may share it.
    """

    def __init__(self, name: str, precision: str, device: str) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer, model = _read(name)
        except (OSError, ValueError) as error:
            raise WhyrecError(
                f"Cannot load the model '{name}': it is not a folder with safetensors weights, is"
                " not cached, and could not be downloaded. Check the name, connect to"
                " huggingface.co once, or set encoder.model to a folder that holds the model."
                f" ({str(error).splitlines()[0]})"
            ) from None
        # transformers' wrapper sets these at each call, which fails while another thread reads.
        self._splitter = self.tokenizer.backend_tokenizer
        self._splitter.no_truncation()
        self._splitter.no_padding()
        self._splitter.encode_special_tokens = True
        self.body = model.base_model
        self.language_model = model if model is not self.body else None
        self.device = device
        self.width: int = model.config.hidden_size
        self.fingerprint = _fingerprint(self.body, self.tokenizer)
        positions = getattr(model.config, "max_position_embeddings", 512)
        # RoBERTa reserves two positions.
        self.max_tokens: int = min(self.tokenizer.model_max_length, positions - 2, 510)
        model.eval().requires_grad_(False).to(device)
        if device == "cpu":
            _replace_linear_layers(model, _Int8 if precision == "int8" else _Packed)

    def tokenize(self, texts: Sequence[str], special_tokens: bool = False) -> list[Encoding]:
        return self._splitter.encode_batch(list(texts), add_special_tokens=special_tokens)

    def logits_at(self, rows: list[list[int]], positions: list[int]) -> torch.Tensor:
        """The language model's logits at one position of each row."""

        # The head is a fifth of the model's work, and only the masked position needs it.
        def forward(*inputs: Any, **named: Any) -> Any:
            output = self.body(*inputs, **named)
            hidden = output["last_hidden_state"]
            output["last_hidden_state"] = hidden[range(len(rows)), positions][:, None]
            return output

        # Shallow copies share the weights, and leave the model as other threads expect it.
        assert self.language_model is not None
        body, whole = copy(self.body), copy(self.language_model)
        body.forward = forward
        vars(whole)[whole.base_model_prefix] = body
        return self.run(whole, rows)[:, 0]

    def run(self, module: Any, rows: list[list[int]]) -> torch.Tensor:
        """The first output of `module` for rows of token ids, padded to the longest."""
        longest = max(map(len, rows))
        pad = self.tokenizer.pad_token_id or 0
        ids = torch.tensor([row + [pad] * (longest - len(row)) for row in rows])
        mask = torch.arange(longest) < torch.tensor([len(row) for row in rows])[:, None]
        mixed = torch.autocast(self.device, dtype=torch.float16, enabled=self.device == "cuda")
        with torch.inference_mode(), mixed:
            output = module(input_ids=ids.to(self.device), attention_mask=mask.to(self.device))
        return output[0].float().cpu()


_loaded = lru_cache(maxsize=2)(LoadedModel)


def load_model(name: str, precision: str, device: str) -> LoadedModel:
    with _LOADING:
        return _loaded(name, precision, device)


def _read(name: str) -> tuple[Any, Any]:
    local = Path(name).is_dir() or isinstance(
        try_to_load_from_cache(name, "model.safetensors"), str
    )
    config = transformers.AutoConfig.from_pretrained(name, local_files_only=local)
    # The tokenizer comes first, so that cached weights imply a cached tokenizer.
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, local_files_only=local)
    masked = any(kind.endswith("ForMaskedLM") for kind in config.architectures or [])
    auto = transformers.AutoModelForMaskedLM if masked else transformers.AutoModel
    model = auto.from_pretrained(
        name, local_files_only=local, dtype=torch.float32, use_safetensors=True
    )
    return tokenizer, model


def _fingerprint(body: torch.nn.Module, tokenizer: Any) -> str:
    """Tells models apart by a sample of every weight, wherever their folder lies."""
    sample = hashlib.blake2b(str(len(tokenizer)).encode(), digest_size=12)
    for name, weight in body.named_parameters():
        # A pooler that the checkpoint lacks is random, and never used.
        if not name.startswith("pooler"):
            flat = weight.detach().flatten()
            sample.update(flat[:: max(1, len(flat) // 64)].numpy().tobytes())
    return sample.hexdigest()


def _replace_linear_layers(module: torch.nn.Module, kind: type[torch.nn.Module]) -> None:
    for name, child in module.named_children():
        if not isinstance(child, torch.nn.Linear):
            _replace_linear_layers(child, kind)
        # Other families read `.weight` off their layers, so they keep torch's own.
        elif any(family in type(module).__module__ for family in ("bert", "electra", "mpnet")):
            setattr(module, name, kind(child.weight, child.bias))


class _Packed(torch.nn.Module):
    """A linear layer whose weights are packed once for the CPU."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self._dense = Dense(weight, bias)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self._dense(tokens)


class _Int8(torch.nn.Module):
    """An 8-bit linear layer. Each token has its own scale, so batching changes nothing."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self._scale = weight.abs().amax(1).clamp_min(1e-12) / 127
        whole = (weight / self._scale[:, None]).round()
        self._weight = whole.to(torch.int8).T.contiguous()
        self._in_floats = None if can_multiply_integers() else Dense(whole)
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach()

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        rows = tokens.reshape(-1, tokens.shape[-1])
        scale = rows.abs().amax(1, keepdim=True).clamp_min_(1e-12).div_(127)
        whole = (rows / scale).round_()
        if self._in_floats is None:
            product = integer_product(whole.to(torch.int8), self._weight).float()
        else:
            product = self._in_floats(whole)
        result = torch.addcmul(self._bias, product.mul_(scale), self._scale)
        return result.reshape(*tokens.shape[:-1], -1)
