"""The methods by name. A new one is a file and a line here."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from whyrec.core import suggest
from whyrec.explainers import _counter, _counter_text, _custom, _genetic, _gumbel, _minimal, _random
from whyrec.explainers._context import Context
from whyrec.explainers._explanation import Explanation, Proposal
from whyrec.explainers._verification import verify
from whyrec.recommenders import Pair, Ranker, VectorRanker
from whyrec.runtime import Settings


@dataclass(frozen=True)
class Method:
    search: Callable[[Context, Sequence[Pair], Any], list[Proposal]]
    settings: type[Settings]
    needs: Literal["scores", "vectors", "gradients"]
    edits: Literal["removals", "aspects", "any"]
    # Methods that encode as they search are slow, and save their work more often.
    users_a_shard: int = 100
    answers_why_not: bool = False


METHODS = {
    "minimal": Method(_minimal.search, _minimal.MinimalSettings, "scores", "any", 20, True),
    "counter_text": Method(
        _counter_text.search, _counter_text.CounterTextSettings, "gradients", "removals"
    ),
    "genetic": Method(_genetic.search, _genetic.GeneticSettings, "vectors", "removals"),
    "gumbel": Method(_gumbel.search, _gumbel.GumbelSettings, "gradients", "any", 10),
    "counter": Method(_counter.search, _counter.CounterSettings, "gradients", "aspects"),
    "random": Method(_random.search, _random.RandomSettings, "scores", "removals", 100, True),
    "custom": Method(_custom.search, _custom.CustomSettings, "scores", "any", 20),
}


def known_method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f"no such method. {suggest(name, METHODS)}")
    return name


def why_unfit(name: str, ranker: Ranker) -> str | None:
    """Why a method cannot explain this recommender, if it cannot."""
    method = METHODS[name]
    offers = ["scores"]
    if isinstance(ranker, VectorRanker):
        offers += ["vectors", "gradients"] if ranker.head.has_gradient else ["vectors"]
    if method.needs not in offers:
        fit = [n for n, other in METHODS.items() if other.needs in offers and n != "custom"]
        return f"{name} needs {method.needs}, which a plain function lacks. Use {', '.join(fit)}."
    if method.edits == "removals" and not ranker.items.text_fields:
        return f"{name} removes words, and this experiment has no text. Use minimal or gumbel."
    return None


def propose(
    context: Context, name: str, pairs: Sequence[Pair], settings: Settings
) -> list[Proposal]:
    obstacles = [_obstacle(context, METHODS[name], pair) for pair in pairs]
    possible = [pair for pair, obstacle in zip(pairs, obstacles, strict=True) if obstacle is None]
    proposals = iter(METHODS[name].search(context, possible, settings) if possible else ())
    return [Proposal(reason=obstacle) if obstacle else next(proposals) for obstacle in obstacles]


def explain_pairs(
    context: Context, name: str, pairs: Sequence[Pair], settings: Settings
) -> list[Explanation]:
    """Search, then verify. The batch's time is shared evenly among its pairs."""
    started = time.perf_counter()
    results = verify(context, name, pairs, propose(context, name, pairs, settings))
    seconds = (time.perf_counter() - started) / max(len(pairs), 1)
    return [replace(result, seconds=seconds) for result in results]


def _obstacle(context: Context, method: Method, pair: Pair) -> str | None:
    if math.isnan(pair.margin):
        return "the list has no more than K items, so none can leave the top K"
    if pair.inward and not method.answers_why_not:
        return "the item is not in the top K; minimal says what would bring it in"
    if method.edits == "removals":
        editable = context.editable(pair)
        if len(editable.words) < 2:
            return "the item has fewer than two words, and emptying it explains nothing"
        if not len(editable.removable):
            return "the constraints allow no word to be removed"
    return None
