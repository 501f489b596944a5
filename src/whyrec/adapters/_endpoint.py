"""Posting to a URL, within a rate, a deadline and some retries, with errors that hold no secret."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from urllib3 import PoolManager, Retry, exceptions

from whyrec.core import NoAnswer, WhyrecError

_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_BAD_REQUEST = (400, 413, 422, 500)
_FIXES = {
    401: "Check the credentials in headers=.",
    403: "Check the credentials in headers=.",
    404: "Check the url.",
    405: "Check the url: it must take a POST.",
    413: "Lower batch_size or max_items, or send fewer columns or query_columns.",
    429: "Lower max_rate, or raise retries or max_wait.",
}
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e]*")


_FIRST_BACK_OFF, _PART_BYTES = 0.25, 1 << 16
_booking = Lock()


class Rejected(NoAnswer):
    """The server may have failed on what it was sent."""


class Limits(NamedTuple):
    """`from_http`'s arguments of these names."""

    timeout: float
    retries: int
    max_wait: float
    max_rate: float | None
    deadline: float | None


class _Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: str | None


class Endpoint:
    """`name` is the URL without its query, which may hold a key."""

    def __init__(self, url: str, headers: Mapping[str, str], limits: Limits) -> None:
        self._url, self.name = url, _checked_url(url)
        self._headers, self._limits = _checked_headers(headers), limits
        self._next_turn = -math.inf

    @cached_property
    def _pool(self) -> PoolManager:
        return PoolManager()

    def __getstate__(self) -> dict[str, Any]:
        """Open connections and the clock stay with their process."""
        state = {name: value for name, value in vars(self).items() if name != "_pool"}
        return state | {"_next_turn": -math.inf}

    def post(self, body: bytes, since: float) -> bytes:
        """The deadline counts from `since`, on the monotonic clock."""
        limits = self._limits
        end = since + (limits.deadline or math.inf)
        # Recommending changes nothing, so even a POST is safe to send again.
        for tried in range(1, limits.retries + 2):
            is_last, retry_after = tried > limits.retries, None
            self._wait(self._book_a_turn(), end)
            try:
                reply = self._send(body, end)
            except exceptions.HTTPError as error:
                self._wait(0, end)
                if is_last:
                    # The library's own error holds the whole URL.
                    raise self._failure(getattr(error, "reason", error)) from None
            else:
                if is_last or reply.status not in _WORTH_RETRYING:
                    break
                retry_after = reply.retry_after
            self._wait(min(_back_off(tried, retry_after), limits.max_wait), end)
        return self._accepted(reply)

    def _book_a_turn(self) -> float:
        """The seconds until the rate allows another request. Retries count too."""
        if self._limits.max_rate is None:
            return 0
        with _booking:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + 1 / self._limits.max_rate
        return turn - now

    def _wait(self, seconds: float, end: float) -> None:
        if time.monotonic() + seconds >= end:
            raise NoAnswer(
                f"The requests to {self.name} would pass the deadline of {self._limits.deadline:g}"
                " s. Raise deadline or max_rate."
            ) from None
        if seconds > 0:
            time.sleep(seconds)

    def _send(self, body: bytes, end: float) -> _Reply:
        response = self._pool.request(
            "POST",
            self._url,
            body=body,
            headers={"content-type": "application/json"} | self._headers,
            timeout=max(min(self._limits.timeout, end - time.monotonic()), 1e-3),
            retries=False,
            redirect=False,
            preload_content=False,
        )
        # An answer that trickles in never times out, so the deadline is checked at each part.
        with response:
            parts = []
            while part := response.read1(_PART_BYTES, decode_content=True):
                parts.append(part)
                self._wait(0, end)
        return _Reply(response.status, b"".join(parts), response.headers.get("Retry-After"))

    def _accepted(self, reply: _Reply) -> bytes:
        status = reply.status
        if 300 <= status < 400:
            raise NoAnswer(
                f"{self.name} redirects ({status}), and whyrec sends your headers nowhere else."
                " Give the final url."
            )
        if not 200 <= status < 300:
            tries = f" {self._tries}" if status in _WORTH_RETRYING else ""
            fix = _FIXES.get(status, "See the server's log.")
            said = self._without_secrets(reply.body.decode(errors="replace"))[:200]
            said = f" It said: {said}" if said else ""
            error = Rejected if status in _BAD_REQUEST else NoAnswer
            raise error(f"{self.name} answered {status}{tries}. {fix}{said}")
        return reply.body

    @property
    def _tries(self) -> str:
        retries = self._limits.retries
        return f"after {retries + 1} tries" if retries else "on the only try"

    def _failure(self, cause: Any) -> NoAnswer:
        # urllib3 counts a refused connection as a kind of timeout.
        if isinstance(cause, exceptions.TimeoutError) and not isinstance(
            cause, exceptions.NewConnectionError
        ):
            return NoAnswer(
                f"{self.name} did not answer in {self._limits.timeout:g} s, {self._tries}. Raise"
                " timeout, or lower batch_size."
            )
        # A simple server hangs up when its handler raises.
        return (Rejected if isinstance(cause, exceptions.ProtocolError) else NoAnswer)(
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


def _back_off(tried: int, retry_after: str | None) -> float:
    """The seconds that the server asks for or, if they cannot be read, more after each try."""
    with suppress(exceptions.InvalidHeader):
        if retry_after and (seconds := Retry().parse_retry_after(retry_after)):
            return seconds
    return _FIRST_BACK_OFF * 2 ** (tried - 1) if tried > 1 else 0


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
