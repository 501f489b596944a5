"""Limits on an answer's figures, which gate a release."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from whyrec.core import WhyrecError


def unmet_limits(figures: Mapping[str, float | None], at_least: Any, at_most: Any) -> list[str]:
    """A sentence for each limit that a figure breaks. A figure that is None was not measured."""
    sentences = []
    for side, limits in (("at least", at_least), ("at most", at_most)):
        for name, limit in _checked(side, limits, figures).items():
            if (value := figures[name]) is None:
                sentences.append(f"{name} must be {side} {limit:g}, but was not measured.")
            elif value < limit if side == "at least" else value > limit:
                sentences.append(f"{name} must be {side} {limit:g}, but is {value:.6g}.")
    return sentences


def _checked(side: str, limits: Any, figures: Mapping[str, Any]) -> Mapping[str, float]:
    """A misspelt figure, or a percentage, would otherwise pass or fail every release."""
    if limits is None:
        return {}
    if not isinstance(limits, Mapping):
        example = {next(iter(figures)): 0.3}
        raise WhyrecError(f"Give {side.replace(' ', '_')} a dict, such as {example}.")
    for name, limit in limits.items():
        if name not in figures:
            known = ", ".join(one for one in figures if "[" not in one)
            raise WhyrecError(
                f"There is no figure '{name}'. Choose from: {known}. For a group of `by`, add it"
                " like [country=France]."
            )
        if isinstance(limit, bool) or not isinstance(limit, Real) or not 0 <= float(limit) <= 1:
            raise WhyrecError(f"The limit of {name} is {limit!r}. Give a share from 0 to 1.")
    return limits
