"""Every parameter of a run, validated as one tree."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from whyrec.core import WhyrecError
from whyrec.explainers import (
    METHOD_NAMES,
    Constraints,
    CounterSettings,
    CounterTextSettings,
    CustomSettings,
    GeneticSettings,
    GreedySettings,
    GumbelSettings,
    HistoryControlSettings,
    HistorySettings,
    MinimalSettings,
    RandomSettings,
    TraitsSettings,
    known_method,
)
from whyrec.features import (
    AspectSettings,
    CleaningSettings,
    EncoderSettings,
    FeatureSettings,
    SplitSettings,
)
from whyrec.recommenders import Candidates, ListRule, RecommenderSettings, TrainingSettings
from whyrec.runtime import Compute, Settings, UserCount
from whyrec.sources import ColumnSettings, FileSettings, GeneratorSettings
from whyrec.tuning import TuningSettings


def _folder_name(name: str) -> str:
    if not name or name.startswith(".") or any(mark in name for mark in '/\\:*?"<>|[]'):
        raise ValueError("should be a plain folder name")
    return name


FolderName = Annotated[str, AfterValidator(_folder_name)]
# --params cannot hold a comma, so one value may stand for a list.
MethodNames = Annotated[
    list[Annotated[str, AfterValidator(known_method)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class StabilitySettings(Settings):
    seeds: int = Field(10, ge=0)
    pairs: int = Field(10, ge=1)


class ExplanationSettings(Settings):
    max_users: UserCount = 100
    pairs: str | None = None
    methods: MethodNames = list(METHOD_NAMES)
    stability: StabilitySettings = StabilitySettings()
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
    custom: CustomSettings = CustomSettings()

    @field_validator("custom")
    @classmethod
    def _names_are_free(cls, custom: CustomSettings) -> CustomSettings:
        for name in custom.explainers.keys() & set(METHOD_NAMES):
            raise ValueError(f"'{name}' is the name of a built-in method. Give yours another")
        return custom


class EvaluationSettings(Settings):
    by_meaning: bool = False
    resamples: int = Field(1000, ge=100)
    report_users: int = Field(100, ge=1)
    paper: Literal["cell_phones", "cds", "yelp", "yelp_text", "yelp_tabular"] | None = None


class Selection(Settings):
    """What one method is asked to explain."""

    enabled: bool
    max_users: UserCount
    stability: StabilitySettings


class Lists(Settings):
    candidates: Candidates
    top_k: int
    seed: int
    negatives: int

    def rule(self) -> ListRule:
        return ListRule(**self.model_dump())


class Parameters(Settings):
    source: Literal["amazon", "yelp", "tables"] = "amazon"
    raw: str | None = None
    corpus: FolderName | None = None
    experiment: FolderName = "main"
    data_dir: str = "data"
    seed: int = Field(0, ge=0)
    top_k: int = Field(5, ge=1)
    candidates: Candidates = "sampled"
    sampled_negatives: int = Field(100, ge=1)
    use_tuned: bool = False
    device: Literal["auto", "cpu", "cuda"] = "auto"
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
    tuning: TuningSettings = TuningSettings()
    compute: Compute = Compute()

    def where_to_compute(self) -> Compute:
        chosen = {} if self.device == "auto" else {"device": self.device}
        return self.compute.model_copy(update=chosen)

    def for_nodes(self) -> dict[str, Any]:
        """The tree with its blanks filled in, and under `derived` the slices that nodes take.

        A node is stale when its own parameters change, so each gets no more than it uses.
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
        explanation = self.explanation
        lists = {"top_k": self.top_k, "seed": self.seed, "negatives": self.sampled_negatives}
        shared = explanation.model_dump(include={"max_users", "stability"})
        derived = {
            "raw": raw,
            "needs_vectors": self.recommender.reads_vectors,
            "needs_aspects": "counter" in explanation.methods
            and self.recommender.model == "network",
            "sampled_lists": lists | {"candidates": "sampled"},
            "lists": lists | {"candidates": self.candidates},
            **{name: shared | {"enabled": name in explanation.methods} for name in METHOD_NAMES},
        }
        filled = {"corpus": corpus, "compute": self.where_to_compute().model_dump()}
        return self.model_dump() | filled | {"derived": derived}

    def _default_corpus(self) -> str:
        if not (self.raw or self.generator.kind):
            raise WhyrecError(_NO_RAW)
        name = Path(self.raw).resolve().name if self.raw else f"demo_{self.generator.kind}"
        return Parameters.parse({"corpus": name}).corpus or name


_NO_RAW = (
    "This environment reads your files. Add --params raw=FOLDER, with the folder that holds them."
)


def with_tuned(given: Settings, tuned: dict[str, Any]) -> tuple[Any, dict[str, str]]:
    """An explainer's settings, and each value's source. One moved off its default stays."""
    moved = given.model_dump(exclude_defaults=True)
    sources = dict.fromkeys(type(given).model_fields, "default")
    sources |= dict.fromkeys(tuned, "tuned") | dict.fromkeys(moved, "parameters")
    return type(given)(**tuned | moved), sources


def flattened(tree: Any, prefix: str = "") -> dict[str, Any]:
    """Nested values by dotted name."""
    if not isinstance(tree, dict):
        return {prefix: tree}
    parts = (flattened(v, f"{prefix}.{key}" if prefix else key) for key, v in tree.items())
    return {name: value for part in parts for name, value in part.items()}
