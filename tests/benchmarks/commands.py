"""The command line's processor time, from the start of a process to its end."""

import json
import os
import subprocess
import sys

import numpy as np

_ROUNDS = 7


def _seconds(commands):
    """They run at the same time, so that all meet the same machine."""
    started = [
        subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        for arguments in commands.values()
    ]
    results = [os.wait4(process.pid, 0) for process in started]
    assert not any(status for _, status, _ in results)
    return [usage.ru_utime + usage.ru_stime for _, _, usage in results]


def _report(commands, rounds):
    # The first round fills the caches of files and of bytecode.
    seconds = np.array([_seconds(commands) for _ in range(1 + rounds)])[1:]
    ratios = np.median(seconds / seconds[:, :1], 0)
    for name, median, ratio in zip(commands, np.median(seconds, 0), ratios, strict=True):
        print(f"  {name}: {median:.2f} s, {ratio:.2f} of the first", flush=True)


def commands(corpus):
    """The corpus needs the experiments `main` (the network) and `ease`."""
    user = corpus.fresh()._model.histories.user_ids[0]

    def command(*arguments):
        return ["-m", "whyrec", *arguments, "--corpus", corpus.name, "--data-dir", corpus.data_dir]

    def at_rank(rank, experiment):
        listed = command("recommend", user, "-k", str(rank), "--experiment", experiment, "--json")
        return json.loads(subprocess.check_output([sys.executable, *listed]))[-1]["item_id"]

    quick = {
        "importing pandas": ["-c", "import pandas"],
        "recommend": command("recommend", user),
        "why, EASE": command("why", user, at_rank(1, "ease"), "--experiment", "ease"),
        "why-not, EASE": command("why", user, at_rank(40, "ease"), "--experiment", "ease"),
    }
    _report(quick, _ROUNDS)
    outside = at_rank(40, "main")
    slow = {
        "explain, why-not": command("explain", user, outside),
        "why": command("why", user, at_rank(1, "main")),
        "why-not": command("why", user, outside),
    }
    _report(slow, 1)
