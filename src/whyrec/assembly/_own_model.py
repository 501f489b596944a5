"""A user's own model, in whichever of its three forms it is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from whyrec import paper, ranking
from whyrec.core import Query, Recommender, WhyrecError
from whyrec.models import RecommenderSettings
from whyrec.ranking import ByUserId, Model, check_ranker, check_recommender
from whyrec.runtime import import_object


@dataclass(frozen=True)
class OwnModel:
    """A ranker and a scorer are thin spellings of a recommender. This makes one of each."""

    form: str
    code: Callable[..., Any]

    @classmethod
    def given(cls, settings: RecommenderSettings, **forms: Any) -> "OwnModel | None":
        """The one that is passed or, if none is, that the `settings` name."""
        passed = {form: code for form, code in forms.items() if code is not None}
        if len(passed) > 1:
            raise WhyrecError(f"Give from_frames a {' or a '.join(passed)}, not both.")
        for form, code in passed.items():
            if not callable(code):
                raise WhyrecError(f"{form} is a {type(code).__name__}. Give a function.")
            return cls(form, code)
        return cls.named(settings.own_paths)

    @classmethod
    def named(cls, paths: Mapping[str, Any]) -> "OwnModel | None":
        """`paths` may hold a `module:name` under "model", "ranker" or "scorer"."""
        for key in ("model", "ranker", "scorer"):
            if ":" in (paths.get(key) or ""):
                return cls("recommender" if key == "model" else key, import_object(paths[key]))
        return None

    @property
    def needs_vectors(self) -> bool:
        return self.form == "scorer"

    def recommender(self, items: Any) -> Recommender:
        """`items` are the encoded ones, if it `needs_vectors`."""
        if self.needs_vectors:
            head = paper.scorer_head(self.code, items.vectors.shape[1])
            return paper.VectorRecommender(items, head)
        return ByUserId(self.code) if self.form == "ranker" else self.code

    def check(self, model: Model, rows: pd.DataFrame, width: int = 0) -> None:
        """Refuse a model that cannot be explained. `width` is that of a scorer's vectors."""
        if self.needs_vectors:
            paper.check_scorer(self.code, width)
        elif model.stages:
            ranking.check_stages(model)
        elif self.form == "ranker":
            check_ranker(self.code, _probe(model).user_id, rows)
        else:
            check_recommender(self.code, _probe(model), rows)


def _probe(model: Model) -> Query:
    """Of a user with enough history to check a recommender on."""
    user_ids = model.histories.all_user_ids[:50]
    return model.user(min(user_ids, key=lambda u: abs(len(model.histories.items(u)) - 5))).query
