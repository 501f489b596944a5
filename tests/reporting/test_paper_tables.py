import csv
import io
import os
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrec.reporting import paper_csv, paper_latex, paper_markdown, paper_rows
from whyrec.reporting._latex import latex_text
from whyrec.reporting._tables import markdown_text

HOSTILE = r"[a]*50% $x^2_y$ & #1 {~} \input{secret} <b>|é--玩具"


def run(found, ndcg=0.2, **more):
    own = {"found_rate": 1.0, "stored_found_rate": found, "verified_rate": 0.5, "size": 2.0}
    own["half"] = "listing"
    own["intervals"] = {"verified_rate": [0.4, 0.6], "size": [2.0, 2.0]}
    return {
        "paper": "cds",
        "recommender": {"ndcg": ndcg, "intervals": {"model": [0.1, 0.3]}},
        "explainers": {"genetic": own | more, "history": {"half": "history"}},
    }


def test_one_seed_has_its_intervals_over_users_and_the_papers_row():
    lines = paper_markdown(paper_rows("a/b", [run(0.75)])).splitlines()
    ours = "0.200 (0.100 to 0.300) | 2.00 | 75.0% | n/a | 50.0% (40.0% to 60.0%)"
    assert lines[lines.index(f"| a/b | genetic | {ours} |") + 1] == (
        "| the paper's cds | genetic | 0.712 | 7.32 | 95.0% | 0.470 | n/a |"
    )
    assert "history" not in "".join(lines)


def test_seeds_are_joined_into_a_mean_a_spread_and_students_interval():
    rows = paper_rows("a/b", [run(0.8, 0.20, pn=1), run(0.9, 0.21), run(1.0, 0.22, pn=1)])
    ours, theirs = csv.DictReader(io.StringIO(paper_csv(rows)))
    # From a table of Student's t: 4.303 for two degrees of freedom.
    reach = 4.303 * 0.01 / 3**0.5
    expected = {"NDCG": 0.21, "NDCG sd": 0.01, "NDCG low": 0.21 - reach, "NDCG high": 0.21 + reach}
    expected |= {"Exp Found Rate": 0.9, "Exp Found Rate high": 1, "Verified sd": 0, "Seeds": 3}
    assert {name: float(ours[name]) for name in expected} == pytest.approx(expected, abs=1e-5)
    assert (ours["PN"], theirs["Seeds"]) == ("", "")
    assert "| a/b, 3 seeds | genetic | 0.210 ± 0.010 (0.185 to 0.235) |" in paper_markdown(rows)


def test_a_rate_that_is_not_the_papers_says_so():
    text = paper_markdown(paper_rows("old/main", [run(None)]))
    assert "| 100.0% |" in text
    assert "For old/main that test was not made" in text


@given(st.text(HOSTILE + "`\n\t\x00\u0301ǖß±"))
def test_any_text_becomes_plain_latex_and_one_markdown_cell(text):
    known = r"\\text[a-z]+\{\}|\\[#$%&_{}]|\\[`'^~\"rvc]\{[a-zA-Z]\}|\{[\[*]?\}|\$\\pm\$"
    assert re.fullmatch(r"[ -~]*", latex := latex_text(text))
    assert not re.search(r"[\\{}$&#%_^~\[*]", re.sub(known, "", latex))
    cell = markdown_text(text)
    assert not re.search(r"[|<`*\[\n]", re.sub(r"\\.", "", cell))
    assert re.sub(r"\\(.)", r"\1", cell) == " ".join(text.split())


@pytest.mark.skipif(not shutil.which("pdflatex") and "CI" not in os.environ, reason="no pdflatex")
def test_the_latex_compiles_whatever_a_corpus_is_called(tmp_path):
    rows = [*paper_rows(HOSTILE, [run(None)]), *paper_rows("a/b", [run(0.8), run(0.9)])]
    (tmp_path / "tables.tex").write_text(paper_latex(rows), encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "tables.tex"]
    result = subprocess.run(command, cwd=tmp_path, input="", capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_table_1_counts_the_corpus_beside_the_papers(venues):
    rows, splits = venues.load("interactions").to_table().to_pandas(), venues.load("splits")
    sizes = rows.groupby("user_id").size()
    tested = sizes[sizes > 15]
    counts = (len(sizes), rows.item_id.nunique(), len(rows), len(venues.load("tips")))
    counts += (6 * (tested - 10).sum(), len(tested))
    assert len(tested) == splits[splits.split == "test"].user_id.nunique()
    lines = venues.load("paper_corpus").splitlines()
    assert f"| demo_venues | {' | '.join(f'{n:,}' for n in counts)} |" in lines
    assert "| the paper's cds | 11,467 | 11,677 | 224,090 | n/a | 686,172 | 3,631 |" in lines


def test_a_worked_example_sets_each_answer_beside_the_users_review(shop):
    examples = shop.load("paper_examples").split("| Example ")[1:]
    reviews = shop.load("interactions").to_table().to_pandas().set_index(["user_id", "item_id"])
    cells = [dict(re.findall(r"\| (.+?) \| (.*) \|", example)) for example in examples]
    assert len({example["user_id"] for example in cells}) == 2
    for example in cells:
        key = example["user_id"], example["item_id"]
        assert example["user's review"] == reviews.text[key]
        assert "history" not in example
        for method in ("counter", "counter_text", "genetic", "gumbel"):
            row = shop.load(f"explanations_{method}").set_index(["user_id", "item_id"]).loc[key]
            assert (example[method] == "no explanation found") != row.found
            for edit in row.edits:
                named = (
                    edit["field"].removeprefix("aspect.") if method == "counter" else edit["before"]
                )
                assert named in example[method]
