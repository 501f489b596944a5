"""How each kind of output is written and read. None of them runs code when read."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import safetensors
import safetensors.numpy

from whyrec import questions
from whyrec.core import digest
from whyrec.data import TabularLayout
from whyrec.evaluation import with_added_columns
from whyrec.models import Checkpoint
from whyrec.paper import AspectMatrices, EncodedText, ItemVectors
from whyrec.project._digests import file_digest


@dataclass(frozen=True)
class Format:
    """`content` is for outputs that can differ although their inputs and parameters are equal."""

    write: Callable[[Path, Any], Any]
    read: Callable[[Path], Any]
    content: Callable[[Path], str | None] = lambda path: None


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="")


def _read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    _write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(_read_text(path))


def _write_batches(path: Path, rows: Any) -> None:
    """Takes a stream of batches, or what a user would save: what was loaded, or a frame."""
    if isinstance(rows, pd.DataFrame):
        rows = pa.Table.from_pandas(rows, preserve_index=False)
    batches = rows if isinstance(rows, pa.RecordBatchReader) else _stream(rows)
    with pq.ParquetWriter(path, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _stream(rows: Any) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_batches(rows.schema, rows.to_batches())


def _write_explanations(path: Path, table: pd.DataFrame) -> None:
    # Without pandas' own metadata, any reader gets plain types.
    notes = {"whyrec": json.dumps(table.attrs)}
    pq.write_table(
        pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata(notes), path
    )


def _read_explanations(path: Path) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        stored = file.read(use_threads=False)
    table = with_added_columns(stored).to_pandas(types_mapper=pd.ArrowDtype, use_threads=False)
    table.attrs = json.loads(stored.schema.metadata[b"whyrec"])
    return table


def _write_arrays(path: Path, arrays: dict[str, np.ndarray], about: dict[str, Any]) -> None:
    packed = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    path.write_bytes(safetensors.numpy.save(packed, {"whyrec": json.dumps(about)}))


def _read_arrays(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    with safetensors.safe_open(path, "numpy") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names}, json.loads(
            file.metadata()["whyrec"]
        )


def _write_encoded_text(path: Path, text: Any) -> None:
    if isinstance(text, EncodedText):
        shutil.copytree(text.folder, path)
    else:
        text.write(path)


def _write_vectors(path: Path, stored: ItemVectors) -> None:
    about: dict[str, Any] = vars(stored) | {"tabular": stored.tabular.to_json()}
    _write_arrays(path, {"vectors": about.pop("vectors")}, about)


def _read_vectors(path: Path) -> ItemVectors:
    arrays, about = _read_arrays(path)
    about["tabular"] = TabularLayout.from_json(about["tabular"])
    return ItemVectors(**about | arrays)


def _write_aspects(path: Path, matrices: AspectMatrices) -> None:
    about = dict(vars(matrices))
    _write_arrays(path, {name: about.pop(name) for name in ("attention", "quality")}, about)


def _read_aspects(path: Path) -> AspectMatrices:
    arrays, about = _read_arrays(path)
    return AspectMatrices(**about | arrays)


def _encoder_of(path: Path) -> str | None:
    """`auto` is one setting on every processor, but its vectors in bfloat16 are other vectors."""
    about = EncodedText(path).about
    is_rounded = about["encoder"]["precision"] == "bfloat16" and about["fingerprint"]
    return f"{about['fingerprint']}/bfloat16" if is_rounded else about["fingerprint"]


FORMATS = {
    "table": Format(lambda path, table: table.to_parquet(path, index=False), pd.read_parquet),
    "large_table": Format(_write_batches, pyarrow.dataset.dataset),
    "because": Format(_write_batches, lambda path: questions.because_frame(pq.read_table(path))),
    "explanations": Format(_write_explanations, _read_explanations),
    "json": Format(write_json, read_json),
    "tuned": Format(write_json, read_json, lambda path: digest(read_json(path)["values"])),
    "text": Format(_write_text, _read_text),
    "encoded_text": Format(_write_encoded_text, EncodedText, _encoder_of),
    "item_vectors": Format(_write_vectors, _read_vectors),
    "aspect_matrices": Format(_write_aspects, _read_aspects),
    "checkpoint": Format(
        lambda path, checkpoint: _write_arrays(path, checkpoint.weights, checkpoint.about),
        lambda path: Checkpoint(*_read_arrays(path)),
        file_digest,
    ),
}
