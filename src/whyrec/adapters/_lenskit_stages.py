"""A LensKit pipeline run whole, with a stage for each component that its list passes through."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from whyrec.adapters._adapter import OwnList
from whyrec.adapters._as_stages import Staged
from whyrec.adapters._ids import UNKNOWN
from whyrec.adapters._lenskit_scorer import SELECTOR, LensKitScorer, component_of, is_top_n
from whyrec.core import Query

# whyrec reads a stage's rows as best first, so scored rows are sorted. This column undoes that.
_PLACE = "place before sorting"


class LensKitStages(Staged):
    """`length` is the `n` that the pipeline is asked for. A scorer by id has `why_no_history`."""

    def __init__(
        self,
        scorer: LensKitScorer,
        length: int | None,
        item_column: Any,
        why_no_history: str | None = None,
    ) -> None:
        super().__init__(scorer.name, scorer.items, item_column)
        self._scorer, self._length, self.trained = scorer, length, scorer.interactions
        self.reads_history, self.why_no_history = why_no_history is None, why_no_history
        self._pipeline, self._nodes = scorer.pipeline, _chain(scorer.pipeline)
        # Up to this node, a list has scores but no order.
        self._ranker = self._nodes.index("ranker") if "ranker" in self._nodes else len(self._nodes)

    def stages(self) -> dict[str, Callable[[Query, pd.DataFrame], pd.DataFrame]]:
        # LensKit's own ranker only cuts the list short, and the scorer is what whyrec calls one.
        names = ("top-n" if self._is_top_n(n) else name for n, name in enumerate(self._nodes))
        return {name: partial(self._stage, n) for n, name in enumerate(names)}

    def _is_top_n(self, at: int) -> bool:
        return at == self._ranker < len(self._nodes) and is_top_n(
            self._pipeline.component("ranker")
        )

    def _stage(self, at: int, query: Query, rows: pd.DataFrame) -> pd.DataFrame:
        from lenskit.pipeline.runner import PipelineRunner

        asked = self._scorer.query_for(query, self.trained, self.reads_history)
        inputs = {"query": asked, "n": self._length}
        runner = PipelineRunner(self._pipeline, inputs)
        numbers = self.numbers_in(query, rows)
        if at:
            # The component's other inputs, such as the history, are computed as they always are.
            runner.state[self._nodes[at - 1]] = self._item_list(at, numbers, rows)
            runner.status[self._nodes[at - 1]] = "finished"
        elif self._nodes[0] != SELECTOR:
            inputs["items"] = self._scorer.unseen(asked.history_items)
        listed = runner.run(self._pipeline.node(self._nodes[at]))
        found = self._scorer.numbers_of(listed)
        fields = listed.to_df(numbers=False).drop(columns=["item_id", "rank"], errors="ignore")
        kept = self.rows_of(found, {name: fields[name].to_numpy() for name in fields}, rows)
        if at < self._ranker and at + 1 < len(self._nodes):
            kept = self._by_score(at, listed, kept)
        return kept if at else kept[np.isin(found[kept.index], numbers)]

    def _by_score(self, at: int, listed: Any, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows of a list that is yet to be ranked, with ties in LensKit's order."""
        from lenskit.data import ItemList

        if at and listed.ordered:
            return rows
        places = np.arange(len(rows))
        rows = rows.assign(**{_PLACE: places})
        if listed.ordered or "score" not in rows or rows.empty:
            return rows
        scored = ItemList(listed, place=places).top_n().field("place")
        scored = places[:0] if scored is None else scored
        # Only a ranker of one's own may list an item that has no score.
        unscored = places[:0] if self._is_top_n(at + 1) else np.setdiff1d(places, scored)
        return rows.take(np.append(scored, unscored))

    def _item_list(self, at: int, numbers: np.ndarray, rows: pd.DataFrame) -> Any:
        """The rows as the component before gave them."""
        order = np.flatnonzero(numbers != UNKNOWN)
        if at <= self._ranker and _PLACE in rows:
            order = order[np.argsort(rows[_PLACE].to_numpy()[order], kind="stable")]
        others = rows.columns.drop([self.header_of(rows), _PLACE], errors="ignore")
        # Where the selector is skipped, the other columns are the items' own.
        others = others[:0] if self._nodes[at - 1] == SELECTOR and _PLACE not in rows else others
        fields = {name: rows[name].to_numpy()[order] for name in others}
        is_ordered = at > self._ranker or ("score" in fields and _PLACE not in rows)
        return self._scorer.item_list(numbers[order], ordered=is_ordered, **fields)

    def own_list(self, query: Query, length: int) -> OwnList | None:
        user = self._scorer.users.find(query.user_id)
        return self._scorer.own_list(user, self._length, self._nodes[-1])


def _chain(pipeline: Any) -> list[str]:
    """The components that hand the list on, from the selector to the last."""
    from lenskit.pipeline.components import fallback_on_none

    ends = (name for name in ("recommender", "ranker", "scorer") if component_of(pipeline, name))
    node, names = pipeline.node(next(ends)), list[str]()
    while node is not None and (component := pipeline.component(node)) is not None:
        inputs = pipeline.node_input_connections(node)
        if component is fallback_on_none:
            node = inputs["fallback"]
        else:
            names.append(node.name)
            node = inputs.get("items")
    # A blend of two scorers has no one input, and runs them both itself.
    if SELECTOR not in names and component_of(pipeline, SELECTOR) is not None:
        names.append(SELECTOR)
    return names[::-1]
