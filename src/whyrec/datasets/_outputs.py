"""Versioned outputs that are saved atomically, with their lineage. Subclasses add previews."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow.parquet as pq
from kedro.io import AbstractVersionedDataset, Version
from kedro_datasets._typing import HTMLPreview, JSONPreview, PlotlyPreview, TablePreview

from whyrec.core import WhyrecError
from whyrec.project import Origin, Stored, StoredRecommender, save, versions_of
from whyrec.reporting import without_scripts


class OutputDataset(AbstractVersionedDataset[Any, Any]):
    """An output that a run saves whole, as `NAME/<time>/NAME`, beside its `lineage.json`.

    Args:
        filepath: The path of `NAME`.
        format: How it is written, such as "text" (the default), "table" or "json".
        version: Kedro's choice of the versions to load and save.
        metadata: Kedro's own, such as the layer that kedro-viz shows.

    Example:
        >>> datasets.OutputDataset(filepath=f"{reports}/causes.csv").load().splitlines()[0]
        'method,item_id,kind,feature,pairs'
    """

    _default_format = "text"

    def __init__(
        self,
        *,
        filepath: str,
        format: str | None = None,
        version: Version | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(PurePosixPath(filepath), version or Version(None, None))
        self._format = format or self._default_format
        self._planned: tuple[str, Origin] | None = None
        self._stand_in: Any = None
        self.metadata = metadata

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "format": self._format}

    def _get_versions(self) -> list[str]:
        return [stored.path.as_posix() for stored in self._history()]

    def _history(self) -> list[Stored]:
        return versions_of(Path(self._filepath))

    def _at(self, version: str) -> Stored:
        return Stored(Path(self._get_versioned_path(version)).parent)

    def _read_from(self, stored: Stored | None) -> None:
        self._version = Version(stored.version if stored else "none", self.resolve_save_version())
        self._stand_in = None

    def _read_instead(self, stand_in: Any) -> None:
        self._stand_in = stand_in

    def _will_hold(self, name: str, origin: Origin) -> Stored:
        """Whatever another run saves meanwhile, this run reads what it wrote."""
        target = self._at(self.resolve_save_version() or "")
        self._planned = name, origin
        self._read_from(target)
        return target

    def _stored(self) -> Stored:
        return Stored(Path(self._get_load_path()).parent)

    def _exists(self) -> bool:
        return self._stored().path.exists()

    def load(self) -> Any:
        return self._stored().load() if self._stand_in is None else self._stand_in

    def save(self, data: Any) -> None:
        if self._planned is None:
            raise WhyrecError(f"Only a run can save {self._filepath.name}: it needs a lineage.")
        name, origin = self._planned
        save(self._stored(), name, self._format, data, origin)


class TableDataset(OutputDataset):
    """A Parquet table, with a preview of its first rows.

    It takes the arguments of `OutputDataset`.

    Example:
        >>> "verified" in datasets.TableDataset(filepath=f"{reports}/pair_scores.parquet").load()
        True
    """

    _default_format = "table"

    def preview(self, nrows: int = 10) -> TablePreview:
        file = pq.ParquetFile(self._stored().path)
        rows: list[dict[str, Any]] = next(
            (batch.to_pylist() for batch in file.iter_batches(nrows)), []
        )
        cells = [[_short(value) for value in row.values()] for row in rows]
        return TablePreview(
            {"index": list(range(len(rows))), "columns": file.schema_arrow.names, "data": cells}
        )


def _short(value: Any) -> str:
    text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
    return text if len(text) <= 200 else text[:200] + "…"


class JSONDataset(OutputDataset):
    """A JSON value, with a preview.

    It takes the arguments of `OutputDataset`.

    Example:
        >>> datasets.JSONDataset(filepath=f"{reports}/metrics.json").load()["top_k"]
        5
    """

    _default_format = "json"

    def preview(self) -> JSONPreview:
        return JSONPreview(json.dumps(self.load()))


class TunedDataset(JSONDataset):
    """A study's best values. Loads as no values until tuning has run.

    It takes the arguments of `OutputDataset`.

    Example:
        >>> datasets.TunedDataset(filepath=f"{models}/tuned_genetic.json").load()
        {'values': {}}
    """

    _default_format = "tuned"

    def load(self) -> Any:
        return self._stored().load() if self.exists() else {"values": {}}


class ChartDataset(OutputDataset):
    """A Plotly figure as JSON, with a preview.

    It takes the arguments of `OutputDataset`.

    Example:
        >>> list(datasets.ChartDataset(filepath=f"{reports}/size_chart.json").load())
        ['data', 'layout']
    """

    _default_format = "json"

    def preview(self) -> PlotlyPreview:
        return PlotlyPreview(self.load())


class PageDataset(OutputDataset):
    """An HTML page, with a preview.

    It takes the arguments of `OutputDataset`.

    Example:
        >>> "<title>whyrec" in datasets.PageDataset(filepath=f"{reports}/report.html").load()
        True
    """

    def preview(self) -> HTMLPreview:
        return HTMLPreview(without_scripts(self.load()))


class RecommenderDataset(OutputDataset):
    """Saves a checkpoint, and loads it together with the features that it was trained on.

    It takes the arguments of `OutputDataset`.

    Example:
        >>> path = f"{models}/recommender.safetensors"
        >>> datasets.RecommenderDataset(filepath=path).load().checkpoint.about["name"]
        'network'
    """

    _default_format = "checkpoint"

    def load(self) -> Any:
        return StoredRecommender(self._stored())

    def preview(self) -> JSONPreview:
        return JSONPreview(json.dumps(self.load().checkpoint.about))
