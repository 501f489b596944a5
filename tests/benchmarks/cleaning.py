"""The whole `data_cleaning` pipeline on a file of order lines, against pandas on the same file."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

# The least that anyone would do with the file: read it, deduplicate it and drop what is rare.
PANDAS = """
import sys, time
import pandas as pd
path, separator, user, item = sys.argv[1:]
started = time.process_time()
rows = pd.read_csv(path, sep=separator, dtype={user: str, item: str})
rows = rows.dropna(subset=[user, item]).drop_duplicates([user, item])
sizes = {name: rows.groupby(name)[name].transform("size") for name in (user, item)}
rows = rows[(sizes[user] >= 5) & (sizes[item] >= 10)]
print(time.process_time() - started)
"""


def _whyrec(folder, *arguments):
    """CPU seconds and peak gigabytes, with the start of Python."""
    command = [sys.executable, "-m", "whyrec", *arguments]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def cleaning(raw):
    """`raw` is a delimited file whose user and item `init` finds unasked."""
    path = str(Path(raw).resolve())
    with tempfile.TemporaryDirectory() as folder:
        seconds, memory = _whyrec(folder, "init", "timed", "--interactions", path)
        print(f"  init: {seconds:.1f} CPU s, {memory:.1f} GB", flush=True)
        schema = yaml.safe_load(Path(folder, "conf/timed/parameters.yml").read_text("utf-8"))
        seconds, memory = _whyrec(folder, "run", "--env", "timed", "--pipeline=data_cleaning")
    form = schema["files"]["separator"], schema["columns"]["user_id"], schema["columns"]["item_id"]
    plain = float(subprocess.check_output([sys.executable, "-c", PANDAS, path, *form]))
    print(f"  data_cleaning: {seconds:.1f} CPU s, {memory:.1f} GB")
    print(f"  pandas, once imported: {plain:.1f} CPU s. The ratio is {seconds / plain:.1f}.")
