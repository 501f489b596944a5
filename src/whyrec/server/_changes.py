"""What changed since an older run. A server has these routes only if it was given one."""

from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from whyrec import api
from whyrec.api import Run
from whyrec.server import _requests, _responses
from whyrec.server._routes import ask

_MOST_ROWS = 100

router = APIRouter(prefix="/api", responses={"4XX": {"model": _responses.Error}})


class Comparison:
    """Nothing here fits a model, since someone waits."""

    def __init__(self, old: Run, new: Run) -> None:
        self._old, self._new = old, new
        # One pair needs no other user's lists. Runs that cannot be compared are refused here.
        self._for_pairs = lru_cache(4)(lambda k: api.diff(old, new, k=k, max_users=1, refit=False))
        self._for_pairs(None)

    def overall(self, asked: _requests.Sampled) -> dict[str, Any]:
        diff = api.diff(self._old, self._new, k=asked.k, max_users=asked.max_users, refit=False)
        whole = diff.to_dict()
        # A user's example is the best item that entered their list, or else one that left it.
        moves = diff.changes.sort_values(["rank_after", "rank_before"]).drop_duplicates("user_id")
        examples = dict(zip(moves.user_id, moves.item_id, strict=True))
        users = [
            {"user_id": user, "overlap": row["overlap"], "item_id": examples[user]}
            for row in whole["users"]
            if (user := row["user_id"]) in examples
        ]
        items = sorted(whole["items"], key=lambda row: -abs(row["gain"]))
        kept = ("top_k", "overlap", "parts", "groups", "findings", "notes")
        return {name: whole[name] for name in kept} | {
            "headline": diff.headline,
            "users": users[:_MOST_ROWS],
            "gained": [row for row in items if row["gain"] > 0][:_MOST_ROWS],
            "lost": [row for row in items if row["gain"] < 0][:_MOST_ROWS],
        }

    def pair(self, asked: _requests.Change) -> dict[str, Any]:
        diff, old = self._for_pairs(asked.k), self._old
        change, old_top = diff.why(asked.user, asked.item), []
        if change.user_id in old.users:
            top, titles = old.recommend(change.user_id, diff.top_k), old.titles
            rows = zip(top.item_id, top["rank"], strict=True)
            old_top = [{"id": item, "title": titles[item], "rank": rank} for item, rank in rows]
        return change.to_dict() | {"old_top": old_top}


@router.get("/diff", response_model=_responses.Diff)
async def diff(request: Request, asked: Annotated[_requests.Sampled, Query()]) -> Response:
    """How the lists differ from the old run's, and the users and items that moved most."""
    return await ask(request, "overall", lambda run: request.app.state.comparison.overall(asked))


@router.get("/change", response_model=_responses.Change)
async def change(request: Request, asked: Annotated[_requests.Change, Query()]) -> Response:
    """What moved one item for one user, as `whyrec.diff(old, new).why`, and their old top K."""
    return await ask(request, "why", lambda run: request.app.state.comparison.pair(asked))
