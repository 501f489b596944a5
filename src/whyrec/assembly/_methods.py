"""The built-in methods by name. A new one is a file and a line here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from whyrec import methods, paper
from whyrec.causes import kind_for
from whyrec.core import DifferentiableHead, suggest
from whyrec.methods import (
    FewestSettings,
    GreedySettings,
    HistoryControlSettings,
    HistorySettings,
    MinimalSettings,
    RandomSettings,
    TraitsSettings,
    ValuesSettings,
)
from whyrec.paper import CounterSettings, CounterTextSettings, GeneticSettings, GumbelSettings
from whyrec.ranking import Model
from whyrec.runtime import Settings
from whyrec.search import Explainer


@dataclass(frozen=True)
class Method:
    """An explainer whose search takes `settings`. `load` gives the search, and imports it."""

    name: str
    load: Callable[[], Callable[..., Any]]
    settings: type[Settings]
    edits: str
    needs: Literal["scores", "vectors", "gradients"] = "scores"
    # Methods that encode as they search are slow, and save their work more often.
    users_a_shard: int = 100

    def configured(self, settings: Settings) -> Explainer:
        return Explainer(
            self.name,
            partial(self.load(), settings=settings),
            needs=self.needs,
            edits=self.edits,
            # The paper's methods only take an item out of the top K.
            why_not=self.needs == "scores",
            _may_empty=self.name == "history",
        )


def _minimal_removals() -> Callable[..., Any]:
    return partial(methods.search_minimal, removals_only=True)


_METHODS = (
    Method("traits", lambda: methods.search_traits, TraitsSettings, "traits", users_a_shard=20),
    Method("minimal", lambda: methods.search_minimal, MinimalSettings, "listing", users_a_shard=20),
    Method("minimal_removals", _minimal_removals, MinimalSettings, "removals", users_a_shard=20),
    Method("greedy", lambda: methods.search_greedy, GreedySettings, "removals"),
    Method(
        "counter_text",
        lambda: paper.search_counter_text,
        CounterTextSettings,
        "removals",
        "gradients",
    ),
    Method("genetic", lambda: paper.search_genetic, GeneticSettings, "removals", "vectors"),
    Method("gumbel", lambda: paper.search_gumbel, GumbelSettings, "listing", "gradients", 10),
    Method("counter", lambda: paper.search_counter, CounterSettings, "aspects", "gradients"),
    Method("random", lambda: methods.search_random, RandomSettings, "removals"),
    Method("history", lambda: methods.search_history, HistorySettings, "history", users_a_shard=25),
    Method("leave_one_out", lambda: methods.leave_one_out, HistoryControlSettings, "history"),
    Method("random_history", lambda: methods.random_order, HistoryControlSettings, "history"),
    Method("profile", lambda: methods.search_values, ValuesSettings, "profile"),
    Method("context", lambda: methods.search_values, ValuesSettings, "context"),
    Method("stages", lambda: methods.search_fewest, FewestSettings, "stages"),
)
METHODS = {method.name: method for method in _METHODS}
# Each has a node and a table. All of a user's own explainers share the last.
METHOD_NAMES = (*METHODS, "custom")


def known_method(name: str) -> str:
    if name not in METHOD_NAMES:
        raise ValueError(f"no such method. {suggest(name, METHOD_NAMES)}")
    return name


def why_unfit(explainer: Explainer, model: Model) -> str | None:
    """Why an explainer cannot explain this recommender, if it cannot."""
    offers = ["scores", "vectors"] if model.vectors else ["scores"]
    if model.vectors and isinstance(model.vectors.head, DifferentiableHead):
        offers.append("gradients")
    if explainer.needs not in offers:
        fit = (m.name for m in _METHODS if m.needs in offers and not _why_unread(m.edits, model))
        return (
            f"{explainer.name} needs {explainer.needs}, which this recommender lacks."
            f" Use {', '.join(fit)}."
        )
    kind = kind_for(explainer.edits)
    reason = kind and kind.why_unfit(model, explainer.edits)
    return f"{explainer.name} {reason}" if reason else None


def _why_unread(scope: str, model: Model) -> str | None:
    kind = kind_for(scope)
    return kind.why_skipped(model, scope) if kind else None


def why_skipped(explainer: Explainer, model: Model) -> str | None:
    """Why a scoreboard leaves an explainer out, if it does."""
    reason = _why_unread(explainer.edits, model)
    return f"{explainer.name} {reason}" if reason else why_unfit(explainer, model)
