"""Two ways to a `Run`: from what the pipelines stored, or from two DataFrames."""

import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.api._run import Run
from whyrec.core import WhyrecError
from whyrec.features import (
    EncodedItems,
    EncodedText,
    Encoder,
    Histories,
    Items,
    TabularLayout,
    build_vectors,
    clean_listings,
    encode_corpus,
    require_users,
    split_by_time,
)
from whyrec.project import Parameters, Stored, StoredRecommender, outputs_of, trained_experiments
from whyrec.recommenders import (
    ListRule,
    Ranker,
    Scorer,
    ScorerHead,
    TableRanker,
    VectorRanker,
    check_ranker,
    check_scorer,
    ranker_of,
    train_network,
)
from whyrec.runtime import Cache
from whyrec.sources import RawItems, frame_interactions, frame_items


def load(corpus: str | None = None, data_dir: str | Path = "data", experiment: str = "main") -> Run:
    """The newest recommender of a corpus, with the very features that it was trained on.

    The parameters are those of the last run that used it. `corpus` may be left out if there is
    only one.
    """
    known = trained_experiments(Path(data_dir))
    corpora = {name for name, _ in known}
    corpus = corpora.pop() if corpus is None and len(corpora) == 1 else corpus
    if (corpus, experiment) not in known:
        names = (
            ", ".join(f"{c} (experiment {e})" for c, e in known) or "none: start with `whyrec run`"
        )
        problem = (
            "Name a corpus"
            if corpus is None and known
            else f"No recommender for {corpus or 'any corpus'}, experiment {experiment}"
        )
        raise WhyrecError(f"{problem}. Trained in {data_dir}: {names}.")
    outputs = outputs_of(Path(data_dir), str(corpus), experiment)
    recommender = next(stored for stored in outputs if stored.name == "recommender")

    def shares(stored: Stored, name: str) -> bool:
        ours = {s.identity for s in recommender.with_ancestors() if s.name == name}
        return any(s.identity in ours for s in stored.with_ancestors())

    last = next(stored for stored in outputs if shares(stored, "recommender"))
    parameters = Parameters.parse(last.record["run"]["parameters"])
    tuned = {
        stored.name.removeprefix("tuned_"): stored.load()["values"]
        for stored in reversed(outputs)
        if parameters.use_tuned
        and stored.name.startswith("tuned_")
        and shares(stored, "item_vectors")
    }
    baselines = (
        StoredRecommender(s)
        for s in outputs
        if s.name == "aspect_recommender" and shares(s, "items")
    )
    # The machine that loads a run need not have the GPU or the cluster that made it.
    parameters = parameters.model_copy(update={"device": "auto", "compute": Parameters().compute})
    ranker = StoredRecommender(recommender).ranker(parameters.compute)
    return Run(ranker, parameters, tuned, next(baselines, None))


def from_frames(
    interactions: pd.DataFrame,
    items: pd.DataFrame,
    *,
    ranker: Callable[[Any, pd.DataFrame], Any] | None = None,
    scorer: Scorer | None = None,
    **parameters: Any,
) -> Run:
    """Explain a recommender with no project and no stored files.

    `interactions` has `user_id`, `item_id` and, to order them, `timestamp`; `items` has `item_id`
    and any other columns. No row is filtered out. Give `ranker(user_id, items)`, or
    `scorer(user_vectors, item_vectors)`, or neither to train whyrec's own network.
    `parameters` are those of a run, such as `top_k=10` or `encoder={"model": ...}`.
    """
    if ranker and scorer:
        raise WhyrecError("Give from_frames a ranker or a scorer, not both.")
    settings = Parameters.parse(parameters)
    raw = frame_items(items, settings.columns)
    rows, user_keys = frame_interactions(interactions, set(raw.table.item_id), settings.columns)
    splits = split_by_time(rows, settings.split, settings.seed)
    if ranker is None and scorer is None:
        require_users(splits)
    else:
        splits["split"] = "train"
    if ranker is None:
        return Run(_vector_ranker(raw, splits, scorer, settings), settings)

    check_ranker(ranker, next(iter(user_keys.values())), items)
    # The ranker must meet the text that it knows, so nothing is cleaned.
    text_fields = [name for name, kind in raw.kinds.items() if kind == "text"]
    others = {name: kind for name, kind in raw.kinds.items() if kind != "text"}
    table = raw.table.assign(
        **{
            name: raw.table[name].astype(float)
            if kind == "number"
            else raw.table[name].replace("", None)
            for name, kind in others.items()
        }
    )
    plain = Items(table, text_fields, TabularLayout.fit(table, others, 1, 1.0))
    name = getattr(ranker, "__name__", type(ranker).__name__)
    frame = items.reset_index(drop=True)
    own_names = {settings.columns.our_name(str(header)): header for header in frame.columns}
    return Run(
        TableRanker(name, plain, Histories(splits, plain.ids), ranker, frame, user_keys, own_names),
        settings,
    )


def _vector_ranker(
    raw: RawItems, splits: pd.DataFrame, scorer: Scorer | None, settings: Parameters
) -> Ranker:
    compute, drop = settings.where_to_compute(), settings.cleaning.drop_mixed_words
    table = clean_listings(raw, set(raw.table.item_id), drop)
    fields = [name for name, kind in raw.kinds.items() if kind == "text" and settings.features.text]
    folder = Path(tempfile.mkdtemp(prefix="whyrec-"))
    encoder = Encoder(settings.encoder, compute)
    weakref.finalize(encoder, shutil.rmtree, folder, ignore_errors=True)
    encode_corpus(table, fields, encoder, Cache(folder / "cache.sqlite")).write(folder / "text")
    text = EncodedText(folder / "text")
    schema = {"fields": raw.kinds, "optional": [], "drop_mixed_words": drop}
    vectors = build_vectors(table, schema, text, settings.features)
    items = EncodedItems(table, vectors, text, compute)
    # The folder lives as long as this encoder does.
    items.encoder = encoder
    histories = Histories(splits, items.ids)
    if scorer is None:
        rule = ListRule("sampled", settings.top_k, settings.seed, settings.sampled_negatives)
        return ranker_of(
            train_network(vectors, histories, settings.training, {}, rule, compute),
            items,
            histories,
        )
    width = items.vectors.shape[1]
    check_scorer(scorer, width)
    name = getattr(scorer, "__name__", type(scorer).__name__)
    return VectorRanker(name, items, histories, ScorerHead(scorer, width))
