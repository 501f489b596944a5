"""whyrec's own recommenders, fitted on frames."""

import shutil
import tempfile
import weakref
from pathlib import Path

import pandas as pd

from whyrec import assembly, models, paper, sources
from whyrec.assembly import Asking
from whyrec.core import WhyrecError
from whyrec.data import Histories, Items, RawItems, purchases_of, require_users, split_by_time
from whyrec.project import Parameters
from whyrec.ranking import ListRule, Model
from whyrec.runtime import Cache


def _splits(rows: pd.DataFrame, settings: Parameters) -> pd.DataFrame:
    """For the built-in recommenders, which learn only from what counts as a choice."""
    choices = purchases_of(rows, settings.columns.rating_scale)
    if choices.empty:
        raise WhyrecError("No row of interactions is a choice. Check columns.quantity and event.")
    return split_by_time(choices, settings.split, settings.seed, settings.protocol or "shop")


def _lists(settings: Parameters) -> ListRule:
    return ListRule("sampled", settings.top_k, settings.seed, settings.sampled_negatives)


def fitted_collaborative(
    items: Items, rows: pd.DataFrame, settings: Parameters, asking: Asking
) -> Model:
    """Its values are chosen on validation, and then it is fitted on every row."""
    histories = Histories(
        _splits(rows, settings), items.ids, others=[*rows.user_id.unique(), *asking.user_ids]
    )
    checkpoint = models.train_collaborative(
        settings.recommender, {}, histories, items.ids, _lists(settings), to_measure=False
    )
    recommender = models.collaborative_model(checkpoint, items.ids)
    name = checkpoint.about["name"]
    return Model(
        name, recommender, items, histories.whole(), learns_from_choices=True, **asking.for_model()
    )


def fitted_network(
    raw: RawItems, rows: pd.DataFrame, settings: Parameters, asking: Asking
) -> Model:
    splits = _splits(rows, settings)
    if settings.protocol == "paper":
        require_users(splits)
    items, compute = encoded_items(raw, settings), settings.where_to_compute()
    histories = Histories(splits, items.ids, others=[*rows.user_id.unique(), *asking.user_ids])
    rule = _lists(settings)
    checkpoint = paper.train_network(items.stored, histories, settings.training, {}, rule, compute)
    return assembly.model_of(checkpoint, items, histories, asking)


def encoded_items(raw: RawItems, settings: Parameters) -> "paper.EncodedItems":
    compute, cleaning = settings.where_to_compute(), settings.cleaning
    as_typed = list(map(settings.columns.for_items().our_name, cleaning.as_typed))
    table = sources.clean_listings(raw, set(raw.table.item_id), cleaning.drop_mixed_words, as_typed)
    fields = [name for name, kind in raw.kinds.items() if kind == "text" and settings.features.text]
    folder = Path(tempfile.mkdtemp(prefix="whyrec-"))
    encoder = paper.Encoder(settings.encoder, compute)
    weakref.finalize(encoder, shutil.rmtree, folder, ignore_errors=True)
    paper.encode_corpus(table, fields, encoder, Cache(folder / "cache.sqlite")).write(
        folder / "text"
    )
    text = paper.EncodedText(folder / "text")
    schema = {"fields": raw.kinds, "drop_mixed_words": cleaning.for_edits}
    vectors = paper.build_vectors(table, schema | {"optional": []}, text, settings.features)
    items = paper.EncodedItems(table, vectors, text, compute)
    # The folder lives as long as this encoder does.
    items.encoder = encoder
    return items
