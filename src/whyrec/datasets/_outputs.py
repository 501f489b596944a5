"""Versioned outputs that are saved atomically, with their lineage. Subclasses add previews."""

import html
import inspect
import json
import textwrap
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from kedro.io import AbstractVersionedDataset, Version
from kedro.io.core import VersionNotFoundError
from kedro_datasets._typing import HTMLPreview, JSONPreview, PlotlyPreview, TablePreview

from whyrec.core import WhyrecError
from whyrec.datasets._previews import page_preview, table_preview
from whyrec.project import Origin, Stored, StoredRecommender, save, versions_of


class SessionVersions(Protocol):
    """What a session's parameters mean for one dataset."""

    def matching(self, history: list[Stored]) -> Stored:
        """Raises `VersionNotFoundError`, with the reason, if no version was made with them."""

    def why_stale(self, stored: Stored) -> str | None: ...

    def origin(self) -> tuple[str, Origin]: ...


class OutputDataset(AbstractVersionedDataset[Any, Any]):
    """An output that a run saves whole, as `NAME/<time>/NAME`, beside its `lineage.json`.

    In a session's catalog, it loads the version that was made with the session's parameters.

    Args:
        filepath: The path of `NAME`.
        format: How it is written, such as "text" (the default), "table" or "json".
        version: Kedro's choice of the versions to load and save.
        metadata: Kedro's own, such as the layer that kedro-viz shows.

    Examples:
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
        self._session: SessionVersions | None = None
        self._just_saved: str | None = None
        self.metadata = metadata

    def __init_subclass__(cls, **options: Any) -> None:
        # Kedro would wrap an inherited `save` again, and each wrapper takes its own version.
        cls.save = inspect.unwrap(cls.save)  # type: ignore[method-assign]
        super().__init_subclass__(**options)

    @property
    def filepath(self) -> str:
        """The file that it loads, or else the folder of its versions."""
        return (self._stored().path if self.exists() else self._filepath).as_posix()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "format": self._format}

    def _follow(self, session: SessionVersions) -> None:
        """Outside a run, `session` chooses the version to load, and each save gets its own time."""
        self._session = session
        self._version = Version(self._version.load if self._version else None, None)

    def _fetch_latest_load_version(self) -> str:
        if self._session is None:
            return super()._fetch_latest_load_version()
        # Kedro checks that a load would give what it has just saved.
        saved, self._just_saved = self._just_saved, None
        return saved or self._session.matching(self._history()).version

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
        self._write(data)

    def _write(self, data: Any) -> None:
        planned = self._planned or (self._session.origin() if self._session else None)
        if planned is None:
            raise WhyrecError(
                f"{self._filepath.name} needs a lineage. Save it in a run, or through the catalog"
                " of a KedroSession."
            )
        target = self._at(self.resolve_save_version() or "")
        save(target, planned[0], self._format, data, planned[1])
        self._just_saved = target.version

    def _why_absent(self) -> str | None:
        """kedro-viz would hide the error, so a preview shows it instead."""
        try:
            self._stored().check_whole()
        except (VersionNotFoundError, WhyrecError) as error:
            return str(error)
        return None

    def _stale_note(self) -> str | None:
        why = self._session.why_stale(self._stored()) if self._session else None
        return why and f"This is out of date, as {why}."

    def _json_preview(self, read: Callable[[], Any]) -> JSONPreview:
        if note := self._why_absent():
            return JSONPreview(json.dumps({"no preview": note}))
        stale = self._stale_note()
        return JSONPreview(json.dumps({"stale": stale, "stored": read()} if stale else read()))


class TableDataset(OutputDataset):
    """A Parquet table, with a preview of its first rows.

    It takes the arguments of `OutputDataset`.

    Examples:
        >>> "verified" in datasets.TableDataset(filepath=f"{reports}/pair_scores.parquet").load()
        True
    """

    _default_format = "table"

    def preview(self, nrows: int = 10) -> TablePreview:
        if note := self._why_absent():
            lines = [[line] for line in textwrap.wrap(note, 50)]
            return TablePreview(
                {"index": list(range(len(lines))), "columns": ["No preview"], "data": lines}
            )
        return TablePreview(table_preview(self._stored(), nrows, self._stale_note()))


class JSONDataset(OutputDataset):
    """A JSON value, with a preview.

    It takes the arguments of `OutputDataset`.

    Examples:
        >>> datasets.JSONDataset(filepath=f"{reports}/metrics.json").load()["top_k"]
        5
    """

    _default_format = "json"

    def preview(self) -> JSONPreview:
        return self._json_preview(self.load)


class TunedDataset(JSONDataset):
    """A study's best values. Loads as no values until tuning has run.

    It takes the arguments of `OutputDataset`.

    Examples:
        >>> datasets.TunedDataset(filepath=f"{models}/tuned_genetic.json").load()
        {'values': {}}
    """

    _default_format = "tuned"

    def load(self) -> Any:
        return self._stored().load() if self.exists() else {"values": {}}


class ChartDataset(OutputDataset):
    """A Plotly figure as JSON, with a preview.

    It takes the arguments of `OutputDataset`.

    Examples:
        >>> list(datasets.ChartDataset(filepath=f"{reports}/size_chart.json").load())
        ['data', 'layout']
    """

    _default_format = "json"

    def preview(self) -> PlotlyPreview:
        absent, hidden = self._why_absent(), {"visible": False}
        empty = {"data": [], "layout": {"xaxis": hidden, "yaxis": hidden}}
        figure: dict[str, Any] = empty if absent else self.load()
        if note := absent or self._stale_note():
            text = "<br>".join(map(html.escape, textwrap.wrap(note, 50)))
            middle = {"x": 0.5, "y": 0.5, "xref": "paper", "yref": "paper", "showarrow": False}
            figure["layout"]["annotations"] = [middle | {"text": text}]
        return PlotlyPreview(figure)


class PageDataset(OutputDataset):
    """An HTML page, with a preview.

    It takes the arguments of `OutputDataset`.

    Examples:
        >>> "<title>whyrec" in datasets.PageDataset(filepath=f"{reports}/report.html").load()
        True
    """

    def preview(self) -> HTMLPreview:
        if note := self._why_absent():
            return HTMLPreview(f"<p>{html.escape(note)}</p>")
        return HTMLPreview(page_preview(self.load(), self._stale_note()))


class RecommenderDataset(OutputDataset):
    """Saves a checkpoint, and loads it together with the features that it was trained on.

    It takes the arguments of `OutputDataset`.

    Examples:
        >>> path = f"{models}/recommender.safetensors"
        >>> datasets.RecommenderDataset(filepath=path).load().checkpoint.about["name"]
        'network'
    """

    _default_format = "checkpoint"

    def load(self) -> Any:
        return StoredRecommender(self._stored())

    def save(self, data: Any) -> None:
        self._write(data.checkpoint if isinstance(data, StoredRecommender) else data)

    def preview(self) -> JSONPreview:
        return self._json_preview(lambda: self.load().checkpoint.about)
