"""A `Run` from two DataFrames."""

import shutil
import tempfile
import warnings
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyrec.api._run import Run
from whyrec.assembly import model_of, train_collaborative, train_network
from whyrec.core import Recommender, WhyrecError
from whyrec.data import (
    EncodedItems,
    Histories,
    Items,
    RawItems,
    TabularLayout,
    as_pandas,
    build_vectors,
    frame_events,
    frame_items,
    holds_strings,
    interaction_schema,
    items_of,
    purchases_of,
    require_users,
    split_by_time,
)
from whyrec.models import COLLABORATIVE, collaborative_model
from whyrec.paper import EncodedText, Encoder, Scorer, VectorRecommender, encode_corpus, scorer_head
from whyrec.project import Parameters
from whyrec.ranking import (
    ByUserId,
    HasOwnLists,
    ItemRows,
    ListRule,
    Model,
    Ranker,
    User,
    check_own_lists,
    check_ranker,
    check_recommender,
    check_scorer,
    holds_text,
    tolerate_rounding,
)
from whyrec.runtime import Cache, import_object
from whyrec.search import name_of
from whyrec.sources import clean_listings


def from_frames(
    interactions: pd.DataFrame,
    items: pd.DataFrame | None = None,
    *,
    recommender: Recommender | Mapping[str, Any] | None = None,
    ranker: Ranker | None = None,
    scorer: Scorer | None = None,
    **parameters: Any,
) -> Run:
    """Explain a recommender with no project and no stored files. No row is filtered out.

    Give one of `recommender`, `ranker` and `scorer`, or none to train whyrec's own network.
    A frame may be of pandas, Polars or Arrow. Your code gets the items' rows in pandas.

    Args:
        interactions: `user_id` and `item_id`. Without a `timestamp`, the rows are in time order.
        items: `item_id`, and any other columns. By default, the ids in `interactions`.
        recommender: A `Recommender`. A mapping is the parameter group of that name, so
            `{"model": "ease"}` fits EASE on your interactions.
        ranker: `score(user_id, items)`, for a model that looks users up by id.
        scorer: `score(user_vectors, item_vectors)`, on whyrec's own vectors.
        **parameters: Those of a run, such as `top_k=10` or `encoder={"model": ...}`.

    Examples:
        >>> def same_maker(queries, rows):
        ...     makers = items.set_index("item_id").brand
        ...     return np.array([rows.brand.isin(makers[list(q.history)]) for q in queries])
        >>> mine = whyrec.from_frames(interactions, items, recommender=same_maker, top_k=1)
        >>> mine.recommend("ann").item_id[0]
        '3'
    """
    if isinstance(recommender, Mapping):
        parameters, recommender = parameters | {"recommender": recommender}, None
    given = {"recommender": recommender, "ranker": ranker, "scorer": scorer}
    given = {name: value for name, value in given.items() if value is not None}
    if len(given) > 1:
        raise WhyrecError(f"Give from_frames a {' or a '.join(given)}, not both.")
    for name, value in given.items():
        if not callable(value):
            raise WhyrecError(f"{name} is a {type(value).__name__}. Give a function.")
    settings = Parameters.parse(parameters)
    if not given and settings.recommender.ranker:
        ranker = import_object(settings.recommender.ranker)
    if not given and settings.recommender.scorer:
        scorer = import_object(settings.recommender.scorer)
    elif not given and settings.recommender.own_code and not settings.recommender.ranker:
        recommender = import_object(settings.recommender.own_code)
    interactions, items = as_pandas(interactions), as_pandas(items)
    items = items_of(interactions, settings.columns) if items is None else items
    raw, schema = frame_items(items, settings.columns, settings.constraints.numbers)
    rows, user_keys = frame_events(interactions, raw.table.item_id, settings.columns)
    if not given and settings.recommender.model in COLLABORATIVE:
        model = _collaborative_model(_as_given(raw, items, settings)[0], rows, settings)
    elif ranker is not None:
        own = _as_given(raw, items, settings)
        model = _outside_model(name_of(ranker), ByUserId(ranker), *own, rows, user_keys)
        check_ranker(ranker, _probe(model).query.user_id, items)
        tolerate_rounding(model)
    elif isinstance(recommender, HasOwnLists):
        own = _as_given(raw, items, settings)
        model = _adapted_model(recommender, *own, rows, user_keys, settings)
    elif recommender is not None:
        own = _as_given(raw, items, settings)
        model = _outside_model(name_of(recommender), recommender, *own, rows, user_keys)
        check_recommender(recommender, _probe(model).query, items)
        tolerate_rounding(model)
    else:
        model = _vector_model(scorer, raw, rows, settings)
    schema = interaction_schema(interactions, settings.columns) + schema
    return Run(model, settings, schema=pd.DataFrame(schema))


def _probe(model: Model) -> User:
    """A user with enough history to check a recommender on."""
    user_ids = model.histories.all_user_ids[:50]
    return model.user(min(user_ids, key=lambda u: abs(len(model.histories.items(u)) - 5)))


