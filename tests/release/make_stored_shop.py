"""Store a run on a shop's order file with a released whyrec, for the tests to open later.

From a checkout of the release, with this file copied to its top:

    PYTHONPATH=src python make_stored_shop.py format_2.tar.xz

The orders are generated. The archive also holds what the release answered about them.
"""

import os
import random
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ENVIRONMENT = """
recommender: {model: ease}
cleaning: {min_item_rows: 3, at_least: {Qty: 1}}
evaluation: {resamples: 100}
explanation:
  max_users: 3
  stability: {seeds: 2, pairs: 2}
  custom: {explainer: "mine:newest", options: {api_key: planted-in-the-old-run}}
"""
EXPLAINER = """
def newest(case, api_key):
    assert api_key == "planted-in-the-old-run"
    return case.history_edits[-1:]
"""
ANSWERS = """
import json, whyrec
run = whyrec.load("shop")
top = run.recommend("c1", candidates="sampled")
why = run.why("c1", top.item_id[0], "sampled").to_dict()
print(json.dumps({"top": top.to_dict("list"), "why": why}))
"""


def orders():
    """c1 sends p0 back, and only c2 buys `rare`."""
    draw = random.Random(0)
    lines = [
        f"c{user},p{item},Product {item},1,2025-01-{day + 1:02}"
        for user in range(1, 25)
        for day, item in enumerate(draw.sample(range(1, 45), 18))
    ]
    lines += [f"c{user},p0,Product 0,1,2025-01-01" for user in range(1, 5)]
    lines += ["c1,p0,Product 0,-1,2025-01-20", "c2,rare,A rare one,1,2025-01-02"]
    return "\n".join(["customer,sku,title,Qty,date", *lines, ""])


def main(archive):
    with tempfile.TemporaryDirectory() as name:
        project = Path(name)
        (project / "orders.csv").write_text(orders())
        (project / "mine.py").write_text(EXPLAINER)
        env = os.environ | {
            "PYTHONPATH": str(Path("src").resolve()),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

        def python(*arguments):
            command = [sys.executable, *arguments]
            return subprocess.check_output(command, cwd=project, env=env, text=True)

        python("-m", "whyrec", "init", "shop", "--interactions", "orders.csv")
        written = project / "conf/shop/parameters.yml"
        written.write_text(written.read_text().replace(str(project.resolve()), ".") + ENVIRONMENT)
        # The page is left out, because its copy of Plotly would treble the archive.
        nodes = "lay_out_paper_tables,chart_scoreboard,summarise_causes,chart_training"
        python("-m", "whyrec", "run", "--env", "shop", f"--to-nodes={nodes}")
        (project / "answers.json").write_text(python("-c", ANSWERS))
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(project, ".", filter=_anonymous)


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    main(sys.argv[1])
