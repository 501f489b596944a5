"""Plumbing that the later packages share: settings, the cache, progress, shards, products."""

from whyrec.runtime._cache import Cache
from whyrec.runtime._imports import CodePath, code_fingerprint, code_path, import_object
from whyrec.runtime._linear import Dense, PickedRows, batched_dots, matmul, tensor
from whyrec.runtime._progress import progress
from whyrec.runtime._settings import Compute, Settings, UserCount, added
from whyrec.runtime._shards import map_shards

__all__ = [
    "Cache",
    "CodePath",
    "Compute",
    "Dense",
    "PickedRows",
    "Settings",
    "UserCount",
    "added",
    "batched_dots",
    "code_fingerprint",
    "code_path",
    "import_object",
    "map_shards",
    "matmul",
    "progress",
    "tensor",
]
