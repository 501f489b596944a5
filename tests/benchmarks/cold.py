"""A first run from raw files, in each precision of the encoder. See docs/performance.md."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import psutil
import yaml

_METHODS = ["minimal", "counter_text", "genetic", "gumbel", "counter", "random"]


def cold_run(folder, raw, encoder):
    """The CPU seconds of each node, and the run's metrics."""
    parameters = {"source": "amazon", "generator": {"kind": None}, "raw": str(raw)}
    parameters |= {"corpus": raw.name, "explanation": {"methods": _METHODS}, "encoder": encoder}
    (folder / "conf/cold").mkdir(parents=True)
    (folder / "conf/cold/parameters.yml").write_text(yaml.safe_dump(parameters))
    settings = {"PYTHONUNBUFFERED": "1"}
    settings |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    process = psutil.Popen(
        [sys.executable, "-m", "whyrec", "run", "--env", "cold"],
        cwd=folder,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        text=True,
    )
    seconds, node, before = {}, "start", 0.0
    for line in process.stdout:
        now = sum(process.cpu_times()[:2])
        seconds[node], before = seconds.get(node, 0) + now - before, now
        if line.startswith("  ") and line.strip().isidentifier():
            node = line.strip()
    seconds["end"] = sum(process.cpu_times()[:2]) - before
    if process.wait():
        raise click.ClickException(f"The run in {folder} failed.")
    (metrics,) = folder.glob("data/08_reporting/*/main/metrics.json/*/metrics.json")
    return seconds, json.loads(metrics.read_text())


@click.command()
@click.argument("raw", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--keep", type=click.Path(resolve_path=True), help="A new folder for the outputs.")
def main(raw, keep):
    """Run the Amazon files in RAW in both precisions at once, on a core each."""
    sides = ("auto", "float32")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(sides)) as pool:
        runs = [
            pool.submit(cold_run, Path(keep or scratch, name), raw, {"precision": name})
            for name in sides
        ]
        seconds, metrics = zip(*(run.result() for run in runs), strict=True)

    def row(label, cells, form):
        print(f"{label:28}", *(f"{cell:>9{form}}" for cell in cells))

    row("CPU seconds", sides, "")
    for node in seconds[0] | seconds[1]:
        if max(side.get(node, 0) for side in seconds) >= 3:
            row(node, [side.get(node, 0) for side in seconds], ".0f")
    totals = [sum(side.values()) for side in seconds]
    row("all", totals, ".0f")
    row("speed", [totals[0] / total for total in totals], ".2f")
    row("NDCG", [side["recommender"]["ndcg"] for side in metrics], ".3f")
    for method in _METHODS:
        rates = [side["explainers"][method]["verified_rate"] for side in metrics]
        row(f"verified, {method}", rates, ".1%")


if __name__ == "__main__":
    main()
