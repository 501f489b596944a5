"""Fetch raw files that are absent, never leaving a partial one or showing a signed address."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import responses
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from whyrec.core import WhyrecError
from whyrec.runtime import progress


def download_missing(urls: list[str], folder: Path) -> None:
    """Save each address under its file's name in `folder`, unless that file is there.

    Args:
        urls: HTTP or HTTPS addresses. Messages show only their scheme, host and path.
        folder: Where the files go. A `.gz` file also counts as there once it is unpacked.

    Examples:
        >>> download_missing(["https://shop.example/orders.csv"], Path("raw"))  # doctest: +SKIP
    """
    for number, url in enumerate(urls, 1):
        shown = _without_secrets(url, number)
        target = folder / Path(shown).name
        if _is_present(target):
            continue
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".download.lock"):
            if not _is_present(target) and (failure := _attempt(url, target)):
                raise WhyrecError(
                    f"Cannot download {shown}: {failure}, or save the file as {target} yourself."
                )


def _without_secrets(url: str, number: int) -> str:
    # A password with a bare slash reads as a port that is no number, and is refused here.
    with suppress(ValueError):
        parts = urlsplit(url)
        is_file = Path(parts.path).name not in ("", "..")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_file:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    raise WhyrecError(
        f"Address {number} of `download` is not like https://host/name.csv. Correct it, with any"
        " password percent-encoded. For files on this machine, set `raw` to their folder."
    )


def _is_present(target: Path) -> bool:
    return target.exists() or target.with_name(target.name.removesuffix(".gz")).exists()


def _attempt(url: str, target: Path) -> str | None:
    """What went wrong, if anything. The error itself quotes the address, so it goes no further."""
    # The dot keeps what a killed run leaves from counting as a raw file.
    partial = target.with_name(f".{target.name}.partial")
    try:
        _fetch(url, partial, target.name)
        partial.replace(target)
    except (OSError, ValueError) as error:
        return _failure(error)
    finally:
        partial.unlink(missing_ok=True)
    return None


def _fetch(url: str, partial: Path, name: str) -> None:
    # Most runs download nothing, and need not wait for this import.
    import requests

    with (
        partial.open("wb") as file,
        _no_request_log(),
        requests.get(url, stream=True, timeout=60, headers={"Accept-Encoding": "identity"}) as got,
    ):
        got.raise_for_status()
        # Some stores mark a .gz file as packed for the way, and requests would unpack it.
        if name.endswith(".gz"):
            got.raw.headers.discard("Content-Encoding")
        bar = progress(None, f"Downloading {name}", "bytes", got.raw.length_remaining)
        bar.unit_scale = True
        with bar:
            for chunk in got.iter_content(2**16):
                bar.update(file.write(chunk))


@contextmanager
def _no_request_log() -> Iterator[None]:
    """urllib3 logs each request with its query."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("urllib3.connection", "urllib3.connectionpool")):
            logger.addFilter(drop)
            stack.callback(logger.removeFilter, drop)
        yield


def _failure(error: Exception) -> str:
    from requests import exceptions

    match error:
        case exceptions.HTTPError(response=response) if response is not None:
            status = f"{response.status_code} {responses.get(response.status_code, '')}".strip()
            fix = "Check the address, and sign it again if it has expired"
            return f"the server answered {status}. {fix if status < '5' else 'Run again later'}"
        case exceptions.SSLError():
            return "the secure connection failed. Set REQUESTS_CA_BUNDLE for a private certificate"
        case exceptions.ChunkedEncodingError():
            return "the file was cut off. Run again"
        case exceptions.ConnectionError() | exceptions.Timeout():
            return "the server did not answer. Check the network and any proxy, and run again"
        case exceptions.RequestException() | ValueError():
            return f"the request failed with {type(error).__name__}. Check the address"
    return f"{getattr(error, 'strerror', None) or type(error).__name__}. Put that right"
