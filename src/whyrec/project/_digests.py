"""Hashes of files."""

import hashlib
from pathlib import Path

from whyrec.core import digest
from whyrec.runtime import Cache


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def remembered_digest(path: Path, cache: Cache) -> str:
    """Hashing gigabytes takes seconds, so a large file is hashed again only once touched."""
    status = path.stat()
    if status.st_size < 2**26:
        return file_digest(path)
    key = digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    digests = cache.within("fingerprints")
    if digests.missing([key]):
        digests.put({key: file_digest(path).encode()})
    return digests.get([key])[key].decode()
