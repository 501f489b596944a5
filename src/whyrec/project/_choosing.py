"""Which stored recommender a corpus, an experiment and a version name."""

from pathlib import Path

from whyrec.core import WhyrecError
from whyrec.project._environments import nothing_stored
from whyrec.project._versions import Stored, outputs_of, trained_experiments
from whyrec.runtime import code_fingerprint

_VERSIONS_NAMED = 10


def stored_recommender(
    data_dir: str | Path, corpus: str | None, experiment: str, version: str | None = None
) -> Stored:
    """The newest, unless a `version` is named. The corpus may be left out if there is only one."""
    known = trained_experiments(Path(data_dir))
    if not known:
        raise WhyrecError(nothing_stored(data_dir))
    corpora = {name for name, _ in known}
    corpus = corpora.pop() if corpus is None and len(corpora) == 1 else corpus
    if (corpus, experiment) not in known:
        names = ", ".join(f"{c} (experiment {e})" for c, e in known)
        problem = (
            f"No recommender for {corpus}, experiment {experiment}" if corpus else "Name a corpus"
        )
        raise WhyrecError(
            f"{problem}. The folder {data_dir} has {names}. Choose with corpus= and experiment=,"
            " or --corpus and --experiment."
        )
    outputs = outputs_of(Path(data_dir), str(corpus), experiment)
    versions = [stored for stored in outputs if stored.name == "recommender"]
    return versions[0] if version is None else _as_it_was(_with_version(versions, str(version)))


def experiment_of(stored: Stored) -> tuple[str, str]:
    """The corpus and the experiment of one of an experiment's own outputs."""
    return stored.folder.parents[2].name, stored.folder.parents[1].name


def _with_version(versions: list[Stored], start: str) -> Stored:
    fitting = [stored for stored in versions if stored.version.startswith(start)]
    if len(fitting) == 1:
        return fitting[0]
    name = "/".join(experiment_of(versions[0]))
    times = ", ".join(stored.version for stored in (fitting or versions)[:_VERSIONS_NAMED])
    if fitting:
        raise WhyrecError(
            f"Several recommenders of {name} start with '{start}': {times}. Name one."
        )
    raise WhyrecError(
        f"{name} has no recommender of the version '{start}'. If it had one, `whyrec prune` has"
        f" removed it with its data. It has {times}."
    )


def _as_it_was(stored: Stored) -> Stored:
    """A version must not answer with other data or code than it was made from."""
    subject = f"The recommender of {stored.version}"
    for ancestor in stored.with_ancestors(known=True):
        if gone := [name for name, used in ancestor.inputs.items() if not used.has_lineage()]:
            raise WhyrecError(
                f"{subject} was made from a version of {gone[0]} that is gone, as after `whyrec"
                " prune`. Name a later one."
            )
    own = stored.record["parameters"]
    paths = (own.get(f"recommender.{form}") or "" for form in ("model", "ranker", "scorer"))
    for path in filter(lambda path: ":" in path, paths):
        if stored.record["fingerprints"].get(path) != code_fingerprint(path):
            raise WhyrecError(
                f"{subject} ran other code than {path} holds now, and whyrec stores no code. To"
                " compare two models of your own, keep each in a module of its own."
            )
    return stored
