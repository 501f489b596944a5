"""The verbs, on one recommender."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from whyrec import paper, project
from whyrec.api import _arguments as checked
from whyrec.api._catalogue_verbs import CatalogueVerbs
from whyrec.api._item_verbs import ItemVerbs
from whyrec.api._method_verbs import MethodVerbs
from whyrec.api._training_verbs import TrainingVerbs
from whyrec.api._user_verbs import UserVerbs
from whyrec.api._workspace import Workspace
from whyrec.core import Recommender, WhyrecError
from whyrec.data import Labels
from whyrec.project import Parameters
from whyrec.ranking import Model

if TYPE_CHECKING:
    from whyrec.server import Server


class Run(UserVerbs, ItemVerbs, CatalogueVerbs, TrainingVerbs, MethodVerbs):
    """A recommender to ask. Get one from `whyrec.load` or `whyrec.from_frames`.

    The verbs share these arguments:

    - `candidates` is what an item is ranked among: "catalogue" (every item outside the user's
      history), a list of item ids, such as the one that a live system served, or "sampled". That
      is the paper's test: their last items, held out of their history, among seeded negatives.
    - `k` is the length of the top list, by default the run's `top_k`.
    - `history` stands in for the user's own: item ids, oldest first, or a frame of events. With
      it, `user_id` may be None, for a visitor.
    - `profile` and `context` give other values for some of their columns.
    - `constraints` takes the keys of the parameter group of that name, over the run's own.

    Threads may share a run. They take turns at a recommender of your own.

    Examples:
        >>> best = run.recommend("ann").item_id[0]
        >>> run.why("ann", best).history.causes
        ('Enamel flour tin',)
    """

    def __init__(
        self,
        model: Model,
        parameters: Parameters,
        tuned: Mapping[str, dict[str, Any]] | None = None,
        baseline: "project.StoredRecommender | None" = None,
        is_generated: bool = False,
        schema: pd.DataFrame | None = None,
        age: "project.DataAge | None" = None,
    ) -> None:
        self._model, self._schema = model, schema
        self._workspace = Workspace(model, parameters, tuned or {}, baseline, is_generated, age)

    @property
    def users(self) -> list[str]:
        """The id of every user, however short their history."""
        return list(self._model.histories.all_user_ids)

    @property
    def items(self) -> pd.DataFrame:
        """The items, as whyrec reads them."""
        return self._model.items.table.copy()

    @property
    def schema(self) -> pd.DataFrame:
        """How each column is read: `table`, `column`, our `name`, `kind`, `example`, `reason`."""
        if self._schema is None:
            raise WhyrecError("A stored run's schema is under `columns` in its environment.")
        return self._schema.copy()

    @property
    def recommender(self) -> Recommender:
        """The model as a callable on queries and item rows, be it yours or a built-in one."""
        return self._model.recommender

    @property
    def parameters(self) -> Parameters:
        """The run's parameters, such as `top_k` and `constraints`."""
        return self._workspace.parameters

    @property
    def titles(self) -> Mapping[str, str]:
        """Each item's title by its id. An item that has none goes by its id."""
        return Labels(self._model.items)

    @property
    def warnings(self) -> list[str]:
        """For a stored run, a sentence if its files have changed, and one if a newer run exists."""
        return self._workspace.age.warnings() if self._workspace.age else []

    @property
    def about(self) -> dict[str, Any]:
        """Plain facts: the recommender's name, what it reads, and how many users and items."""
        model, workspace = self._model, self._workspace
        # An example whose history can be taken in at a glance.
        early = (model.histories.user_ids or model.histories.all_user_ids)[:50]
        return {
            "corpus": self.parameters.corpus or "your frames",
            "experiment": self.parameters.experiment,
            "generated": workspace.is_generated,
            "recommender": model.name,
            "top_k": self.parameters.top_k,
            "user_count": len(model.histories.all_user_ids),
            "item_count": len(model.items.ids),
            "first_user": min(early, key=lambda user_id: abs(len(model.user(user_id).items) - 8)),
            "reads_history": model.declares.reads_history,
            "reads_listing": model.declares.reads_listing,
            "costly_items": model.declares.costly_items,
            "stand_in": model.declares.stand_in,
            "as_of": workspace.age.extent if workspace.age else None,
        }

    def find(self, text: str, limit: int = 8) -> dict[str, Any]:
        """Users by id, and items by id or title. An exact id comes first, then the best known.

        Args:
            text: An id, or words of a title.
            limit: The most `users` and `items` to give. `user_count` and `item_count` count all.

        Examples:
            >>> run.find("bread")["items"]
            [{'id': '3', 'title': 'Enamel bread bin'}]
        """
        return self._workspace.directory.search(str(text), checked.whole_number("limit", limit, 1))

    def warm_up(self) -> None:
        """Load what is otherwise loaded on first use, so that the first answers are quick too.

        Examples:
            >>> run.warm_up()
        """
        model = self._model
        self.recommend(model.histories.all_user_ids[0])
        self.find("")
        if model.declares.reads_listing:
            self._workspace.setup().traits(0)
        if model.vectors and model.items.text_fields:
            model.vectors.catalogue.encode_sentences(["A first sentence."])

    def serve(
        self,
        port: int = 8000,
        host: str = "127.0.0.1",
        *,
        allowed_hosts: Sequence[str] = (),
        wait: bool = True,
        token: str | None = None,
    ) -> "Server":
        """Serve the explorer and its JSON API on this recommender.

        Args:
            port: The port, or 0 for any free one.
            host: The address to listen on. By default, only this machine can reach it.
            allowed_hosts: Other names by which browsers may reach it.
            wait: Whether to serve until Ctrl+C. If not, the result has a `link` and `stop()`.
            token: What a request must give. Beyond this machine, one is made if you give none.

        Examples:
            >>> with run.serve(port=0, wait=False) as server:
            ...     print(server.link)
            http://127.0.0.1:...
        """
        # The server lies above this package, and brings FastAPI with it.
        from whyrec.server import serve

        names = checked.several("allowed_hosts", allowed_hosts or (), "a list of names")
        return serve(self, port, host, list(map(str, names)), wait, token=token)


def without_torch(run: Run) -> None:
    """For a process that ranks one list and ends, since importing torch takes far longer."""
    for model in {run._model, run._model.measured}:
        paper.rank_without_torch(model)
