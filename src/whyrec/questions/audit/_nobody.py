"""Findings on the items that nobody is shown."""

import numpy as np

from whyrec.questions.audit._answer import Finding
from whyrec.questions.audit._evidence import LEAST_USERS, Seen
from whyrec.questions.audit._families import family_of
from whyrec.wording import plural

FILTERED, HELD_DOWN = "filtered out", "held down"
# An item with fewer buyers may rank low for want of data.
_WELL_KNOWN = 5


def causes_for_nobody(seen: Seen) -> dict[str, np.ndarray]:
    """The items that nobody is shown, by the first cause that fits. The best known are first."""
    model, counts, buyers = seen.model, seen.survey.counts, seen.model.popularity
    stages = model.stages.names if model.stages else ()
    # Among a few users, some items are low in every list by chance.
    is_always_low = (counts("upper half") == 0) & (seen.able >= 2 * LEAST_USERS)
    tests = [
        ("unlisted", np.isin(np.arange(len(buyers)), model.unlisted)),
        ("everyone has it", seen.able == 0),
        (FILTERED, (counts("unmasked") == 0) & (not stages)),
        *((f"stage: {name}", _always_dropped(seen, name, shown=True)) for name in stages[::-1]),
        ("never bought", buyers == 0),
        *((f"stage: {name}", counts(f"shown without {name}") > 0) for name in stages),
        ("just outside", counts("near") > 0),
        *((f"stage: {name}", _always_dropped(seen, name)) for name in stages),
        (HELD_DOWN, is_always_low & (buyers >= _WELL_KNOWN) & (not stages)),
        ("ranked low", np.ones(len(buyers), bool)),
    ]
    left, groups = seen.shown == 0, dict[str, np.ndarray]()
    for cause, fits in tests:
        groups[cause] = groups.get(cause, False) | (left & fits)
        left = left & ~fits
    order = np.argsort(-buyers, kind="stable")
    return {cause: order[marks[order]] for cause, marks in groups.items() if marks.any()}


def _always_dropped(seen: Seen, stage: str, shown: bool = False) -> np.ndarray:
    """With `shown`, only those that someone is shown once the stage is skipped."""
    counts = seen.survey.counts
    dropped = (counts(f"reaches {stage}") > 0) & (counts(f"passes {stage}") == 0)
    return dropped & (counts(f"shown without {stage}") > 0) if shown else dropped


def for_nobody(seen: Seen, groups: dict[str, np.ndarray]) -> list[Finding]:
    findings = []
    whom = "none of the sampled users" if seen.figures.is_sample else "nobody"
    for cause, items in groups.items():
        because, test = _explained(seen, cause, items)
        family = _family(seen, cause, items)
        count = f"{plural(len(items), 'item')} {'is' if len(items) == 1 else 'are'}"
        text = f"{count} shown to {whom}{seen.such_as(items)}. {because}"
        findings.append(
            seen.finding(
                "never shown",
                cause,
                len(items) / len(seen.shown),
                f"{text} {family}." if family else text,
                test,
                is_warning=bool(family) and len(seen.figures.user_ids) >= LEAST_USERS,
                items=items,
            )
        )
    return findings


def _family(seen: Seen, cause: str, items: np.ndarray) -> str | None:
    """Only a rule can be said to hide a family. Other items count if they get past that rule."""
    kind, _, name = cause.partition(": ")
    passing = {FILTERED: "unmasked", HELD_DOWN: "upper half", "stage": f"passes {name}"}.get(kind)
    if passing is None:
        return None
    return family_of(seen.model.items, items, seen.survey.counts(passing) > 0)


def _explained(seen: Seen, cause: str, items: np.ndarray) -> tuple[str, str]:
    """The cause in words, and its test."""
    kind, _, name = cause.partition(": ")
    top_k, counts = seen.survey.top.shape[1], seen.survey.counts
    if kind == "stage":
        dropped = int(_always_dropped(seen, name)[items].sum())
        back = int(np.count_nonzero(counts(f"shown without {name}")[items]))
        test = f"It drops {dropped:,} of them whenever they reach it."
        if seen.survey.lost.get(cause) is not None and seen.survey.share_lost(cause) is not None:
            test += f" With it skipped, {back:,} are shown to someone."
        return f'They are lost at the stage "{name}".', test
    return {
        "unlisted": ("The items' file does not list them.", "They are no candidates."),
        "everyone has it": ("Every user has them already.", "They are no candidates."),
        FILTERED: (
            "A filter in the recommender hides them.",
            "They score -inf, or far below all other items, for every user.",
        ),
        "never bought": (
            "They were never bought, by any user whom the recommender knows.",
            f"They are in no history, and in no user's top {top_k}.",
        ),
        "just outside": (
            "They are always just outside.",
            f"The best rank that each has for anyone is from #{top_k + 1} to #{2 * top_k}.",
        ),
        HELD_DOWN: (
            "They are held down for everyone, though people buy them.",
            f"Each has {_WELL_KNOWN} buyers or more, and is in the lower half of every list.",
        ),
        "ranked low": (
            "Other items always score higher.",
            f"None is among the best {2 * top_k} of any user.",
        ),
    }[cause]
