"""Values that may be secret are stored and printed as hashes, which still show a change."""

import hashlib
import re
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

_HASH = re.compile(r"hash:[0-9a-f]{16}")
# A key may be all digits, and YAML then reads it as a number.
_LEAST_SECRET_NUMBER = 10**5
_from_credentials: set[str] = set()


def keep_secret(value: Any) -> Any:
    """From now on, any text that holds this one is concealed."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            keep_secret(part)
    elif isinstance(value, str) and value:
        _from_credentials.add(value)
    return value


def holds_hash(value: Any) -> bool:
    return bool(_HASH.search(str(value)))


def hash_of(value: Any) -> str:
    return f"hash:{hashlib.sha256(f'whyrec {value!r}'.encode()).hexdigest()[:16]}"


def concealed(tree: Any, path: tuple[str, ...] = ()) -> Any:
    """With a hash for each address under `download`, and each text under `options`.

    Keys may be nested or dotted. Flags and small numbers stay, and so does what is a hash already.
    """
    if isinstance(tree, dict):
        return {k: concealed(v, (*path, *str(k).split("."))) for k, v in tree.items()}
    if isinstance(tree, list | tuple):
        return [concealed(value, path) for value in tree]
    if isinstance(tree, str) and _HASH.match(tree):
        return tree
    if isinstance(tree, str) and "download" in path:
        # The file's name is how a run knows that it need not fetch it again.
        return f"{hash_of(tree)}/{PurePosixPath(urlsplit(tree).path).name}"
    is_long = isinstance(tree, int) and abs(tree) >= _LEAST_SECRET_NUMBER
    is_option = "options" in path and (is_long or isinstance(tree, str | bytes))
    return hash_of(tree) if is_option or _holds_a_credential(tree) else tree


def _holds_a_credential(value: Any) -> bool:
    # A short one, such as a user's name, would be found in many an innocent text.
    return isinstance(value, str) and any(s in value for s in _from_credentials if len(s) >= 8)