def _splits(rows: pd.DataFrame, settings: Parameters) -> pd.DataFrame:
    """For the built-in recommenders, which learn only from what counts as a choice."""
    choices = purchases_of(rows, settings.columns.rating_scale)
    if choices.empty:
        raise WhyrecError("No row of interactions is a choice. Check columns.quantity and event.")
    return split_by_time(choices, settings.split, settings.seed, settings.protocol or "shop")


def _collaborative_model(items: Items, rows: pd.DataFrame, settings: Parameters) -> Model:
    """Its values are chosen on validation, and then it is fitted on every row."""
    histories = Histories(_splits(rows, settings), items.ids, others=rows.user_id.unique())
    checkpoint = train_collaborative(
        settings.recommender, {}, histories, items.ids, _lists(settings), to_measure=False
    )
    recommender = collaborative_model(checkpoint, items.ids)
    return Model(checkpoint.about["name"], recommender, items, histories.whole())


def _lists(settings: Parameters) -> ListRule:
    return ListRule("sampled", settings.top_k, settings.seed, settings.sampled_negatives)


def _outside_model(
    name: str,
    recommender: Recommender,
    items: Items,
    own_rows: ItemRows,
    rows: pd.DataFrame,
    user_keys: dict[str, Any],
) -> Model:
    """The recommender must meet the rows that it knows, so nothing is cleaned or held out."""
    histories = Histories.of_events(rows, items.ids, user_keys)
    return Model(name, recommender, items, histories, rows=own_rows, user_keys=user_keys)


def _adapted_model(
    adapter: HasOwnLists,
    items: Items,
    own_rows: ItemRows,
    rows: pd.DataFrame,
    user_keys: dict[str, Any],
    settings: Parameters,
) -> Model:
    """Another library's model, whose lists must be the library's own."""
    adapter, is_read = adapter.for_run(rows, settings.top_k)
    model = _outside_model(name_of(adapter), adapter, items, own_rows, rows[is_read], user_keys)
    check_recommender(adapter, _probe(model).query, own_rows.whole())
    check_own_lists(model, adapter, settings.top_k, settings.seed)
    if not is_read.all():
        warnings.warn(
            f"{model.name} was not fitted on {(~is_read).sum():,} of the {len(rows):,} rows of"
            " interactions. Its own lists ignore them, so the run leaves them out. To ask about a"
            " newer history, give history=.",
            stacklevel=3,
        )
    return model


def _as_given(raw: RawItems, frame: pd.DataFrame, settings: Parameters) -> tuple[Items, ItemRows]:
    """The items uncleaned, and their own rows."""
    columns, frame = settings.columns.for_items(), frame.reset_index(drop=True)
    headers = {columns.our_name(str(header)): header for header in frame.columns}
    text_fields = [field for field, kind in raw.kinds.items() if kind == "text"]
    others = {field: kind for field, kind in raw.kinds.items() if kind != "text"}
    numbers = (field for field, kind in others.items() if kind == "number")
    table = raw.table.assign(**{f: raw.table[f].where(np.isfinite(raw.table[f])) for f in numbers})
    read_only = {
        (item, field)
        for field in text_fields
        if not holds_strings(frame[headers[field]])
        for item, cell in enumerate(frame[headers[field]].tolist())
        if not holds_text(cell)
    }
    items = Items(table, text_fields, TabularLayout.unscaled(table, others), read_only=read_only)
    return items, ItemRows(items, frame, headers, raw.separators)


def _vector_model(
    scorer: Scorer | None, raw: RawItems, rows: pd.DataFrame, settings: Parameters
) -> Model:
    if scorer is None:
        splits = _splits(rows, settings)
        if settings.protocol == "paper":
            require_users(splits)
        items, compute = _encoded(raw, settings), settings.where_to_compute()
        histories = Histories(splits, items.ids, others=rows.user_id.unique())
        rule = _lists(settings)
        checkpoint = train_network(items.stored, histories, settings.training, {}, rule, compute)
        return model_of(checkpoint, items, histories)
    items = _encoded(raw, settings)
    width = items.vectors.shape[1]
    check_scorer(scorer, width)
    recommender = VectorRecommender(items, scorer_head(scorer, width))
    model = Model(name_of(scorer), recommender, items, Histories.of_events(rows, items.ids))
    tolerate_rounding(model)
    return model


def _encoded(raw: RawItems, settings: Parameters) -> EncodedItems:
    compute, cleaning = settings.where_to_compute(), settings.cleaning
    as_typed = list(map(settings.columns.for_items().our_name, cleaning.as_typed))
    table = clean_listings(raw, set(raw.table.item_id), cleaning.drop_mixed_words, as_typed)
    fields = [name for name, kind in raw.kinds.items() if kind == "text" and settings.features.text]
    folder = Path(tempfile.mkdtemp(prefix="whyrec-"))
    encoder = Encoder(settings.encoder, compute)
    weakref.finalize(encoder, shutil.rmtree, folder, ignore_errors=True)
    encode_corpus(table, fields, encoder, Cache(folder / "cache.sqlite")).write(folder / "text")
    text = EncodedText(folder / "text")
    schema = {"fields": raw.kinds, "drop_mixed_words": cleaning.for_edits}
    vectors = build_vectors(table, schema | {"optional": []}, text, settings.features)
    items = EncodedItems(table, vectors, text, compute)
    # The folder lives as long as this encoder does.
    items.encoder = encoder
    return items
