"""`audit`: choose the users, survey them, and put the answer together."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import shuffled
from whyrec.questions.audit import _deciders, _everyone, _nobody
from whyrec.questions.audit._answer import Audit, Finding
from whyrec.questions.audit._changes import Column, columns_of
from whyrec.questions.audit._evidence import Example, Seen
from whyrec.questions.audit._figures import Figures, checked_columns
from whyrec.questions.audit._statement import statement
from whyrec.questions.audit._survey import NO_ITEM, Survey, Surveyor
from whyrec.questions.catalogue._shards import Pass
from whyrec.ranking import Model
from whyrec.wording import plural

# By default, the lists take about this many scores, and so do the removals of history items.
_SCORES, _COSTLY_SCORES = 200_000_000, 2_500_000
# Effects that a recommender offers are about this much cheaper than queries.
_EFFECTS_A_QUERY = 25
_MOST_QUERIES, _MOST_STAGED_QUERIES = 50_000, 10_000
_LEAST_USERS, _LEAST_DEEP_USERS = 500, 50


def audit_lists(
    ranked: Pass,
    allowed_values: Mapping[str, Sequence[str]],
    example: Example,
    by: Sequence[Any] = (),
    max_users: int | str | None = None,
) -> Audit:
    model, seed = ranked.model, ranked.rule.seed
    by, columns = checked_columns(model, by), columns_of(model, allowed_values)
    user_ids, deep = _sample(model, seed, max_users)
    surveyor = Surveyor(columns, None if deep is None else frozenset(deep))
    survey = Survey.joined(ranked.over(user_ids, surveyor, "Audit"))
    measured = Figures(model, survey, user_ids, seed)
    figures, intervals = measured.of(is_deep_sample=deep is not None)
    names, groups = list(figures), []
    for column in by:
        for value, rows in measured.groups(column).items():
            own, ranges = measured.of(rows, is_deep_sample=deep is not None)
            groups.append((str(column), value, len(rows), *own.values()))
            figures |= {f"{name}[{column}={value}]": one for name, one in own.items()}
            intervals |= {f"{name}[{column}={value}]": one for name, one in ranges.items()}
    seen = Seen(measured, example)
    common, unshown = _everyone.causes_for_everyone(seen), _nobody.causes_for_nobody(seen)
    table = pd.DataFrame(groups, columns=["column", "value", "users", *names])
    return Audit(
        top_k=ranked.rule.top_k,
        figures=figures,
        intervals=intervals,
        findings=_findings(seen, columns, common, unshown),
        statement=statement(seen),
        notes=_notes(measured, deep),
        items=_items(seen, common, unshown),
        users=_users(measured),
        groups=table.astype(dict.fromkeys(names, float)),
    )


def _sample(
    model: Model, seed: int, max_users: int | str | None
) -> tuple[list[str], list[str] | None]:
    """The users to rank, and those who also lose each history item in turn, if not all do."""
    everyone = shuffled(model.histories.all_user_ids, "audit", seed)
    if max_users is not None:
        return sorted(everyone[:max_users] if isinstance(max_users, int) else everyone), None
    is_costly = model.declares.costly_items or model.vectors
    queries = (_COSTLY_SCORES if is_costly else _SCORES) // len(model.items.ids)
    queries = min(queries, _MOST_STAGED_QUERIES if model.stages else _MOST_QUERIES)
    chosen = everyone[: max(_LEAST_USERS, queries)]
    sizes = [len(set(model.histories.items(user_id).tolist())) for user_id in chosen]
    if model.declares.reads_history and model.effect_parts(model.user(chosen[np.argmax(sizes)])):
        queries *= _EFFECTS_A_QUERY
    count = max(_LEAST_DEEP_USERS, int(np.cumsum(sizes).searchsorted(queries)))
    is_all = count >= len(chosen) or not model.declares.reads_history
    return sorted(chosen), None if is_all else chosen[:count]


def _findings(
    seen: Seen, columns: Sequence[Column], common: dict[int, str], unshown: dict[str, np.ndarray]
) -> list[Finding]:
    swamping = [
        *_everyone.unread_history(seen, common),
        *_everyone.for_everyone(seen, common),
        *_deciders.deciding_columns(seen, columns),
        *_deciders.steering_items(seen),
    ]
    # Whatever swamps the history also hides how well it fits.
    is_swamped = any(one.is_warning or one.kind == "history" for one in swamping)
    findings = [
        *swamping,
        *([] if is_swamped else _everyone.wrong_history(seen)),
        *_nobody.for_nobody(seen, unshown),
        *_deciders.fragile_users(seen),
        *_deciders.users_without_history(seen),
    ]
    return sorted(findings, key=lambda one: -one.share if one.is_warning else 1)


def _notes(measured: Figures, deep: list[str] | None) -> list[str]:
    model, notes = measured.model, []
    if measured.is_sample:
        notes.append(
            f"These users are a seeded sample of {len(model.histories.all_user_ids):,}. Ranges are"
            " 95% intervals. More users would raise the coverage, at most to the end of its range."
        )
    if deep is not None:
        notes.append(f"Each history item was removed for a seeded {len(deep):,} of the users.")
    if notes:
        notes.append("For all, set max_users to all.")
    if empty := int(np.sum(measured.survey.top[:, 0] == NO_ITEM)):
        notes.append(f"The recommender gives no list for {plural(empty, 'user')}.")
    if not model.declares.reads_history:
        notes.append(f"The history was not tested: {model.why_no_history}.")
    return [*notes, model.declares.stand_in] if model.declares.stand_in else notes


def _items(seen: Seen, common: dict[int, str], unshown: dict[str, np.ndarray]) -> pd.DataFrame:
    items = seen.model.items
    causes = np.full(len(items.ids), None, object)
    causes[list(common)] = list(common.values())
    for cause, group in unshown.items():
        causes[group] = cause
    columns = {
        "item_id": items.ids,
        "title": list(map(items.title, range(len(items.ids)))),
        "buyers": seen.model.popularity,
        "shown": seen.shown,
        "steers": seen.survey.counts("steers"),
        "cause": causes,
    }
    return pd.DataFrame(columns)


def _users(measured: Figures) -> pd.DataFrame:
    """Each user's own value of the figures that are means."""
    of_users, ids = measured.survey.of_users, np.array(measured.model.items.ids, object)
    shares = {
        name: pd.DataFrame(table, dtype=float).mean(axis=1) for name, table in measured.tables()
    }
    hangs_on = np.where(measured.fragile == 1, ids[of_users["strongest"]], None)
    first = {"user_id": measured.user_ids, "history": of_users["history"]}
    return pd.DataFrame(first | shares | {"hangs_on": hangs_on})
