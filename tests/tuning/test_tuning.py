import pytest

from whyrec.project import _versions
from whyrec.tuning._study import TuningSearch

SMALL = {"tuning__trials": 3, "tuning__max_users": 2, "training__epochs": 1}
# Only a network that learns could learn from the test items.
SMALL |= {"training__learning_rate": 0.002}


def search(objective, key="data"):
    space = {"x": list(range(6)), "y": list(range(3))}
    return TuningSearch("bowl", key, space, {"x": 0, "y": 0}, objective, 0)


def bowl(values, report):
    return -((values["x"] - 4) ** 2) - (values["y"] - 1) ** 2


def test_a_killed_study_goes_on_as_an_unbroken_one_and_repeats_nothing(tmp_path):
    tried = []

    def dies_once(values, report):
        tried.append(tuple(values.values()))
        if len(tried) == 7:
            raise KeyboardInterrupt
        return bowl(values, report)

    with pytest.raises(KeyboardInterrupt):
        search(dies_once).run(tmp_path / "killed.sqlite", 50)
    resumed = search(dies_once).run(tmp_path / "killed.sqlite", 50)
    assert (len(tried), len(set(tried))) == (19, 18)
    assert resumed["trials"] == search(bowl).run(tmp_path / "whole.sqlite", 50)["trials"]
    assert (resumed["values"], resumed["starting_objective"]) == ({"x": 4, "y": 1}, -17)
    assert len(search(bowl, "other data").run(tmp_path / "killed.sqlite", 2)["trials"]) == 2


def test_bad_trials_are_pruned(tmp_path):
    def stepwise(values, report):
        for step in range(1, 4):
            report(step, bowl(values, None))
        return bowl(values, None)

    result = search(stepwise).run(tmp_path / "studies.sqlite", 18)
    assert any(trial["objective"] is None for trial in result["trials"])
    assert result["objective"] == 0


def test_changing_the_test_items_changes_no_tuned_value(own_shop, monkeypatch):
    names = ["tuned_recommender", "tuned_counter_text", "tuned_genetic", "tuned_gumbel"]

    def results():
        own_shop.run("--pipeline=tuning", **SMALL)
        return [own_shop.load(name)["trials"] for name in names]

    before, load = results(), _versions.Stored.load

    def with_other_test_items(stored):
        data = load(stored)
        if stored.name == "splits":
            is_test = data.split == "test"
            data.loc[is_test, "item_id"] = data.item_id[is_test].to_numpy()[::-1]
        return data

    next(own_shop.data_dir.rglob("studies.sqlite")).unlink()
    monkeypatch.setattr(_versions.Stored, "load", with_other_test_items)
    assert results() == before
    assert all(len(trials) == 3 for trials in before)


def test_one_switch_uses_the_tuned_values_and_says_so(own_shop):
    own_shop.run("--pipeline=tuning", "--nodes=train_before_refit,tune_genetic", **SMALL)
    assert own_shop.run("--stale") == set()
    own_shop.run("--stale", "--nodes=explain_genetic", use_tuned="true", **SMALL)
    notes, tuned = (
        own_shop.load("explanations_genetic").attrs,
        own_shop.load("tuned_genetic")["values"],
    )
    assert tuned.items() <= notes["settings"].items()
    assert (notes["sources"]["population"], notes["sources"]["alpha"]) == ("tuned", "default")
