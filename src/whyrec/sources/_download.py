"""Fetch raw files that are absent, never leaving a partial one."""

import http.client
import socket
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from whyrec.core import WhyrecError
from whyrec.runtime import progress


def download_missing(urls: list[str], folder: Path) -> None:
    for url in urls:
        target = folder / Path(urlsplit(url).path).name
        if _is_present(target):
            continue
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".download.lock"):
            if not _is_present(target):
                _download(url, target)


def _is_present(target: Path) -> bool:
    return target.exists() or target.with_name(target.name.removesuffix(".gz")).exists()


def _download(url: str, target: Path) -> None:
    partial = target.with_name(f".{target.name}.partial")
    # urlretrieve takes no timeout of its own.
    usual_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(60)
    try:
        with progress(None, f"Downloading {target.name}", "bytes") as bar:

            def report(_: int, block: int, size: int) -> None:
                bar.total, bar.unit_scale = max(size, 0), True
                bar.update(block)

            urllib.request.urlretrieve(url, partial, report)
        partial.replace(target)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise WhyrecError(
            f"Cannot download {url}: {error}. Run again, or save the file as {target} yourself."
        ) from None
    finally:
        socket.setdefaulttimeout(usual_timeout)
        partial.unlink(missing_ok=True)
