import pickle
from functools import cache
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import whyrec
from tests.adapters.world import ITEM_IDS, ITEMS, RATINGS, USERS, top_of
from whyrec import WhyrecError
from whyrec.adapters import from_rectools

if find_spec("rectools") is None:
    pytest.skip("RecTools needs NumPy 1: .ci/rectools tests it apart", allow_module_level=True)

import torch
from pytorch_lightning import Trainer
from rectools import models
from rectools.dataset import Dataset
from rectools.model_selection import LastNSplitter
from rectools.models import ranking

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:(pytorch_lightning|rectools).*")
# Some items come twice, and the rows are not in time order.
EVENTS = pd.concat([RATINGS, RATINGS[::9]], ignore_index=True).rename(columns={"rating": "weight"})
DAYS = np.random.default_rng(0).permutation(len(EVENTS))
EVENTS["datetime"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(DAYS, "D")
DATASET, NOW = Dataset.construct(EVENTS), pd.Timestamp("2026-01-01")


def quiet_trainer():
    off = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    return Trainer(max_epochs=2, accelerator="cpu", enable_model_summary=False, **off)


TINY = {"n_blocks": 1, "n_heads": 1, "n_factors": 8, "session_max_len": 6}
TINY |= {"get_trainer_func": quiet_trainer}


class Habits(ranking.CandidateFeatureCollector):
    def _get_user_item_features(self, useritem, dataset, fold_info):
        rows = dataset.get_raw_interactions()
        mean = useritem.user_id.map(rows.groupby("user_id").weight.mean()).fillna(3)
        buyers = useritem.item_id.map(rows.item_id.value_counts()).fillna(0)
        return useritem[["user_id", "item_id"]].assign(fit=mean * buyers / 30)


def two_stages(*generators):
    fill = {"scores_fillna_value": 0, "ranks_fillna_value": 20} if generators[1:] else {}
    return ranking.CandidateRankingModel(
        [ranking.CandidateGenerator(one, 8, True, True, **fill) for one in generators],
        LastNSplitter(2),
        ranking.Reranker(LogisticRegression(max_iter=500)),
        ranking.PerUserNegativeSampler(random_state=0),
        Habits(),
    )


MODELS = {
    "sasrec": lambda: models.SASRecModel(**TINY),
    "bert4rec": lambda: models.BERT4RecModel(**TINY),
    "hstu": lambda: models.HSTUModel(**TINY, relative_time_attention=True),
    "two_stages": lambda: two_stages(models.EASEModel(10), models.PopularModel()),
    "sasrec_first": lambda: two_stages(models.SASRecModel(**TINY)),
}


@cache
def fitted(name):
    torch.manual_seed(0)
    return MODELS[name]().fit(DATASET)


@cache
def run_of(name, **options):
    adapter = from_rectools(fitted(name), DATASET, **options)
    context = {"datetime": NOW} if name == "hstu" else None
    return whyrec.from_frames(EVENTS, ITEMS, recommender=adapter, top_k=3, context=context)


def library_list(name, user, events=None, k=5, filter_viewed=True):
    """By a dataset that is built anew, with `events` as the user's."""
    dataset = DATASET
    if events is not None:
        rows = pd.concat([EVENTS[EVENTS.user_id != user], events.assign(user_id=user)])
        users, items = DATASET.user_id_map.add_ids([user]), DATASET.item_id_map
        dataset = Dataset(users, items, type(DATASET.interactions).from_raw(rows, users, items))
    context = pd.DataFrame({"user_id": [user], "datetime": NOW, "weight": 1.0})
    more = {"context": context} if name == "hstu" else {}
    return fitted(name).recommend([user], dataset, k, filter_viewed, **more).item_id.tolist()


@pytest.mark.parametrize("name", MODELS)
def test_lists_are_the_librarys_own_for_stored_and_given_histories(name):
    run, draw = run_of(name), np.random.default_rng(0)
    for user in USERS[:5]:
        assert top_of(run, user, 5) == library_list(name, user)
    for user in "u7", None:
        events = EVENTS.sample(5, random_state=draw).assign(weight=draw.integers(1, 20, 5))
        ours = run.recommend(user, k=5, history=events.drop(columns="user_id"))
        assert ours.item_id.astype(int).tolist() == library_list(name, user or "new", events)


@pytest.mark.parametrize("name", ["sasrec", "sasrec_first"])
def test_the_library_bears_out_each_explanation(name):
    run, verified = run_of(name), 0
    for user in USERS[:3]:
        item = top_of(run, user)[0]
        answer, own = run.why(user, item).history, EVENTS[EVENTS.user_id == user]
        left = own[~own.item_id.isin([int(edit.before) for edit in answer.edits])]
        if answer.verified and len(left):
            verified += 1
            assert item not in library_list(name, user, left, 3)
    assert verified


@pytest.mark.parametrize("name", ["two_stages", "sasrec_first"])
def test_an_item_that_no_generator_proposes_is_lost_at_the_candidates(name):
    run, proposed = run_of(name), library_list(name, "u7", k=45)
    own = EVENTS.item_id[EVENTS.user_id == "u7"].tolist()
    why = run.why("u7", next(item for item in ITEM_IDS if item not in proposed + own))
    assert (why.rank, why.stages.causes) == (None, ("candidates",))
    assert why.trace.stage.tolist() == ["candidates", "ranker"] and why.stages.rank_after


@pytest.mark.parametrize("name", ["sasrec", "two_stages"])
def test_viewed_items_may_be_offered_again(name):
    run = run_of(name, filter_viewed=False)
    lists = [library_list(name, user, filter_viewed=False) for user in USERS[:9]]
    assert [top_of(run, user, 5) for user in USERS[:9]] == lists
    assert lists != [library_list(name, user) for user in USERS[:9]]


def test_a_generator_that_knows_users_by_id_is_named():
    model = two_stages(models.PureSVDModel(3), models.EASEModel()).fit(DATASET)
    adapter = pickle.loads(pickle.dumps(from_rectools(model, DATASET)))
    run = whyrec.from_frames(EVENTS, ITEMS, recommender=adapter)
    assert "stored factors in PureSVDModel_1" in str(run.why("u7", top_of(run, "u7")[0]))


def test_a_mistake_is_named():
    with pytest.raises(WhyrecError, match="model is a EASEModel"):
        from_rectools(models.EASEModel(), DATASET)
    with pytest.raises(WhyrecError, match="not fitted"):
        from_rectools(MODELS["sasrec"](), DATASET)
    with pytest.raises(WhyrecError, match="dataset is a DataFrame"):
        from_rectools(fitted("sasrec"), EVENTS)
    with pytest.raises(WhyrecError, match=r"Call model\.recommend once"):
        from_rectools(
            MODELS["two_stages"]().fit(DATASET, refit_candidate_generators=False), DATASET
        )
    with pytest.raises(WhyrecError, match="reads the time of the request"):
        whyrec.from_frames(EVENTS, recommender=from_rectools(fitted("hstu"), DATASET))
    with pytest.raises(WhyrecError, match="has the dataset's weights and times"):
        whyrec.from_frames(
            EVENTS.drop(columns="datetime"), recommender=from_rectools(fitted("sasrec"), DATASET)
        )
