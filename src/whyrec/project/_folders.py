"""What may name the folders that outputs lie in."""

import os
import re
from pathlib import Path

from whyrec.core import WhyrecError

# Two letters at least, since C:/ is a drive. Path has already made s3:// into s3:/.
_ADDRESS = re.compile(r"[A-Za-z][\w+.-]+:[/\\]")


def folder_name(name: str) -> str:
    if not name or name.startswith(".") or any(mark in name for mark in '/\\:*?"<>|[]{}'):
        raise ValueError("should be a plain folder name")
    return name


def data_folder(path: str) -> str:
    """The folder with `~` expanded."""
    if _ADDRESS.match(path):
        raise ValueError("should be a local or mounted folder, since saves need locks and renames")
    if "{" in path or "}" in path:
        raise ValueError("should have no { or }, which Kedro's catalog takes for a pattern")
    return os.path.expanduser(path)  # noqa: PTH111 Path would also rewrite what lineage records.


def local_folder(data_dir: str | Path) -> Path:
    try:
        return Path(data_folder(str(data_dir)))
    except ValueError as error:
        raise WhyrecError(f"data_dir {error} (got '{data_dir}').") from None
