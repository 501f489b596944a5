"""Why a listing has no explanation, and what to do next."""

from whyrec.causes._setup import Setup
from whyrec.causes.listing._allowed import AllowedEdits
from whyrec.ranking import Pair
from whyrec.wording import FILTERED


def traits_obstacle(setup: Setup, pair: Pair, allowed: AllowedEdits) -> str | None:
    if not setup.model.declares.reads_listing or not (allowed.words or allowed.fields):
        return listing_obstacle(setup, pair, allowed, removals_only=False)
    traits = setup.traits(pair.item)
    if any(traits.fit([trait]) for trait in traits.open):
        return None
    if pair.is_masked:
        return FILTERED
    if traits.open:
        return "all that it says is one trait, and emptying it explains nothing"
    if traits.locked and _has_locks(setup):
        return f"the constraints lock every trait of the item. Unlock some in {_locks(setup)}"
    return "the item has no trait that can be taken away. minimal also switches values"


def listing_obstacle(
    setup: Setup, pair: Pair, allowed: AllowedEdits, removals_only: bool
) -> str | None:
    if not setup.model.declares.reads_listing:
        return f"the recommender reads no listing, only ids. {_other_half(setup)}"
    if len(allowed.removable) and len(allowed.words) > 1:
        return None
    if not removals_only and (
        len(allowed.replaceable) or allowed.insertions or allowed.switches or allowed.ranges
    ):
        return None
    if pair.is_masked:
        return FILTERED
    if not setup.items.text_fields and not allowed.fields:
        return f"the items have only ids, so there is no listing to edit. {_other_half(setup)}"
    if len(allowed.words) < 2 and (removals_only or not _has_locks(setup)):
        return "the item has fewer than two words, and emptying it explains nothing"
    if not _has_locks(setup):
        return (
            "the item's text is not held as strings, so whyrec cannot edit it. Convert that column"
        )
    what = "every word of the item" if removals_only else "every word and field of the item"
    return f"the constraints lock {what}. Unlock some in {_locks(setup)}"


def why_no_effect(setup: Setup, is_read: bool) -> str | None:
    """For a search none of whose edits moved the score."""
    if not is_read:
        same = "the recommender gives this id the same score whatever its listing says"
        return f"{same}. {_other_half(setup)}"
    if not _has_locks(setup):
        return None
    return (
        "none of the edits that the constraints leave open moves the score, though the listing"
        f" does. Unlock more in {_locks(setup)}"
    )


def _other_half(setup: Setup) -> str:
    if setup.model.declares.reads_history:
        return "Use method='history' (--method history), which finds the reason in the user's past"
    return "Pass it as recommender=, reading query.history, and use method='history'"


def _set_locks(setup: Setup) -> list[str]:
    names = ("locked_words", "locked_fields", "kinds", "nouns_only", "allowed_values", "numbers")
    return [name for name in names if name in setup.constraints.model_dump(exclude_defaults=True)]


def _has_locks(setup: Setup) -> bool:
    return bool(_set_locks(setup))


def _locks(setup: Setup) -> str:
    return " or ".join(f"constraints.{name}" for name in _set_locks(setup))
