"""Store a small run with a released whyrec, for the tests to open in every later one.

From a checkout of the release, with this file copied to its top:

    PYTHONPATH=src python make_stored_run.py format_1.tar.xz

The corpus is generated. The archive also holds what the release answered about it.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

# A folder's full path would be stored, so the encoder is read from a cache under this name.
ENCODER = "tiny/encoder"
REVISION = "0" * 40
ENVIRONMENT = f"""
encoder: {{model: {ENCODER}}}
cleaning: {{min_item_rows: 1}}
training: {{epochs: 2}}
evaluation: {{resamples: 100}}
explanation:
  max_users: 3
  methods: [minimal, counter_text, genetic, gumbel, random]
  stability: {{seeds: 2, pairs: 2}}
  gumbel: {{beta: 1}}
"""
ANSWERS = """
import json, whyrec
run = whyrec.load("mine")
top = run.recommend("U0001")
explanation = run.explain("U0001", top.item_id[0]).to_dict()
print(json.dumps({"top": top.to_dict("list"), "explanation": explanation}))
"""


def main(archive):
    from tests.support import make_tiny_encoder
    from whyrec.sources import GeneratorSettings, generate

    with tempfile.TemporaryDirectory() as name:
        cache, project = Path(name, "cache"), Path(name, "project")
        cached = cache / f"models--{ENCODER.replace('/', '--')}"
        encoder = make_tiny_encoder(cached / "snapshots" / REVISION, width=4)
        (cached / "refs").mkdir()
        (cached / "refs/main").write_text(REVISION)
        generate(GeneratorSettings(users=14, items=48), project / "raw")
        env = os.environ | {"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}
        env["PYTHONPATH"] = str(Path("src").resolve())

        def python(*arguments):
            command = [sys.executable, *arguments]
            return subprocess.check_output(command, cwd=project, env=env, text=True)

        python("-m", "whyrec", "init", "mine", "--from", "amazon", "--raw", "raw")
        written = project / "conf/mine/parameters.yml"
        relative = written.read_text().replace(str((project / "raw").resolve()), "raw")
        written.write_text(relative + ENVIRONMENT)
        # The page is left out, because its copy of Plotly would treble the archive.
        nodes = "lay_out_paper_tables,chart_scoreboard,summarise_causes,chart_training"
        python("-m", "whyrec", "run", "--env", "mine", f"--to-nodes={nodes}")
        (project / "answers.json").write_text(python("-c", ANSWERS))
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(project, ".", filter=_anonymous)
            tar.add(encoder, ENCODER, filter=_anonymous)


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    main(sys.argv[1])
