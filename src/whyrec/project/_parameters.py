"""Every parameter of a run, validated as one tree."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from whyrec.assembly import METHOD_NAMES, CustomSettings, known_method
from whyrec.causes import Constraints
from whyrec.core import WhyrecError
from whyrec.data import ColumnSettings, FileSettings, Protocol, SplitSettings
from whyrec.methods import (
    FewestSettings,
    GreedySettings,
    HistoryControlSettings,
    HistorySettings,
    MinimalSettings,
    RandomSettings,
    TraitsSettings,
    ValuesSettings,
)
from whyrec.models import RecommenderSettings
from whyrec.paper import (
    AspectSettings,
    CounterSettings,
    CounterTextSettings,
    EncoderSettings,
    FeatureSettings,
    GeneticSettings,
    GumbelSettings,
    TrainingSettings,
)
from whyrec.project._folders import data_folder, folder_name
from whyrec.project._presets import PRESETS
from whyrec.questions import BecauseSettings
from whyrec.ranking import Candidates
from whyrec.runtime import Compute, ComputeSettings, Device, Settings, UserCount
from whyrec.sources import CleaningSettings, GeneratorSettings
from whyrec.tuning import TuningSettings

FolderName = Annotated[str, AfterValidator(folder_name)]
# --params cannot hold a comma, so one value may stand for a list.
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
MethodNames = Annotated[list[Annotated[str, AfterValidator(known_method)]], _ONE_OR_MANY]


class StabilitySettings(Settings):
    seeds: int = Field(10, ge=0)
    pairs: int = Field(10, ge=1)


class ExplanationSettings(Settings):
    max_users: UserCount = 100
    pairs: str | None = None
    methods: MethodNames = list(METHOD_NAMES)
    stability: StabilitySettings = StabilitySettings()
    because: BecauseSettings = BecauseSettings()
    traits: TraitsSettings = TraitsSettings()
    minimal: MinimalSettings = MinimalSettings()
    minimal_removals: MinimalSettings = MinimalSettings()
    greedy: GreedySettings = GreedySettings()
    counter_text: CounterTextSettings = CounterTextSettings()
    genetic: GeneticSettings = GeneticSettings()
    gumbel: GumbelSettings = GumbelSettings()
    counter: CounterSettings = CounterSettings()
    random: RandomSettings = RandomSettings()
    history: HistorySettings = HistorySettings()
    leave_one_out: HistoryControlSettings = HistoryControlSettings()
    random_history: HistoryControlSettings = HistoryControlSettings()
    profile: ValuesSettings = ValuesSettings()
    context: ValuesSettings = ValuesSettings()
    stages: FewestSettings = FewestSettings()
    custom: CustomSettings = CustomSettings()

    @field_validator("custom")
    @classmethod
    def _names_are_free(cls, custom: CustomSettings) -> CustomSettings:
        if taken := sorted(custom.explainers.keys() & set(METHOD_NAMES)):
            raise ValueError(f"'{taken[0]}' is the name of a built-in method. Give yours another")
        return custom


class EvaluationSettings(Settings):
    by_meaning: bool = False
    resamples: int = Field(1000, ge=100)
    report_users: int = Field(100, ge=1)
    audit_users: UserCount | None = None
    audit_by: Annotated[list[str], _ONE_OR_MANY] = []
    paper: Literal["cell_phones", "cds", "yelp", "yelp_text", "yelp_tabular"] | None = None


class ReportSettings(Settings):
    user_ids: bool = False


class Parameters(Settings):
    source: Literal["amazon", "yelp", "tables"] = "amazon"
    raw: str | None = None
    corpus: FolderName | None = None
    experiment: FolderName = "main"
    data_dir: Annotated[str, AfterValidator(data_folder)] = "data"
    preset: Literal["paper", "paper_gumbel_2"] | None = None
    protocol: Protocol | None = None
    seed: int = Field(0, ge=0)
    top_k: int = Field(5, ge=1)
    candidates: Candidates | None = None
    sampled_negatives: int = Field(100, ge=1)
    context: dict[Any, Any] = {}
    exclude_seen: bool | None = None
    use_tuned: bool = False
    device: Device = "auto"
    download: list[str] = []
    generator: GeneratorSettings = GeneratorSettings()
    files: FileSettings = FileSettings()
    columns: ColumnSettings = ColumnSettings()
    cleaning: CleaningSettings = CleaningSettings()
    split: SplitSettings = SplitSettings()
    encoder: EncoderSettings = EncoderSettings()
    features: FeatureSettings = FeatureSettings()
    aspects: AspectSettings = AspectSettings()
    training: TrainingSettings = TrainingSettings()
    recommender: RecommenderSettings = RecommenderSettings()
    constraints: Constraints = Constraints()
    explanation: ExplanationSettings = ExplanationSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    report: ReportSettings = ReportSettings()
    tuning: TuningSettings = TuningSettings()
    compute: ComputeSettings = ComputeSettings()

    @model_validator(mode="before")
    @classmethod
    def _over_the_preset(cls, values: Any) -> Any:
        preset = values.get("preset") if isinstance(values, dict) else None
        return merged(PRESETS.get(str(preset), {}), values) if preset else values

    def where_to_compute(self) -> Compute:
        return Compute(device=self.device, **self.compute.model_dump())

    @property
    def chosen_protocol(self) -> Protocol:
        return self.protocol or ("shop" if self.source == "tables" else "paper")

    def for_nodes(self) -> dict[str, Any]:
        """The tree with its blanks filled in, and under `derived` what follows from them.

        Catalogs read `derived.raw`. Lineage records the others in place of the keys that they come
        from, so that leaving one method out makes no other stale.
        """
        corpus = self.corpus or self._default_corpus()
        raw: dict[str, Any]
        if self.raw:
            raw = {"folder": str(Path(self.raw).expanduser()), "generator": None, "download": []}
        elif self.download or self.generator.kind:
            raw = {
                "folder": str(Path(self.data_dir, "01_raw", corpus)),
                "generator": None if self.download else self.generator.model_dump(),
                "download": self.download,
            }
        else:
            raise WhyrecError(_NO_RAW)
        explanation, protocol = self.explanation, self.chosen_protocol
        candidates = self.candidates or ("sampled" if protocol == "paper" else "catalogue")
        lists = {"top_k": self.top_k, "seed": self.seed, "negatives": self.sampled_negatives}
        shared = explanation.model_dump(include={"max_users", "stability"})
        whole = {"histories": "whole"} if candidates == "catalogue" else {}
        derived = {
            "raw": raw,
            "needs_vectors": self.recommender.reads_vectors,
            "needs_aspects": needs_aspects(explanation.methods, self.recommender.model),
            "sampled_lists": lists | {"candidates": "sampled"},
            "lists": lists | {"candidates": candidates} | whole,
            **{name: shared | {"enabled": name in explanation.methods} for name in METHOD_NAMES},
        }
        filled = {"corpus": corpus, "compute": self.where_to_compute().model_dump()}
        filled |= {"protocol": protocol, "candidates": candidates}
        return self.model_dump() | filled | {"derived": derived}

    def _default_corpus(self) -> str:
        if not (self.raw or self.generator.kind):
            raise WhyrecError(_NO_RAW)
        name = Path(self.raw).resolve().name if self.raw else f"demo_{self.generator.kind}"
        return Parameters.parse({"corpus": name}).corpus or name


_NO_RAW = (
    "This environment reads your files. Add --params raw=FOLDER, with the folder that holds them."
)


def needs_aspects(methods: list[str], model: str) -> bool:
    return "counter" in methods and model == "network"


def with_recipe(training: TrainingSettings) -> TrainingSettings:
    """With the recipe's values in its blanks, as people want to read it. `as_set` undoes that."""
    given = training.model_dump(exclude_none=True)
    values = training.resolve({})[0].model_dump() | given
    return TrainingSettings.model_construct(set(given), **values)


def as_set(training: TrainingSettings) -> TrainingSettings:
    """Only what the user set, since tuning may change the rest."""
    return TrainingSettings(**training.model_dump(exclude_unset=True))


def with_tuned(given: Settings, tuned: dict[str, Any]) -> tuple[Any, dict[str, str]]:
    """An explainer's settings, and each value's source. One moved off its default stays."""
    moved = given.model_dump(exclude_defaults=True)
    sources = dict.fromkeys(type(given).model_fields, "default")
    sources |= dict.fromkeys(tuned, "tuned") | dict.fromkeys(moved, "parameters")
    return type(given)(**tuned | moved), sources


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` laid over `base`, group by group."""
    groups = [
        k for k, v in changes.items() if isinstance(v, dict) and isinstance(base.get(k), dict)
    ]
    return base | changes | {key: merged(base[key], changes[key]) for key in groups}


def flattened(tree: Any, prefix: str = "") -> dict[str, Any]:
    """Nested values by dotted name."""
    if not isinstance(tree, dict):
        return {prefix: tree}
    parts = (flattened(v, f"{prefix}.{key}" if prefix else key) for key, v in tree.items())
    return {name: value for part in parts for name, value in part.items()}
