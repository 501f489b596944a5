"""The web application: the page, the API and its description, behind their guards."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from whyrec.api import Run
from whyrec.reporting import api_page, live_page
from whyrec.server import _changes, _limits
from whyrec.server._answers import usual_audience
from whyrec.server._commands import Commands
from whyrec.server._errors import PlainRefusals, answer_errors_in_sentences
from whyrec.server._routes import router
from whyrec.server._token import TokenGuard
from whyrec.server._workers import Workers

_DESCRIPTION = (
    "Why an item is recommended, proven by ranking again. Nothing that a request does is stored."
    f" A body may have {_limits.BODY_BYTES:,} bytes, an answer may take {_limits.SECONDS} s, and"
    f" {_limits.WAITING} requests of a kind may wait. In an address, repeat a parameter to give a"
    " list. An error is JSON, with a sentence under `detail`."
)


def create_app(
    run: Run,
    hosts: Sequence[str],
    data_dir: str | None,
    metrics: dict[str, Any] | None,
    token: str | None,
    since: Run | None = None,
) -> FastAPI:
    """`hosts` are the names that a Host header may give. `metrics` are a stored scoreboard."""
    workers = Workers(run)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        workers.close()

    # FastAPI's own pages load their scripts from the internet.
    app = FastAPI(
        title="whyrec",
        version=version("whyrec"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        # Spans hold the query, and logs an error's text. Metrics hold only the route's name.
        telemetry={"tracing": False, "logs": False},
    )
    app.state.workers, app.state.commands = workers, Commands(run, data_dir, bool(token))
    app.state.usual_audience = usual_audience(run.about)
    app.include_router(router)
    if since is not None:
        app.state.comparison = _changes.Comparison(since, run)
        app.include_router(_changes.router)
    about = run.about | {"most_users": _limits.EXPOSURE_USERS, "most_k": _limits.TOP_K}
    about["since"] = since and since.about
    page, docs = live_page(about, metrics), api_page(app.openapi())

    @app.get("/", include_in_schema=False)
    async def explorer() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/docs", include_in_schema=False)
    async def description() -> HTMLResponse:
        return HTMLResponse(docs)

    answer_errors_in_sentences(app)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=_limits.BODY_BYTES)
    if token:
        app.add_middleware(TokenGuard, token=token)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    app.add_middleware(PlainRefusals)
    return app
