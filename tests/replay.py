"""Replay every claim of an answer through a model's own function, which whyrec has no part in."""

import numpy as np
import pandas as pd


class Served:
    """`scores` takes a history of item numbers, and gives every item's score.

    Scores within `rounding` of each other may fall in either order.
    """

    def __init__(self, scores, history, item, top_k, numbers=int, rounding=0.0):
        self.scores, self.history, self.item, self.top_k = scores, list(history), item, top_k
        self.number, self.rounding = numbers, rounding

    def edited(self, edits):
        removed = {self.number(edit.before) for edit in edits if edit.before}
        added = [self.number(edit.after) for edit in edits if edit.after]
        return self.without(removed) + added

    def without(self, removed):
        return [one for one in self.history if one not in removed]

    def own(self, history):
        return self.scores(history)[self.item]

    def ranks(self, history, hidden=None):
        """The ranks that the item may have, as ties fall. It has none if it is not listed."""
        scores = self.scores(history)
        own, rivals = scores[self.item], np.delete(scores, [*(hidden or history), self.item])
        if own == -np.inf or self.item in history:
            return [None]
        above, level = rivals > own + self.rounding, rivals >= own - self.rounding
        return list(range(1 + above.sum(), 2 + level.sum()))

    def may_be_in(self, history, hidden=None):
        return (self.ranks(history, hidden)[0] or np.inf) <= self.top_k

    def is_in(self, history, hidden=None):
        return (self.ranks(history, hidden)[-1] or np.inf) <= self.top_k


def false_claims(why, served):
    """What the answer says, in its data or its sentences, that the model does not bear out."""
    claims = {"rank": why.rank in served.ranks(served.history)}
    if why.for_everyone:
        claims["for everyone"] = served.is_in([]) and "for everyone" in str(why).split("\n")[1]
    elif why.recommended and "every one of them" not in str(why):
        claims["personal"] = not served.is_in([]) or served.rounding > 0
    if why.recommended and len(served.ranks(served.history)) > 1 and not served.rounding:
        claims["tie"] = "It ties with" in str(why)
    if result := why.history:
        claims |= dict.fromkeys(false_claims_of(result, served), False)
        table = why.influences[why.influences.kind == "history"]
        shown = [None if pd.isna(rank) else rank for rank in table.rank_without]
        claims["table"] = all(one.rank_without in shown for one in result.influences)
    return [name for name, holds in claims.items() if not holds]


def false_claims_of(result, served):
    """The same for one explanation by the history."""
    claims = _of_influences(result, served) | _of_sufficient(result, served)
    claims |= _of_reason(result, served) if result.verified else {}
    if result.nearest:
        claims["nearest"] = result.nearest_rank in served.ranks(served.edited(result.nearest))
    return [name for name, holds in claims.items() if not holds]


def _of_influences(result, served):
    return {
        f"rank without {one.item_id}": one.rank_without
        in served.ranks(served.without({served.number(one.item_id)}))
        for one in result.influences
    }


def _of_sufficient(result, served):
    named = set(map(served.number, result.sufficient))
    alone = [one for one in served.history if one in named]
    causes = {served.number(edit.before) for edit in result.edits if edit.before}
    stays = served.may_be_in if served.rounding else served.is_in
    claims = {"sufficient": stays(alone)} if named else {}
    for one in named:
        claims[f"{one} is needed"] = not served.is_in([other for other in alone if other != one])
        moved = served.scores(served.without({one})) != served.scores(served.history)
        claims[f"{one} does something"] = one in causes or moved.any()
    return claims


def _of_reason(result, served):
    after, text = served.edited(result.edits), str(result)
    claims = {"rank after": result.rank_after in served.ranks(after)}
    if not result.recommended:
        return claims | {
            "comes in": served.is_in(after) and served.is_in(after, served.history),
            "few changes": result.size <= 5,
        }
    if result.all_tie:
        scores = served.scores(after)
        claims["all tie"] = np.ptp(scores[scores > -np.inf]) <= served.rounding and not after
    else:
        claims["leaves"] = not served.may_be_in(after) and not served.may_be_in(
            after, served.history
        )
    causes = [served.number(edit.before) for edit in result.edits]
    if "Without just one of them it stays" in text:
        claims["no single one"] = all(served.may_be_in(served.without({one})) for one in causes)
    if len(causes) <= 6 and not result.all_tie:
        claims |= _of_lifting(result, served, causes)
    return claims


def _of_lifting(result, served, causes):
    """ "Because of X" says that X lifts the item."""
    claims, after = {}, served.without(causes)
    for one in causes:
        falls = served.own(served.history) - served.own(served.without({one}))
        others = set(causes) - {one}
        rises = served.own(served.without(others)) > served.own(after) + served.rounding
        lifts = falls > served.rounding or rises
        is_holder = one in map(served.number, result.holding_back)
        claims[f"{one} lifts or holds back"] = lifts != is_holder or (
            served.rounding > 0 and abs(falls) < 100 * served.rounding
        )
    holders = set(map(served.number, result.holding_back))
    for rival in map(served.number, result.held_back):
        freed, held = served.scores(after), served.scores(served.without(set(causes) - holders))
        claims[f"{rival} is held back"] = freed[rival] > max(held[rival], freed[served.item])
    return claims
