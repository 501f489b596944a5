"""The built-in methods by name. A new one is a file and a line here."""

from dataclasses import dataclass
from functools import partial

from whyrec.core import DifferentiableHead, suggest
from whyrec.methods import _greedy, _history, _history_controls, _minimal, _random, _traits
from whyrec.paper.methods import _counter, _counter_text, _genetic, _gumbel
from whyrec.ranking import Model
from whyrec.runtime import Settings
from whyrec.search import Explainer, as_explainer


@dataclass(frozen=True)
class Method:
    """An explainer whose search takes `settings`."""

    explainer: Explainer
    settings: type[Settings]
    # Methods that encode as they search are slow, and save their work more often.
    users_a_shard: int = 100
    # Whether it is newer than stored format 1.
    is_added: bool = False

    def configured(self, settings: Settings) -> Explainer:
        return as_explainer(self.explainer, options={"settings": settings})


_METHODS = (
    Method(Explainer("traits", _traits.search, edits="traits"), _traits.TraitsSettings, 20, True),
    Method(Explainer("minimal", _minimal.search, edits="listing"), _minimal.MinimalSettings, 20),
    Method(
        Explainer(
            "minimal_removals", partial(_minimal.search, removals_only=True), edits="removals"
        ),
        _minimal.MinimalSettings,
        20,
        True,
    ),
    Method(
        Explainer("greedy", _greedy.search, edits="removals"), _greedy.GreedySettings, is_added=True
    ),
    Method(
        Explainer(
            "counter_text", _counter_text.search, needs="gradients", edits="removals", why_not=False
        ),
        _counter_text.CounterTextSettings,
    ),
    Method(
        Explainer("genetic", _genetic.search, needs="vectors", edits="removals", why_not=False),
        _genetic.GeneticSettings,
    ),
    Method(
        Explainer("gumbel", _gumbel.search, needs="gradients", edits="listing", why_not=False),
        _gumbel.GumbelSettings,
        10,
    ),
    Method(
        Explainer("counter", _counter.search, needs="gradients", edits="aspects", why_not=False),
        _counter.CounterSettings,
    ),
    Method(Explainer("random", _random.search, edits="removals"), _random.RandomSettings),
    Method(
        Explainer("history", _history.search, edits="history", _may_empty=True),
        _history.HistorySettings,
        25,
        True,
    ),
    Method(
        Explainer("leave_one_out", _history_controls.leave_one_out, edits="history"),
        _history_controls.HistoryControlSettings,
        is_added=True,
    ),
    Method(
        Explainer("random_history", _history_controls.random_order, edits="history"),
        _history_controls.HistoryControlSettings,
        is_added=True,
    ),
)
METHODS = {method.explainer.name: method for method in _METHODS}
# Each has a node and a table. All of a user's own explainers share the last.
METHOD_NAMES = (*METHODS, "custom")


def known_method(name: str) -> str:
    if name not in METHOD_NAMES:
        raise ValueError(f"no such method. {suggest(name, METHOD_NAMES)}")
    return name


def why_unfit(explainer: Explainer, model: Model) -> str | None:
    """Why an explainer cannot explain this recommender, if it cannot."""
    offers, name = ["scores"], explainer.name
    if model.vectors is not None:
        offers += ["vectors"] + ["gradients"] * isinstance(model.vectors.head, DifferentiableHead)
    if explainer.needs not in offers:
        fit = [
            other.name
            for other in (method.explainer for method in _METHODS)
            if other.needs in offers and _reads(model, other)
        ]
        return (
            f"{name} needs {explainer.needs}, which this recommender lacks. Use {', '.join(fit)}."
        )
    if explainer.edits == "removals" and not model.items.text_fields:
        return f"{name} removes words, and this experiment has no text. Use another method."
    if explainer.edits == "history" and not model.declares.reads_history:
        return f"{name} edits the history, but {model.why_no_history}."
    return None


def _reads(model: Model, explainer: Explainer) -> bool:
    """Whether the recommender reads the half of a request that the explainer edits."""
    if explainer.edits in ("listing", "removals", "traits"):
        return model.declares.reads_listing
    return explainer.edits != "history" or model.declares.reads_history


def why_skipped(explainer: Explainer, model: Model) -> str | None:
    """Why a scoreboard leaves an explainer out, if it does."""
    if explainer.edits != "history" and not _reads(model, explainer):
        return f"{explainer.name} edits the listing, which {model.name} does not read."
    return why_unfit(explainer, model)
