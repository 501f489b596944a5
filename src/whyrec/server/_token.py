"""The token: when a server needs one, and the guard that asks every request for it."""

import hashlib
import ipaddress
import os
import re
import secrets
from collections.abc import Iterable
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from whyrec.core import WhyrecError
from whyrec.server._errors import error_response

VARIABLE = "WHYREC_TOKEN"
_REFUSAL = (
    "This server needs its token, which was printed or given at its start. Add ?token=TOKEN to the"
    " address, or send the header 'Authorization: Bearer TOKEN'."
)


def given_token(token: str | None) -> str | None:
    """The user's own token, from the argument or else the environment."""
    name = "token"
    if token is None:
        name, token = VARIABLE, os.environ.get(VARIABLE) or None
    # A header could not carry the others.
    if token is not None and not (isinstance(token, str) and re.fullmatch("[!-~]+", token)):
        raise WhyrecError(
            f"{name} must be text of ASCII letters, digits or marks, with no spaces and not empty."
            " Give such a one, or leave it out to have one made where it is needed."
        )
    return token


def made_token(hosts: Iterable[str]) -> str | None:
    """A new token, unless all these addresses and names stay within this machine."""
    return None if all(map(_is_loopback, hosts)) else secrets.token_hex(24)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _digest(text: str) -> str:
    """Of one length and alphabet, whatever was sent, so that it compares in constant time."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class TokenGuard:
    """Lets through a request with the token in its address or a header, or with its cookie."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        # The cookie holds this, since a token may have marks that a cookie cannot.
        self._app, self._digest = app, _digest(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = Request(scope)
        if not self._is_allowed(request):
            refusal = error_response(401, _REFUSAL)
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return await refusal(scope, receive, send)
        if "token" in request.query_params:
            rest = urlencode([p for p in request.query_params.multi_items() if p[0] != "token"])
            if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
                return await self._into_cookie(request, rest)(scope, receive, send)
            # The routes quote their address in the commands that they show.
            scope["query_string"] = rest.encode()
        return await self._app(scope, receive, send)

    def _is_allowed(self, request: Request) -> bool:
        scheme, _, in_header = request.headers.get("authorization", "").partition(" ")
        tokens = request.query_params.getlist("token")
        tokens += [in_header.strip()] if scheme.lower() in ("bearer", "token") else []
        digests = [*map(_digest, tokens), request.cookies.get(_cookie_name(request), "")]
        return any(secrets.compare_digest(one.encode(), self._digest.encode()) for one in digests)

    def _into_cookie(self, request: Request, query: str) -> Response:
        """Sends a browser to the same address without the token."""
        # A relative address also holds behind a proxy that adds a prefix.
        address = f"./{quote(request.scope['path'].rpartition('/')[2])}"
        response = RedirectResponse(f"{address}?{query}" if query else address, 303)
        is_https = request.headers.get("x-forwarded-proto") == "https"
        # With "strict", a link from another site would arrive without the cookie.
        response.set_cookie(
            _cookie_name(request), self._digest, secure=is_https, httponly=True, samesite="lax"
        )
        return response


def _cookie_name(request: Request) -> str:
    # All ports of a host share its cookies.
    return f"whyrec-{request.scope['server'][1]}"
