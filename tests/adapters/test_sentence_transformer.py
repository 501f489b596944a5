import runpy

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import REPOSITORY
from whyrec import Query, WhyrecError
from whyrec.adapters import from_sentence_transformer

SHOP = runpy.run_path(str(REPOSITORY / "docs/example_shop.py"))
ITEMS, INTERACTIONS = SHOP["items"], SHOP["interactions"]
TITLES = ITEMS.set_index("item_id").title


@pytest.fixture
def model(encoder):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(encoder)


def library_order(model, history, titles):
    """The ids of `titles`, best first, by the library's own search."""
    from sentence_transformers.util import semantic_search

    user = model.encode(TITLES[history].tolist()).mean(0)
    hits = semantic_search(user, model.encode(titles.tolist()))[0]
    return pd.Series({titles.index[hit["corpus_id"]]: hit["score"] for hit in hits})


def test_the_top_k_is_the_librarys_own(model):
    run = whyrec.from_frames(
        INTERACTIONS, ITEMS, recommender=from_sentence_transformer(model, ITEMS)
    )
    ours, theirs = run.recommend("ann"), library_order(model, [1, 2], TITLES.drop([1, 2]))
    assert ours.item_id.astype(int).tolist() == theirs.index.tolist()
    np.testing.assert_allclose(ours.score, theirs, atol=1e-6)


def test_the_library_bears_out_both_kinds_of_explanation(model):
    # Each of ann's two items has a twin, which is first once that item is her whole history.
    items = ITEMS.replace({TITLES[5]: TITLES[1], TITLES[6]: TITLES[2]})
    recommender = from_sentence_transformer(model, items)
    run = whyrec.from_frames(INTERACTIONS, items, recommender=recommender, top_k=1)
    rivals = items.set_index("item_id").title.drop([1, 2])
    best = library_order(model, [1, 2], rivals).index[0]

    by_history = run.explain("ann", best, method="history")
    left = [item for item in (1, 2) if str(item) not in {e.before for e in by_history.edits}]
    assert by_history.verified and library_order(model, left, rivals).index[0] != best

    by_words = run.explain("ann", best, method="minimal")
    removed = {edit.before for edit in by_words.edits if edit.field == "title" and not edit.after}
    rivals[best] = " ".join(word for word in rivals[best].split() if word not in removed)
    assert by_words.verified and library_order(model, [1, 2], rivals).index[0] != best


def test_only_edited_texts_are_embedded_again(model, monkeypatch):
    seen, encode = [], model.encode
    monkeypatch.setattr(model, "encode", lambda new, **how: seen.extend(new) or encode(new, **how))
    recommender, edited = from_sentence_transformer(model, ITEMS), ITEMS.replace(TITLES[3], "bin")
    for rows in (ITEMS, edited, ITEMS, edited):
        recommender([Query("ann", [1, 2])], rows)
    assert sorted(seen) == sorted([*TITLES, "bin", "bin"])


def test_named_columns_are_joined_and_the_models_own_similarity_is_used(model):
    model.similarity_fn_name = "dot"
    items = pd.DataFrame(
        {"sku": ["a", "b"], "name": ["tin", None], "tags": [["oak", "red"], ["x"]]}
    )
    recommender = from_sentence_transformer(model, items, ["name", "tags"], item_column="sku")
    vectors = model.encode(["tin oak red", "x"])
    scores = recommender([Query(None, ["a", "b"]), Query()], items)
    np.testing.assert_allclose(scores, [vectors @ vectors.mean(0), [0, 0]], rtol=1e-5)


def test_a_mistake_is_named(model, tmp_path):
    with pytest.raises(WhyrecError, match="Give text_columns=, from: item_id, brand, price"):
        from_sentence_transformer(model, ITEMS.drop(columns="title"))
    with pytest.raises(WhyrecError, match="Did you mean 'title'"):
        from_sentence_transformer(model, ITEMS, "titel")
    with pytest.raises(WhyrecError, match="cannot load"):
        from_sentence_transformer(tmp_path / "absent", ITEMS)
    with pytest.raises(WhyrecError, match="the same items as the run"):
        from_sentence_transformer(model, ITEMS[1:])([Query("ann", [1])], ITEMS)


def test_a_history_is_embedded_as_queries_and_items_as_documents(model):
    model.prompts = {"query": "oak tray ", "document": "enamel "}
    recommender = from_sentence_transformer(model, ITEMS)
    ours = whyrec.from_frames(INTERACTIONS, ITEMS, recommender=recommender).recommend("ann")
    user = model.encode_query(TITLES[[1, 2]].tolist()).mean(0)
    documents = model.encode_document(TITLES[ours.item_id.astype(int)].tolist())
    np.testing.assert_allclose(ours.score, model.similarity(user, documents)[0], atol=1e-6)


def test_a_model_that_changed_since_its_texts_were_embedded_is_refused(model):
    recommender = from_sentence_transformer(model, ITEMS)
    recommender([Query("ann", [1])], ITEMS)
    model.max_seq_length = 3
    with pytest.raises(WhyrecError, match="make the adapter after any change"):
        whyrec.from_frames(INTERACTIONS, ITEMS, recommender=recommender)
