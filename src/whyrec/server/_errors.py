"""Every failure as JSON with one sentence under `detail`, and never a traceback."""

import json
import logging
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyrec.core import StageFailed, WhyrecError
from whyrec.server import _limits

# Starlette's guards answer in two or three words.
_REFUSALS = {
    400: "The Host header names another server. To allow that name, start with --allow-host.",
    413: f"The body is over the limit of {_limits.BODY_BYTES:,} bytes. Send fewer changes.",
}
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"frame-ancestors 'none'"),
    (b"cache-control", b"no-store"),
]


def error_response(status: int, sentence: str) -> Response:
    return Response(json.dumps({"detail": sentence}), status, media_type="application/json")


def answer_errors_in_sentences(app: FastAPI) -> None:
    @app.exception_handler(WhyrecError)
    def fixable(request: Request, error: WhyrecError) -> Response:
        is_unknown = str(error).startswith(("Unknown user", "Unknown item"))
        return error_response(404 if is_unknown else 422, str(error))

    @app.exception_handler(StageFailed)
    def stage_failed(request: Request, error: StageFailed) -> Response:
        logging.getLogger(__name__).warning("%s", error)
        return fixable(request, WhyrecError(f"{error.args[0]}. The server's terminal says more."))

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        return error_response(422, " ".join(map(_sentence, error.errors()[:3])))

    @app.exception_handler(405)
    def other_method(request: Request, error: HTTPException) -> Response:
        allowed = dict(error.headers or {})
        response = error_response(
            405, f"This address takes {allowed.get('Allow')}, not {request.method}."
        )
        response.headers.update(allowed)
        return response

    @app.exception_handler(404)
    def missing(request: Request, error: Exception) -> Response:
        return error_response(404, "There is nothing at this address. /docs lists what there is.")

    # Starlette raises the error again after this, so the terminal gets the traceback.
    @app.exception_handler(Exception)
    def failed(request: Request, error: Exception) -> Response:
        return error_response(
            500,
            f"The recommender, or whyrec, failed on this request with {type(error).__name__}."
            " The server's terminal has the details.",
        )


def _sentence(error: dict[str, Any]) -> str:
    name = ".".join(map(str, error["loc"][1:]))
    if error["type"] == "json_invalid" or not name:
        return "The body must be a JSON object, sent as application/json."
    return {
        "missing": f"{name} is missing. Give it.",
        "extra_forbidden": f"{name} is not a parameter here. /docs lists them.",
    }.get(error["type"], f"{name}: {error['msg']}.")


class PlainRefusals:
    """Turns the guards' refusals into sentences, and gives every response the same headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_replaced = False

        async def send_plainly(message: Message) -> None:
            nonlocal is_replaced
            if message["type"] == "http.response.start":
                status, headers = message["status"], Headers(raw=message["headers"])
                if status == 413 or (status == 400 and "json" not in headers["content-type"]):
                    is_replaced = True
                    return await error_response(status, _REFUSALS[status])(scope, receive, send)
                message["headers"] = [*message["headers"], *_HEADERS]
            return None if is_replaced else await send(message)

        await self._app(scope, receive, send_plainly)
