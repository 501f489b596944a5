"""Find a Hugging Face model's files on this machine, without loading it."""

import re
from pathlib import Path

from huggingface_hub import try_to_load_from_cache

_NAMES = ("config.json", "model.safetensors", "tokenizer.json", "vocab.txt")


def local_files(model: str) -> list[Path]:
    """Its configuration, weights and vocabulary. Empty if it has not been downloaded."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        is_name = re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model)
        config = try_to_load_from_cache(model, "config.json") if is_name else None
        if not isinstance(config, str):
            return []
        folder = Path(config).parent
    files = {*(folder / name for name in _NAMES), *folder.glob("model-*.safetensors")}
    return sorted(filter(Path.is_file, files))
