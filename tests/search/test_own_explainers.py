"""Other people's explainers: what they may ask for, and that the verifier takes no one's word."""

import ast
import random
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import whyrec
from tests.support import REPOSITORY
from whyrec import Edit, Proposal

OWN = runpy.run_path(str(REPOSITORY / "docs/own_explainers.py"))
WORLD = runpy.run_path(str(REPOSITORY / "docs/example_shop.py"))
ENAMEL, BREAD, BIN = WORLD["case"].edits[:3]
FLOUR_TIN, TEA_CADDY = WORLD["case"].history_edits


def test_a_gradient_explainer_joins_the_pipelines_scoreboard_beside_another(
    own_shop, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    module = Path(shutil.copy(REPOSITORY / "docs/own_explainers.py", tmp_path))
    own = {
        "explanation__custom__explainers__saliency": "own_explainers:saliency",
        "explanation__custom__explainers__single": "own_explainers:best_single_edit",
    }
    own_shop.run("--stale", **own)
    metrics = own_shop.load("metrics")
    board = metrics["explainers"]
    assert board["saliency"]["verified_rate"] > 0.9
    assert board["saliency"]["planted_precision"] > 3 * board["random"]["planted_precision"]
    assert board["single"]["verified_rate"] >= board["minimal"]["verified_within"]["1"] > 0
    assert metrics["differences"]["saliency - single"]["verified_rate"]["pairs"] == 40
    assert '<th scope="row">saliency</th>' in own_shop.load("report")
    assert (
        whyrec.load(data_dir=own_shop.data_dir).explain("U0001", "B00001", "single").method
        == "single"
    )
    module.write_text(module.read_text() + "# edited\n")
    assert "own_explainers:saliency" in own_shop.refusal("--pipeline=evaluation", **own)
    taken = own_shop.refusal(explanation__custom__explainers__random="own_explainers:saliency")
    assert "name of a built-in method" in taken


def test_the_gradient_and_the_moves_predict_the_shortcuts_own_scores(venues_run):
    case = WORLD["case_of"](
        venues_run, venues_run.users[0], venues_run.recommend(venues_run.users[0]).item_id[0]
    )
    vectors, moves = case.vectors, case.vectors.moves(case.edits)
    # Steps this short pass few of the network's kinks.
    steps = 0.01 * moves[np.abs(moves).max(1) > 0]
    steps *= np.minimum(1, 0.002 / np.linalg.norm(steps, axis=1, keepdims=True))
    rises = vectors.gaps(vectors.point + steps) - vectors.gaps(vectors.point)
    assert np.corrcoef(steps @ vectors.gradient(), rises)[0, 1] > 0.99
    assert np.linalg.norm(steps @ vectors.gradient()) == pytest.approx(
        np.linalg.norm(rises), rel=0.1
    )
    # No word's vector depends on a category, day or number, so for those the estimate is exact.
    others = [n for n, edit in enumerate(case.edits) if edit.kind != "remove"]
    real = case.gaps([[case.edits[n]] for n in others])
    np.testing.assert_allclose(vectors.gaps(vectors.point + moves[others]), real, atol=1e-3)


def test_a_missing_shortcut_is_said_plainly_and_skips_only_that_explainer():
    with pytest.raises(whyrec.MissingShortcut, match="scores only"):
        WORLD["run"].explain("ann", 3, OWN["saliency"])
    board = WORLD["run"].scoreboard([OWN["saliency"], OWN["best_single_edit"], "genetic"])
    assert list(board.pairs) == [0, 4, 0]
    assert "scores only" in board.skipped["saliency"]
    with pytest.raises(whyrec.WhyrecError, match="'<lambda>' is taken"):
        WORLD["run"].scoreboard([lambda case: None, lambda case: []])


def test_the_built_in_searches_use_only_what_a_users_own_can():
    source = Path(whyrec.__file__).parent
    searches = [*source.glob("methods/**/_*.py"), *source.glob("paper/methods/_*.py")]
    assert len(searches) > 20
    for module in (*searches, source / "search/_record.py", source / "search/_steps.py"):
        for node in ast.walk(ast.parse(module.read_text())):
            if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
                assert ast.unparse(node.value) in ("self", "super()"), (
                    f"{module}: {ast.unparse(node)}"
                )


@pytest.mark.parametrize(
    ("edits", "why"),
    [
        ([BREAD], "do not cross"),
        ([ENAMEL, BREAD, BIN], "empty the item"),
        ([ENAMEL, ENAMEL], "the same thing"),
        ([replace(ENAMEL, end=12)], "not allowed"),
        ([replace(ENAMEL, kind="replace", after="two words")], "not allowed"),
        ([Edit("category", "brand", "Harbor", "Nobody")], "not allowed"),
        ([Edit("number", "price", "18.0", "900.0")], "not allowed"),
        ([Edit("number", "price", "17.0", "16.0")], "not allowed"),
        ([Edit("number", "price", "18.0", "cheap")], "not allowed"),
        ([Edit("aspect", "price", "18.0", "16.0")], "not allowed"),
        ([Edit("number", "item_id", "3", "6")], "not allowed"),
        ([TEA_CADDY], "do not cross"),
        ([FLOUR_TIN, TEA_CADDY], "empty the history"),
        ([Edit("history", "history", "4", None)], "not allowed"),
        ([Edit("history", "history", None, "3")], "not allowed"),
    ],
)
def test_the_verifier_rejects_what_does_not_work_or_is_not_allowed(edits, why):
    result = WORLD["run"].explain("ann", 3, lambda case: edits)
    assert (result.found, result.verified, result.edits, result.proof) == (False, False, (), None)
    assert why in result.reason


def test_an_explainer_cannot_widen_its_constraints_or_vouch_for_itself():
    def widens(case):
        case.allowed.removable = np.arange(3)
        return [ENAMEL]

    run = WORLD["run"]
    assert not run.explain("ann", 3, widens, constraints={"locked_words": ["enamel"]}).verified
    boast = Proposal([ENAMEL, BIN], alternatives=([BREAD], [ENAMEL]), sufficient=("2",))
    result = run.explain("ann", 3, lambda case: boast)
    assert (result.verified, result.proof) == (True, None)
    assert (result.alternatives, result.sufficient) == (((ENAMEL,),), ())


def test_a_history_edit_moves_the_rivals_too_and_may_stand_beside_another_edit():
    result = WORLD["run"].explain("ann", 3, lambda case: [FLOUR_TIN, BIN])
    assert (result.rank_after, result.score_after) == (5, pytest.approx(-0.18))

    # With an oak board in her past, the oak board and tray pass the bin, whose own score stays.
    def add_board(case):
        return [Edit("history", "history", None, "5")]

    # In the catalogue, she would then have the tray, and it would be no rival.
    assert not WORLD["run"].explain("ann", 3, add_board).verified
    added = WORLD["run"].explain("ann", 3, add_board, candidates=[3, 4, 5, 6])
    assert (added.verified, added.rank_after, added.score_after) == (True, 3, added.score_before)


def remembers(batch):
    return [case.edits[n % 2 :][:1] for n, case in enumerate(batch)]


@pytest.mark.parametrize(
    ("explainer", "message"),
    [
        (lambda case: case.edits[0], "must return a list"),
        (lambda case: [Edit("number", "price", 1.0, 2.0)], "strings or None"),
        (whyrec.Explainer("short", lambda batch: []), "one answer for each case"),
        (lambda case: random.sample(case.edits, 1), "two answers for one pair"),
        (whyrec.Explainer("remembers", remembers), "depends on the other pairs"),
        (lambda case: case.allowed.removals([0]), "breaks the constraints"),
    ],
)
def test_the_check_finds_what_is_wrong_with_an_explainer(explainer, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        whyrec.check_explainer(explainer)


def test_sound_explainers_pass_the_check(shop_run):
    whyrec.check_explainer(OWN["saliency"], shop_run, max_users=1, most=3)
    for explainer in (OWN["best_single_edit"], "minimal", "random"):
        whyrec.check_explainer(explainer, max_users=2)
