"""The paragraph on which kinds of cause decide a system's lists."""

import numpy as np

from whyrec.questions.audit._evidence import Seen, percent
from whyrec.questions.audit._survey import ONE_ITEM, SWAP
from whyrec.wording import listed, plural

_SUBJECTS = {"profile": "Their {}", "context": "The {} of the request", "stage": 'The rule "{}"'}


def statement(seen: Seen) -> str:
    """Each share is that of the recommendations which change when that cause alone does."""
    survey, declares = seen.survey, seen.model.declares
    subjects = {SWAP: "A user's own history"}
    for test in seen.figures.names:
        kind, _, name = test.partition(": ")
        subjects[test] = _SUBJECTS[kind].format(name)
    shares = {test: survey.share_lost(test) for test in subjects}
    tested = {test: share for test, share in shares.items() if share is not None}
    users = plural(len(survey.top), "user")
    sentences = [
        f"We changed one thing at a time for {users}, and counted how many of their top"
        f" {survey.top.shape[1]} recommendations changed with it."
    ] * bool(tested)
    deciding = sorted((test for test in tested if tested[test]), key=lambda test: -tested[test])
    sentences += [f"{subjects[test]} decides {percent(tested[test])}." for test in deciding]
    if len(deciding) > 1:
        sentences.append("A recommendation can have several causes, so these shares overlap.")
    if idle := [_lowered(subjects[test]) for test in tested if not tested[test]]:
        sentences.append(f"None changed with {listed(idle, ' or ')}.")
    if SWAP in tested and (rest := _unmoved(seen)):
        sentences.append(
            f"Whatever we changed, {percent(rest)} stayed. Those items may be popular, or suit many"
            " users."
        )
    untested = [_lowered(subjects[test]) for test in shares if test not in tested]
    untested += ["what the items' listings say"] * declares.reads_listing
    if not declares.reads_listing:
        sentences.append("The recommender reads nothing of an item but its id.")
    if untested:
        sentences.append(f"We did not test {listed(untested, ' or ')}.")
    return " ".join(sentences)


def _unmoved(seen: Seen) -> float:
    """The share of places that every test leaves."""
    lost = seen.survey.lost
    is_moved = np.any([table == 1 for test, table in lost.items() if test != ONE_ITEM], axis=0)
    return float(np.mean(~is_moved[~np.isnan(lost[SWAP])]))


def _lowered(subject: str) -> str:
    return subject[0].lower() + subject[1:]
