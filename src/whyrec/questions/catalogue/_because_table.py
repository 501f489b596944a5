"""The rows of `because`, as a frame and as a file."""

import os
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


def because_frame(rows: pa.Table) -> pd.DataFrame:
    """A rank stays a whole number, though some are missing."""
    return rows.to_pandas().astype({"rank_without": "Int64"})


def write_because(rows: pa.RecordBatchReader, path: Path) -> dict[str, int]:
    """Counts the rows by what their line is. A failed night leaves the last night's file."""
    counts: Counter[str] = Counter()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with pq.ParquetWriter(partial, rows.schema) as writer:
            for batch in rows:
                writer.write_batch(batch)
                both = zip(
                    *(batch[n].to_pylist() for n in ("why_no_line", "decisive")), strict=True
                )
                counts.update(why or ("decisive" if does else "not decisive") for why, does in both)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return dict(counts.most_common())
