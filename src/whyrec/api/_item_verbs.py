"""The verbs about one item, across users."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from whyrec import questions
from whyrec.api import _arguments as checked
from whyrec.api._workspace import Candidates, Verbs
from whyrec.core import WhyrecError


class ItemVerbs(Verbs):
    def item(self, item_id: Any) -> dict[str, Any]:
        """An item's `id` and `title`, and the `fields` and `traits` that `what_if` may change.

        Args:
            item_id: The item.

        Examples:
            >>> [trait["cause"] for trait in run.item(3)["traits"]][:3]
            ['Enamel', 'bread', 'bin']
        """
        return questions.describe_item(self._workspace.setup(), self._model.items.position(item_id))

    def exposure(
        self,
        item_id: Any,
        candidates: Candidates = "catalogue",
        *,
        k: int | None = None,
        max_users: int | str | None = None,
        users: Iterable[Any] | None = None,
        traits: bool = False,
    ) -> "questions.Exposure":
        """How many users get the item and why, who comes closest, and what takes its place.

        Args:
            item_id: The item.
            candidates: What is ranked. The item is added if it is absent.
            k: The length of the top list.
            max_users: The size of a seeded sample, or "all". By default all, up to 20 million
                scores.
            users: Only these, by id.
            traits: Whether to count the listing's traits among the `causes`, beside the history.

        Examples:
            >>> print(run.exposure(5))
            "Oak serving tray" is in the top 2 of the catalogue for 1 of the 2 users who could be
            given it.
            Nobody has bought it: ...
        """
        rule, item = self._workspace.rule(candidates, k), self._model.items.position(item_id)
        model, limit = self._model.for_lists(candidates), checked.user_count(max_users)
        setup, user_ids = self._workspace.setup(model=model), checked.user_ids(users, model)
        traits = checked.flag("traits", traits)
        exposure = questions.measure_exposure(setup, rule, item, limit, user_ids, traits)
        return replace(exposure, as_of=self.as_of)

    def improve(
        self,
        item_id: Any,
        candidates: Candidates = "catalogue",
        *,
        max_edits: int = 3,
        words: Sequence[str] = (),
        max_users: int | None = None,
        k: int | None = None,
        constraints: Mapping[str, Any] | None = None,
    ) -> "questions.Advice":
        """The edits that bring the item into the most top-K lists.

        Args:
            item_id: The item.
            candidates: What is ranked.
            max_edits: The most edits to advise.
            words: Words that are true of the item, and may be inserted. By default, at most one
                word of style that similar items use.
            max_users: Half guide the search, and the result is measured on the other half. By
                default 1,000, or 100 for a recommender that offers no vectors.
            k: The length of the top list.
            constraints: What may change.

        Examples:
            >>> fans = interactions.iloc[[2] * 8].assign(user_id=range(8))
            >>> shop = whyrec.from_frames(fans, items, recommender=same_material)
            >>> print(*shop.improve(6, words=["enamel", "oak"], k=1).edits)
            add "oak"
        """
        max_edits, limit = (
            checked.whole_number("max_edits", max_edits, 1),
            checked.user_count(max_users, 2),
        )
        words = [] if words is None else checked.several("words", words, "a list of words")
        if not self._model.declares.reads_listing:
            raise WhyrecError(
                f"{self._model.name} reads no listing, so no edit to one can help. Use exposure to"
                " see who gets the item."
            )
        item = self._model.items.position(item_id)
        inserted = {"insert_words": words} if words else {}
        changes = checked.constraint_changes(constraints) | inserted
        setup = self._workspace.setup(changes, self._model.for_lists(candidates))
        rule = self._workspace.rule(candidates, k)
        usual = 1000 if self._model.vectors else 100
        count = (
            len(self._model.histories.all_user_ids) if isinstance(limit, str) else limit or usual
        )
        audience = self._workspace.audience(rule, count)
        return replace(questions.improve(setup, audience, item, max_edits), as_of=self.as_of)
