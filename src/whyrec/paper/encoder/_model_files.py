"""Read a Hugging Face model, from the local cache when it is there, and refuse an unfit one."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from whyrec.core import WhyrecError

_RELEASE = tuple(map(int, transformers.__version__.split(".")[:2]))
_DTYPE = "dtype" if _RELEASE >= (4, 56) else "torch_dtype"


class UnfitModel(WhyrecError):
    """Says what is wrong with a model. Whoever asked for it adds the parameter that named it."""


class ModelFiles(NamedTuple):
    """`language_model` is None unless the files hold a trained head for masked words."""

    tokenizer: Any
    body: Any
    language_model: Any


def read_config(name: str) -> Any:
    with _reading(name):
        return transformers.AutoConfig.from_pretrained(name, **_options(name))


def read_model(name: str) -> ModelFiles:
    config, options = read_config(name), _options(name)
    # The tokenizer comes first, so that cached weights imply a cached tokenizer.
    tokenizer = _read_tokenizer(name, options)
    masked = any(kind.endswith("ForMaskedLM") for kind in config.architectures or [])
    auto: Any = transformers.AutoModel
    if masked:
        auto = transformers.AutoModelForMaskedLM
    elif type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
        # Of T5 and its kin, this is the encoder alone.
        auto = transformers.AutoModelForTextEncoding
    with _reading(name):
        model, report = auto.from_pretrained(
            name,
            use_safetensors=True,
            output_loading_info=True,
            **{_DTYPE: torch.float32, **options},
        )
    model.eval().requires_grad_(False)
    # transformers fills what the files lack with random numbers. A pooler is never used.
    missing = sorted(key for key in report["missing_keys"] if "pooler" not in key.split("."))
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    if of_body := [key for key in missing if key.startswith(prefix)]:
        raise UnfitModel(
            f"The model '{name}' lacks {len(of_body)} of its weights, such as {of_body[0]}."
        )
    known = getattr(config, "vocab_size", None)
    if known and (tokens := tokenizer.backend_tokenizer.get_vocab_size(False)) > known:
        raise UnfitModel(
            f"The model '{name}' knows {known:,} tokens and its tokenizer {tokens:,}, so they do"
            " not belong together."
        )
    has_head = masked and not missing and tokenizer.mask_token_id is not None
    return ModelFiles(tokenizer, model.base_model, model if has_head else None)


def _read_tokenizer(name: str, options: dict[str, Any]) -> Any:
    problem = (
        f"The model '{name}' has no tokenizer that says where each word lies. Save one beside it,"
        " as tokenizer.json, with tokenizer.save_pretrained."
    )
    try:
        with _quietly():
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    except Exception as error:
        raise UnfitModel(f"{problem} ({first_line(error)})") from None
    # Given no files, transformers 5 makes a tokenizer of little more than the special tokens.
    if not tokenizer.is_fast or len(tokenizer) - len(set(tokenizer.all_special_ids)) < 10:
        raise UnfitModel(problem)
    return tokenizer


def stamp_of(name: str) -> tuple[tuple[int, int], ...]:
    """Quick to take, and changed by any write to a folder's model."""
    files = _files(Path(name)) if Path(name).is_dir() else []
    return tuple((file.stat().st_size, file.stat().st_mtime_ns) for file in files)


def digest_of(name: str) -> str:
    """A hash of every byte of a loaded model's weights, tokenizer and configuration."""
    folder = Path(name)
    if not folder.is_dir():
        folder = Path(str(try_to_load_from_cache(name, "config.json"))).parent
    whole = hashlib.sha256()
    for path in _files(folder):
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:24]


def _files(folder: Path) -> list[Path]:
    kinds = ("config.json", "*.safetensors", "*token*.json", "vocab.*", "merges.txt", "*.model")
    return sorted({path for kind in kinds for path in folder.glob(kind) if path.is_file()})


def _options(name: str) -> dict[str, Any]:
    with _reading(name):
        local = Path(name).is_dir() or any(
            isinstance(try_to_load_from_cache(name, file), str)
            for file in ("model.safetensors", "model.safetensors.index.json")
        )
    # Left unsaid, transformers would ask at the terminal whether to run a model's own code.
    return {"local_files_only": local, "trust_remote_code": False}


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        with _quietly():
            yield
    except UnfitModel:
        raise
    # Its readers raise errors of many types, some of them straight from Rust.
    except Exception as error:
        problem = (
            "its folder needs a config.json that transformers knows, and safetensors weights"
            if Path(name).is_dir()
            else "it is not a folder, is not cached, and could not be downloaded. Check the name,"
            " or connect to huggingface.co once"
        )
        raise UnfitModel(
            f"Cannot load the model '{name}': {problem}. ({first_line(error)})"
        ) from None


@contextmanager
def _quietly() -> Iterator[None]:
    """The user's own code may use transformers too, so its settings are put back."""
    log = transformers.utils.logging
    verbosity, has_bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    if has_bars:
        log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if has_bars:
            log.enable_progress_bar()


def first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
