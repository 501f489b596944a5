"""How a recommender stands against its controls, and which method of explaining it to trust."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from whyrec.wording import listed

_LISTS = {"sampled": "on sampled lists", "catalogue": "in the catalogue"}
_FEWEST_USERS = 20
# They choose at random, to show what chance alone would score.
CONTROLS = ("random", "random_history")


class QualityVerdict(NamedTuple):
    standing: Literal["beats", "unclear", "loses"]
    sentence: str


def model_name(name: str) -> str:
    """In a sentence, "ease" would read as the English word."""
    return name.upper() if name in ("ease", "als") else name


def too_small(users: int) -> str:
    able = {0: "no user has", 1: "only 1 user has"}.get(users, f"only {users} users have")
    return (
        f"The data is too small to measure the recommender: {able} enough items to hold some out"
        " (split.min_history). Its answers are still checked by ranking again."
    )


def verdict_on(quality: Mapping[str, Any]) -> QualityVerdict:
    """It beats a control only if its interval lies above the control's on both lists."""
    if quality["users"] < _FEWEST_USERS:
        return QualityVerdict("unclear", too_small(quality["users"]))
    lists = {"sampled": quality, "catalogue": quality["catalogue"]}
    lost = {name: figures["loses_to"] for name, figures in lists.items()}
    close = {name: _overlapping(figures, quality["name"]) for name, figures in lists.items()}
    if any(lost.values()):
        return QualityVerdict(
            "loses",
            f"It does not beat {_by_list(lost, 'or')}. Explanations of a weak recommender describe"
            " the model, but say little about its users.",
        )
    if any(close.values()):
        overlaps = _by_list(close, "and")
        return QualityVerdict(
            "unclear", f"Its lead may be chance: its interval overlaps that of {overlaps}."
        )
    controls = quality["controls"].items()
    beaten = [model_name(n) for n, ndcg in controls if ndcg is not None and n != quality["name"]]
    return QualityVerdict(
        "beats", f"It predicts later choices clearly better than {listed(beaten)}, on both lists."
    )


def _overlapping(figures: Mapping[str, Any], own_name: str) -> list[str]:
    intervals = dict(figures["intervals"])
    own = intervals.pop("model")
    return [
        name
        for name, interval in intervals.items()
        if name != own_name and not (own and interval and own[0] > interval[1])
    ]


def _by_list(controls: Mapping[str, list[str]], joiner: str) -> str:
    def named(names: list[str]) -> str:
        return listed(list(map(model_name, names)), f" {joiner} ")

    if controls["sampled"] == controls["catalogue"]:
        return (
            f"{named(controls['sampled'])} on {'either list' if joiner == 'or' else 'both lists'}"
        )
    parts = [f"{named(names)} {_LISTS[name]}" for name, names in controls.items() if names]
    return f", {'nor' if joiner == 'or' else 'and of'} ".join(parts)


def verdict_lines(quality: Mapping[str, Any], subject: str = "The recommender") -> list[str]:
    def figure(figures: Mapping[str, Any]) -> str:
        stated = {n: v for n, v in figures["controls"].items() if v is not None}
        stated.pop(quality["name"], None)
        controls = ", ".join(
            f"{model_name(n)} {stated[n]:.3f}" for n in sorted(stated, key=lambda n: -stated[n])
        )
        return f"{figures['ndcg']:.3f} ({controls})"

    if quality["ndcg"] is None:
        return [too_small(0)] if "users" in quality and subject == "The recommender" else []
    standing, sentence = verdict_on(quality)
    return [
        f"{subject}'s NDCG@{quality['top_k']} on sampled lists is {figure(quality)}.",
        f"  In the catalogue it is {figure(quality['catalogue'])}.",
        f"  {'Warning: ' * (standing == 'loses')}{sentence}",
        *(f"  {note}" for note in [quality.get("note")] if note),
        *(
            f"  Its text is encoded in {precision}, and answers are verified in the same."
            for precision in [quality.get("encoder_precision")]
            if precision not in (None, "float32")
        ),
    ]


def method_to_trust(methods: Mapping[str, Mapping[str, Any]]) -> str | None:
    """Of the methods that may verify the most, the one that splits fewest names.

    Size only breaks a tie, since a method that fails on the hard pairs has small answers.
    `methods` are the figures of those that edit one part. The baseline is left out, since it
    explains another recommender.
    """
    able = {
        name: figures
        for name, figures in methods.items()
        if name not in (*CONTROLS, "counter") and figures["verified_rate"]
    }
    best = max((figures["verified_rate"] for figures in able.values()), default=0)

    def order(name: str) -> tuple[bool, float, float, float]:
        figures = able[name]
        _, most = figures["intervals"].get("verified_rate") or (0, figures["verified_rate"])
        splits = figures.get("splits_name_rate") or 0
        return most < best, splits, -figures["verified_rate"], figures["size"]

    return min(able, key=order, default=None)
