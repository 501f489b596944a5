"""The JSON API. Each function's docstring is its description in OpenAPI."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json

from whyrec.api import Run
from whyrec.reporting import why_view
from whyrec.server import _answers, _requests, _responses
from whyrec.server._workers import Work

router = APIRouter(prefix="/api", responses={"4XX": {"model": _responses.Error}})


async def ask(request: Request, kind: Work, work: Callable[[Run], Any]) -> Response:
    def as_json(run: Run) -> bytes:
        return to_json(work(run), inf_nan_mode="null", fallback=lambda cell: cell.item())

    body = await request.app.state.workers[kind].ask(as_json, request.is_disconnected)
    return Response(body, media_type="application/json")


@router.get("/why", response_model=_responses.Why)
async def why(request: Request, asked: Annotated[_requests.Pair, Query()]) -> Response:
    """Why an item is in a user's top K, or why not. This is `run.why(...).to_dict()`."""
    return await ask(request, "why", lambda run: _answers.why(run, asked).to_dict())


@router.get("/answer", include_in_schema=False)
async def answer(request: Request, asked: Annotated[_requests.Pair, Query()]) -> Response:
    """`why`, in the pieces that the page lays out."""
    commands = {"commands": request.app.state.commands.why(asked, str(request.url))}
    return await ask(request, "why", lambda run: why_view(_answers.why(run, asked)) | commands)


@router.post("/what-if", response_model=_responses.Reranked)
async def what_if(request: Request, asked: _requests.WhatIf) -> Response:
    """Rank again after changes to the request, the stages or a listing. With none, the top K.

    Nothing is stored. In the catalogue, a removed item is a candidate again, and an added one
    no longer is.
    """
    commands = {"commands": request.app.state.commands.what_if(asked, str(request.url))}
    return await ask(request, "what-if", lambda run: _answers.what_if(run, asked) | commands)


@router.get("/search", response_model=_responses.Matches)
async def search(request: Request, asked: Annotated[_requests.Search, Query()]) -> Response:
    """Users by id, and items by id or title. An exact id comes first."""
    return await ask(request, "lookup", lambda run: run.find(asked.q, asked.limit))


@router.get("/item", response_model=_responses.Item)
async def item(request: Request, asked: Annotated[_requests.OneItem, Query()]) -> Response:
    """An item's listing as the recommender reads it, and its traits."""
    return await ask(request, "lookup", lambda run: run.item(asked.item))


@router.get("/exposure", response_model=_responses.Exposure)
async def exposure(request: Request, asked: Annotated[_requests.Exposure, Query()]) -> Response:
    """How many users get an item, who comes closest, and what takes its place."""
    asked.max_users = asked.max_users or request.app.state.usual_audience
    commands = {"commands": request.app.state.commands.exposure(asked, str(request.url))}
    return await ask(request, "audience", lambda run: _answers.exposure(run, asked) | commands)


@router.get("/causes", response_model=_responses.Causes)
async def causes(request: Request, asked: Annotated[_requests.Causes, Query()]) -> Response:
    """The history items and traits that lift an item most, counted over all who are shown it."""
    asked.max_users = asked.max_users or request.app.state.usual_audience
    return await ask(request, "audience", lambda run: _answers.causes(run, asked))


@router.post("/reach", response_model=_responses.Reached)
async def reach(request: Request, asked: _requests.Reach) -> Response:
    """How many users get an item before and after edits to its listing: a what-if for each."""
    return await ask(request, "why", lambda run: _answers.reach(run, asked))


@router.get("/audit", response_model=_responses.Audit)
async def audit(request: Request, asked: Annotated[_requests.Audit, Query()]) -> Response:
    """Figures of all lists together, and findings. This is `run.audit(...).summary()`."""
    commands = {"commands": request.app.state.commands.audit(asked, str(request.url))}
    return await ask(request, "overall", lambda run: _answers.audit(run, asked) | commands)


@router.get("/advice", response_model=_responses.Advice)
async def advice(request: Request, asked: Annotated[_requests.Advice, Query()]) -> Response:
    """The edits that bring an item into the most lists. A what-if takes its `fields`."""
    commands = {"commands": request.app.state.commands.advice(asked, str(request.url))}
    return await ask(request, "audience", lambda run: _answers.advice(run, asked) | commands)
