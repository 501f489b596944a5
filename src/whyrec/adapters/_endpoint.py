"""Posting to a URL, with bounded retries, and errors that hold no secret."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from urllib3 import PoolManager, Retry, exceptions

from whyrec.core import WhyrecError

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_FIXES = {
    401: "Check the credentials in headers=.",
    403: "Check the credentials in headers=.",
    404: "Check the url.",
    405: "Check the url: it must take a POST.",
    413: "Lower batch_size or max_items, or send fewer columns.",
    429: "Raise retries or max_wait.",
}
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e]*")


class _Retry(Retry):
    def get_retry_after(self, response: Any) -> float | None:
        """A Retry-After that cannot be read leaves the usual back-off, and ends nothing."""
        with suppress(exceptions.InvalidHeader):
            return super().get_retry_after(response)
        return None


class Endpoint:
    """`name` is the URL without its query, which may hold a key."""

    def __init__(
        self, url: str, headers: Mapping[str, str], timeout: float, retries: int, max_wait: float
    ) -> None:
        self._url, self.name = url, _checked_url(url)
        self._headers = _checked_headers(headers)
        self._timeout, self._retries, self._max_wait = timeout, retries, max_wait

    @cached_property
    def _pool(self) -> PoolManager:
        return PoolManager()

    def __getstate__(self) -> dict[str, Any]:
        """Open connections stay with their process."""
        return {name: value for name, value in vars(self).items() if name != "_pool"}

    def post(self, body: bytes) -> bytes:
        # Scoring changes nothing, so even a POST is safe to send again.
        retry = _Retry(
            total=self._retries,
            allowed_methods=None,
            status_forcelist=_WORTH_RETRYING,
            raise_on_status=False,
            backoff_factor=0.25,
            backoff_max=self._max_wait,
            retry_after_max=self._max_wait,  # type: ignore[arg-type]
        )
        try:
            response = self._pool.request(
                "POST",
                self._url,
                body=body,
                headers={"content-type": "application/json"} | self._headers,
                timeout=self._timeout,
                retries=retry,
                redirect=False,
            )
        except exceptions.HTTPError as error:
            # The library's own error holds the whole URL.
            raise WhyrecError(self._failure(getattr(error, "reason", error))) from None
        if 300 <= response.status < 400:
            raise WhyrecError(
                f"{self.name} redirects ({response.status}), and whyrec sends your headers nowhere"
                " else. Give the final url."
            )
        if not 200 <= response.status < 300:
            tries = f" {self._tries}" if response.status in _WORTH_RETRYING else ""
            fix = _FIXES.get(response.status, "See the server's log.")
            said = self._without_secrets(response.data.decode(errors="replace"))[:200]
            said = f" It said: {said}" if said else ""
            raise WhyrecError(f"{self.name} answered {response.status}{tries}. {fix}{said}")
        return response.data

    @property
    def _tries(self) -> str:
        return f"after {self._retries + 1} tries" if self._retries else "on the only try"

    def _failure(self, cause: Any) -> str:
        # urllib3 counts a refused connection as a kind of timeout.
        if isinstance(cause, exceptions.TimeoutError) and not isinstance(
            cause, exceptions.NewConnectionError
        ):
            return (
                f"{self.name} did not answer in {self._timeout:g} s, {self._tries}. Raise timeout,"
                " or lower batch_size."
            )
        return (
            f"{self.name} could not be reached {self._tries}. Check the url, and that the server is"
            f" up. The cause: {self._without_secrets(str(cause))[:200]}"
        )

    def _without_secrets(self, text: str) -> str:
        """A server may repeat a header or a key, or only the token after `Bearer`."""
        query = urlsplit(self._url).query
        values = [*self._headers.values(), *(value for _, value in parse_qsl(query)), query]
        parts = {part for value in values for part in re.split(r"[\s;,&=]+", value)}
        secrets = {*values, *(part for part in parts if len(part) > 3)} - {""}
        secrets |= {secret.replace("/", "\\/") for secret in secrets}
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        return " ".join(text.split())


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except (AttributeError, TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise WhyrecError("url must be like https://host/path or http://host:8000/path.")
    if "@" in parts.netloc:
        raise WhyrecError("url holds a user name. Give credentials in headers= instead.")
    return f"{parts.scheme}://{parts.netloc}{parts.path}"


def _checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Checked here, since Python's own complaint about a header prints its value."""
    if not isinstance(headers, Mapping):
        raise WhyrecError(f"headers is a {type(headers).__name__}. Give a dict of strings.")
    for name, value in headers.items():
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            raise WhyrecError("headers has a name that HTTP forbids. Use letters, digits and '-'.")
        if not isinstance(value, str) or not _HEADER_VALUE.fullmatch(value):
            raise WhyrecError(f"headers: {name} must be an ASCII string with no line break.")
    return {name.lower(): value for name, value in headers.items()}
