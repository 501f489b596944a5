"""What a `Run`'s verbs share: the model, its parameters, and explainers made ready to run."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial, wraps
from inspect import isfunction
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from whyrec import project, questions
from whyrec.api._arguments import constraint_changes, several, whole_number
from whyrec.api._kept_lists import KeptLists
from whyrec.assembly import (
    METHOD_NAMES,
    METHODS,
    CustomSettings,
    replacer_for,
    why_skipped,
    why_unfit,
)
from whyrec.causes import Constraints, Setup, check_constraints
from whyrec.core import WhyrecError, asked_at, id_text, suggest
from whyrec.project import Parameters, with_tuned
from whyrec.ranking import ListRule, Model, Pair, User
from whyrec.search import Explainer, as_explainer

Candidates = str | Iterable[Any]
# Item ids, or a frame of events.
History = Iterable[Any] | None
Values = Mapping[Any, Any] | None
MethodLike = str | Callable[..., Any]
Methods = MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike] | None

# Any larger one means the same, and would not fit a result's column.
_LARGEST_K = 2**31 - 1


class Workspace:
    def __init__(
        self,
        model: Model,
        parameters: Parameters,
        tuned: Mapping[str, dict[str, Any]],
        baseline: "project.StoredRecommender | None",
        is_generated: bool,
        age: "project.DataAge | None",
    ) -> None:
        self.age = age
        self.model, self.parameters, self.is_generated = model, parameters, is_generated
        self.tuned, self._baseline = tuned, baseline
        self._compute = parameters.where_to_compute()
        self._replacer = replacer_for(model, parameters.encoder, self._compute)
        self._own_setup = cached({}, lock=Lock())(
            partial(self._new_setup, constraints=parameters.constraints)
        )
        self.lists = KeptLists(self._compute.memory_mb)
        self.audience = cached(LRUCache(2), lock=Lock())(self._audience)

    @cached_property
    def directory(self) -> "questions.Directory":
        return questions.Directory(self.model)

    def _audience(self, rule: ListRule, max_users: int) -> "questions.Audience":
        return questions.Audience(self.model.for_lists(rule.candidates), rule, max_users)

    def rule(self, candidates: Candidates, k: int | None) -> ListRule:
        parameters = self.parameters
        ids = several("candidates", candidates, "'catalogue', 'sampled' or a list of ids")
        among = candidates if isinstance(candidates, str) else tuple(map(id_text, ids))
        rule = ListRule(among, parameters.top_k, parameters.seed, parameters.sampled_negatives)
        return rule if k is None else replace(rule, top_k=min(whole_number("k", k, 1), _LARGEST_K))

    def pair(self, model: Model, rule: ListRule, user: User, item_id: Any) -> Pair:
        return self.lists.pair(model, rule, user, model.items.position(item_id))

    def setup(self, changes: Mapping[str, Any] | None = None, model: Model | None = None) -> Setup:
        """`changes` are to the run's own constraints. By default, `model` is the served one."""
        own, model = self.parameters.constraints, model or self.model
        constraints = Constraints.parse(
            own.model_dump() | constraint_changes(changes), "constraints."
        )
        check_constraints(constraints, self.model)
        if constraints == own:
            return self._own_setup(model)
        return self._new_setup(model, constraints)

    def model_for(self, explainer: Explainer | None, candidates: Candidates) -> Model:
        model = self.aspect_model if explainer and explainer.edits == "aspects" else self.model
        return model.for_lists(candidates)

    def _new_setup(self, model: Model, constraints: Constraints) -> Setup:
        return Setup(model, constraints, self.parameters.seed, self._compute, self._replacer)

    @property
    def has_aspect_model(self) -> bool:
        return self._baseline is not None and not self._baseline.skipped

    @cached_property
    def aspect_model(self) -> Model:
        assert self._baseline is not None
        return self._baseline.model(self._compute)

    def explainer(self, method: MethodLike, settings: Mapping[str, Any]) -> Explainer:
        """A built-in method, one that the parameters name, or the caller's own."""
        if callable(method):
            return as_explainer(method, options=settings)
        if not isinstance(method, str):
            raise WhyrecError(
                f"method is {method!r:.60}. Give a name such as 'minimal', or a function."
            )
        custom = self.parameters.explanation.custom
        if method == "custom":
            chosen = CustomSettings.parse(
                custom.model_dump() | dict(settings), "explanation.custom."
            )
            if not chosen.explainer:
                raise WhyrecError("The method custom needs explainer='module:function'.")
            return chosen.by_name()[method].load(method)
        if method in custom.explainers:
            return custom.explainers[method].load(method, settings)
        if method not in METHODS:
            known = [*METHOD_NAMES, *custom.explainers]
            raise WhyrecError(f"There is no method '{method}'. {suggest(str(method), known)}")
        stored = getattr(self.parameters.explanation, method)
        given, _ = with_tuned(stored, self.tuned.get(method, {}))
        values = given.model_dump() | dict(settings)
        return METHODS[method].configured(given.parse(values, f"explanation.{method}."))

    def why_unfit(self, explainer: Explainer) -> str | None:
        if explainer.edits != "aspects":
            return why_unfit(explainer, self.model)
        missing = (
            f"{explainer.name} needs the aspect recommender, and this run has none. Use minimal."
        )
        return None if self.has_aspect_model else missing

    def why_skipped(self, explainer: Explainer) -> str | None:
        is_baseline = explainer.edits == "aspects"
        return self.why_unfit(explainer) if is_baseline else why_skipped(explainer, self.model)

    def fit_explainer(self, method: MethodLike, settings: Mapping[str, Any]) -> Explainer:
        """As `explainer`, but one that cannot explain this recommender is refused."""
        explainer = self.explainer(method, settings)
        if reason := self.why_unfit(explainer):
            raise WhyrecError(reason)
        return explainer

    def ready(
        self,
        method: MethodLike,
        constraints: Mapping[str, Any] | None,
        settings: Mapping[str, Any],
        candidates: Candidates = "catalogue",
    ) -> tuple[Setup, Explainer]:
        explainer = self.fit_explainer(method, settings)
        return self.setup(constraints, self.model_for(explainer, candidates)), explainer


def _timed(verb: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(verb)
    def timed(*arguments: Any, **options: Any) -> Any:
        token = asked_at.set(asked_at.get() or time.monotonic())
        try:
            return verb(*arguments, **options)
        finally:
            asked_at.reset(token)

    return timed


class Verbs:
    """A group of `Run`'s verbs, and what they share."""

    _model: Model
    _workspace: Workspace

    def __init_subclass__(cls) -> None:
        """Each verb of a group notes when it was called, for a system that has a deadline."""
        for name, member in list(vars(cls).items()):
            if Verbs in cls.__bases__ and isfunction(member) and not name.startswith("_"):
                setattr(cls, name, _timed(member))

    @property
    def as_of(self) -> str | None:
        """Up to when a stored run's data runs, and whether its files or a newer run outdate it."""
        age = self._workspace.age
        return age.sentence() if age else None
