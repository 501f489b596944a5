"""What earlier stored formats lack. Their outputs are brought up to date here, as they are read.

Nothing on disk is rewritten, and no other module asks which format an output has.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.dataset

from whyrec.assembly import METHODS
from whyrec.evaluation import MEASURED
from whyrec.project._parameters import Parameters, flattened
from whyrec.runtime import concealed
from whyrec.sources import is_read

Record = dict[str, Any]

# Outputs that a node has gained, each with what is read in its place where it was never made.
# What was stored without one is whole and fresh.
GAINED_OUTPUTS: dict[str, Callable[[], Any]] = {
    "event_log": lambda: pyarrow.dataset.dataset([]),
    "served_events": lambda: pyarrow.dataset.dataset([]),
    "user_profiles": pd.DataFrame,
}
# A run of format 1 is evaluated without the tables of later methods, until they are made.
_FIRST_METHODS = ("minimal", "counter_text", "genetic", "gumbel", "counter", "random")
LATER_TABLES = {f"explanations_{name}": name for name in METHODS if name not in _FIRST_METHODS}


def upgraded_record(record: Record, output: Path) -> Record:
    """The lineage of `output`, in today's format."""
    # Up to format 2, an output that had not changed kept the number 1, so the keys tell them apart.
    if "files" not in record:
        record = _from_release_0_1(record, output)
    return _from_format_2(record) if record["format_version"] < 3 else record


def _from_release_0_1(record: Record, output: Path) -> Record:
    """It had no hashes of outputs and no sizes inside a folder. It hashed stray raw files."""
    source = record["run"]["parameters"]["source"]
    fingerprints = {
        name: value
        for name, value in record["fingerprints"].items()
        if not name.startswith("raw/") or is_read(source, name.split("/")[1])
    }
    files = {} if output.is_dir() else {output.name: {"bytes": record["bytes"], "sha256": None}}
    return record | {"fingerprints": fingerprints, "files": files}


def _from_format_2(record: Record) -> Record:
    """Format 2 stored secrets as they were, and held items out of the catalogue's lists too."""
    parameters = concealed(record["parameters"])
    if parameters.get("derived.lists.candidates") == "catalogue":
        parameters["derived.lists.histories"] = "cut short"
    return record | {"parameters": parameters}


def upgraded_output(record: Record, data: Any) -> Any:
    """What was read from an output, as today's node would have given it."""
    if record["format_version"] >= 3:
        return data
    if record["format"] == "explanations":
        data.attrs = concealed(data.attrs)
    elif record["dataset"] == "item_schema":
        data["protocol"] = "paper"
    # Format 1 explained by listings only.
    elif record["dataset"] == "pair_scores" and "half" not in data:
        unmeasured = {column: np.nan for column in MEASURED if column not in data}
        return data.assign(half="listing", **unmeasured)
    elif record["dataset"] == "metrics":
        for figures in data["explainers"].values():
            figures.setdefault("half", "listing")
    return data


def with_later_parameters(recorded: dict[str, Any], today: dict[str, Any]) -> dict[str, Any]:
    """The recorded parameters, and those of `today` that did not exist yet, at their defaults.

    So a new parameter makes nothing stale. Its default must do what was done without it.
    """
    return {name: value for name, value in _defaults().items() if name in today} | recorded


@cache
def _defaults() -> dict[str, Any]:
    # The default protocol depends on the source, but at first there was only the paper's.
    return flattened(Parameters().model_dump(mode="json")) | {"protocol": "paper"}
