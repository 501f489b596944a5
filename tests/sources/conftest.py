from dataclasses import dataclass

import pandas as pd
import pytest

from whyrec.data import ColumnSettings, FileSettings
from whyrec.sources import CleaningSettings, Survey, TablesSource, clean_corpus


@dataclass
class Cleaned:
    survey: Survey
    rows: pd.DataFrame
    items: pd.DataFrame
    kinds: dict
    report: dict
    corpus: object

    @property
    def pairs(self):
        return list(zip(self.rows.user_id, self.rows.item_id, strict=True))

    @property
    def notes(self):
        return "\n".join(self.survey.notes)

    @property
    def days(self):
        return list(pd.to_datetime(self.rows.timestamp, unit="s").dt.strftime("%Y-%m-%d"))


@pytest.fixture(scope="session")
def cleaned(tmp_path_factory):
    """Saves `tables`, surveys them as `init` does, and cleans them by the schema that it gives."""

    def clean(tables, files=(), columns=(), **cleaning):
        folder = tmp_path_factory.mktemp("raw")
        for name, content in tables.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if callable(content):
                content(folder / name)
            else:
                (folder / name).write_bytes(content.encode() if type(content) is str else content)
        survey = Survey(
            folder, FileSettings.parse(dict(files)), ColumnSettings.parse(dict(columns))
        )
        written = ColumnSettings.parse(survey.columns.model_dump())
        saved = FileSettings.parse(survey.files.model_dump())
        source = TablesSource(folder, cleaning.get("skip_broken_lines", False), written, saved)
        corpus = clean_corpus(
            source, CleaningSettings(min_user_rows=1, min_item_rows=1, **cleaning), "shop", written
        )
        rows, items = corpus.interactions.read_pandas(), corpus.listings.set_index("item_id")
        return Cleaned(survey, rows, items, corpus.schema["fields"], corpus.report, corpus)

    return clean
