"""Fetch raw files that are absent, never leaving a partial one."""

import http.client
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
    try:
        with urllib.request.urlopen(url, timeout=60) as response, partial.open("wb") as file:
            size = int(response.headers.get("Content-Length", 0)) or None
            with progress(None, f"Downloading {target.name}", "bytes", size) as bar:
                bar.unit_scale = True
                while block := response.read(2**20):
                    bar.update(file.write(block))
            if size and file.tell() != size:
                raise OSError(f"it ended after {file.tell()} of {size} bytes")
        partial.replace(target)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise WhyrecError(
            f"Cannot download {url}: {error}. Run again, or save the file as {target} yourself."
        ) from None
    finally:
        partial.unlink(missing_ok=True)
