"""A model made ready for searches, with the language model that replaces words."""

from collections.abc import Callable
from threading import Lock

from cachetools import cached

from whyrec import paper
from whyrec.causes import Constraints, Setup
from whyrec.paper import EncoderSettings
from whyrec.ranking import Model, Replaces
from whyrec.runtime import Compute


def replacer_for(
    model: Model, settings: EncoderSettings, compute: Compute
) -> Callable[[], Replaces]:
    """`settings` are for items that no encoder has read. Nothing is loaded until it is called."""

    @cached({}, lock=Lock())
    def replacer() -> Replaces:
        own = getattr(model.items, "encoder", None)
        return paper.Replacer(own or paper.Encoder(settings, compute))

    return replacer


def setup_of(model: Model, constraints: Constraints, seed: int, compute: Compute) -> Setup:
    return Setup(model, constraints, seed, compute, replacer_for(model, EncoderSettings(), compute))
