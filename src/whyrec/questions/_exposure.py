"""`exposure`: where one item stands for everyone."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from whyrec.causes import Setup
from whyrec.core import shuffled
from whyrec.questions._exposure_answer import Exposure
from whyrec.questions._exposure_causes import AudienceCauses
from whyrec.questions.catalogue._lists import NOT_LISTED, Lister
from whyrec.ranking import ListRule, Model, StagedModel, are_masked
from whyrec.runtime import progress
from whyrec.search import dropped_lines, few_choices
from whyrec.wording import item_names, listed

# Beyond this many scores, a seeded sample of the users is ranked.
_MAX_SCORES = 20_000_000
_CLOSEST, _NAMED = 20, 3


def measure_exposure(
    setup: Setup,
    rule: ListRule,
    item: int,
    max_users: int | str | None,
    users: Sequence[str],
    with_traits: bool = False,
) -> Exposure:
    model, items, histories = setup.model, setup.items, setup.model.histories
    everyone = shuffled(users, "audience", rule.seed)
    again = not model.declares.exclude_seen
    able = [user_id for user_id in everyone if again or item not in histories.owned(user_id)]
    length = {"catalogue": len(items.ids), "sampled": rule.negatives}.get(rule.label)
    limit = max_users or max(200, _MAX_SCORES // (length or len(rule.candidates)))
    user_ids = able[:limit] if isinstance(limit, int) else able
    rows, tops, lost_at = [], {}, dict.fromkeys(model.stages.names if model.stages else (), 0)
    audience = AudienceCauses(setup, item, with_traits, is_bounded=max_users != "all")
    lists = Lister(model, rule).lists(map(model.user, user_ids), item)
    for own in progress(lists, "Ranking", "users", len(user_ids)):
        place = own.place_of(item)
        rank = own.rank(place)
        is_masked = rank == NOT_LISTED or bool(are_masked(own.scores)[place])
        is_shown = NOT_LISTED < rank <= rule.top_k
        rows.append((own.user.id, rank, is_shown, is_masked, own.count))
        if (
            model.stages
            and (stage := cast(StagedModel, model).dropped_at(own.user, item)) is not None
        ):
            lost_at[model.stages.names[stage]] += 1
        tops[own.user.id] = own.pool[own.top].tolist()
        if is_shown:
            audience.add(own, place)
    types = {"user_id": object, "rank": int, "shown": bool, "masked": bool, "count": int}
    table = pd.DataFrame(rows, columns=list(types)).astype(types).set_index("user_id")
    table = table.sort_values(["rank", "user_id"])
    closest = table[~table.shown & ~table.masked].head(_CLOSEST)
    counts = Counter(rival for user_id in closest.index for rival in tops[user_id]).most_common(10)
    rivals = pd.DataFrame(
        [(items.ids[rival], items.own_title(rival), count) for rival, count in counts],
        columns=["item_id", "title", "users"],
    )
    is_everyone = len(users) == len(histories.all_user_ids)
    notes = [
        *_plain_causes(model, item, table, len(everyone) - len(able), lost_at, is_everyone),
        *_standing(table, closest, rivals),
    ]
    notes += audience.notes(int(table.shown.sum()))
    if len(user_ids) < len(able):
        notes.append(
            f"These users are a seeded sample of {len(able):,}. For all, set max_users to all."
        )
    return Exposure(
        item_id=items.ids[item],
        candidates=rule.label,
        top_k=rule.top_k,
        users=len(table),
        shown=int(table.shown.sum()),
        ranks=table["rank"][~table.masked],
        rivals=rivals,
        causes=audience.table(),
        lost_at=lost_at,
        notes=[*notes, model.declares.stand_in] if model.declares.stand_in else notes,
        _title=items.own_title(item),
    )


def _plain_causes(
    model: Model,
    item: int,
    table: pd.DataFrame,
    owners: int,
    lost_at: dict[str, int],
    is_everyone: bool,
) -> list[str]:
    notes = []
    if table.empty:
        notes.append("Every user has it already.")
    elif item in model.unlisted and table.masked.all():
        notes.append("The items' file does not list it, so it is recommended to nobody.")
    elif any(lost_at.values()):
        counts = [f'{count:,} at "{name}"' for name, count in lost_at.items() if count]
        notes.append(f"Of the users who lose it, that is {listed(counts)}.")
    elif table.masked.any():
        whom = "everyone" if table.masked.all() else f"{table.masked.sum():,} of them"
        notes.append(
            f"The recommender filters it out for {whom}. Look at its rules, such as stock, region"
            " or a block list."
        )
    if not model.popularity[item] or (is_everyone and model.declares.exclude_seen and not owners):
        lines = dropped_lines(model, "item_id", model.items.ids[item])
        notes.append(
            f"Nobody has bought it: it is in no history that the recommender has seen{lines}."
        )
    elif owners and len(table):
        notes.append(f"{owners:,} other user{' has' if owners == 1 else 's have'} it already.")
    notes += few_choices(model, item)
    if model.declares.reads_listing and model.items.text_fields and not model.items.words(item):
        notes.append("It has no text, so a recommender that reads listings knows little about it.")
    return notes


def _standing(table: pd.DataFrame, closest: pd.DataFrame, rivals: pd.DataFrame) -> list[str]:
    if table.masked.all():
        return []
    best, median, worst = np.quantile(table["rank"][~table.masked], [0, 0.5, 1], method="lower")
    notes = [
        f"Among about {int(table['count'].median()):,} items, its rank runs from #{best:,} to"
        f" #{worst:,}, and is #{median:,} for the middle user."
    ]
    if len(closest):
        users = [f"{user_id} (#{rank:,})" for user_id, rank in closest["rank"][:_NAMED].items()]
        titles = dict(zip(rivals.item_id, rivals.title, strict=True))
        names = item_names(list(rivals.item_id[:_NAMED]), titles.__getitem__)
        notes.append(f"Closest to getting it: {listed(users)}.")
        notes.append(f"The {len(closest)} closest most often get {names} in its place.")
    return notes
