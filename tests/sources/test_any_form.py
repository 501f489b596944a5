"""A random table, saved in a random form, gives the same rows or a message that names the cause."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime, timedelta

import pandas as pd
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from whyrec import WhyrecError

IDS = st.sampled_from(["007", "7", "12E3", "NA", "null", "-a", "a b", "é1", "${x}", "1.5", "x;y"])
WORDS = st.sampled_from(["Café", "oak", '12"', "tin,", "a;b", "mug", "l'eau", "R&D", "#1", "\\"])
TITLES = st.lists(WORDS, min_size=1, max_size=4).map(lambda words: " ".join(["Big", *words]))
ITEMS = st.dictionaries(IDS, st.tuples(TITLES, st.integers(1, 10**7)), min_size=1, max_size=5)
MINUTES = st.integers(0, 3_000_000)
HEADERS = [
    ("user_id", "item_id", "timestamp", "title", "price"),
    ("CustomerID", "StockCode", "InvoiceDate", "Description", "UnitPrice"),
    (" Member No", "Product ID", "Created at", "Product name", "Price (EUR)"),
]
# How a time is written, under the `columns.date_format` that reads it.
TIMES = {
    "epoch": lambda t: int(t.timestamp()),
    "iso": datetime.isoformat,
    "spreadsheet": lambda t: round(t.timestamp() / 86_400 + 25_569, 8),
} | {
    pattern: lambda t, pattern=pattern: t.strftime(pattern)
    for pattern in (
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d. %m. %Y %H:%M",
        "%Y%m%d%H%M",
        "%Y/%m/%d %H:%M",
        "%d %b %Y %H:%M",
    )
}
MONEY = {
    "plain": lambda cents: cents / 100,
    "dollars": lambda cents: f"${cents / 100:,.2f}",
    "code": lambda cents: f"{cents / 100:.2f} USD",
    "euros": lambda cents: f"{cents / 100:,.2f} €".translate({44: ".", 46: ","}),
    "spaces": lambda cents: f"{cents / 100:,.2f} zł".translate({44: "\u00a0", 46: ","}),
}


def delimited(separator, title="", **options):
    def text(rows):
        out = io.StringIO()
        csv.writer(out, delimiter=separator, **options).writerows(rows)
        return title + out.getvalue()

    return text


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


TEXT_FORMS = [
    ("csv", delimited(",")),
    ("csv", delimited(";", "Export of orders; March\n\n", quoting=csv.QUOTE_ALL)),
    ("tsv", delimited("\t", lineterminator="\n")),
    ("txt", delimited("|", lineterminator="\r")),
    ("dat", lambda rows: "\n".join("::".join(map(str, row)) for row in rows)),
    ("jsonl", lambda rows: "\n".join(json.dumps(r, ensure_ascii=False) for r in records(rows))),
    ("json", lambda rows: json.dumps(records(rows), indent=1, ensure_ascii=False)),
    ("json", lambda rows: json.dumps({"rows": records(rows)})),
    ("json", lambda rows: "\n".join(map(repr, records(rows)))),
]
FORMS = st.sampled_from([*TEXT_FORMS, ("parquet", None), ("xlsx", None)])


def saved(name, rows, form, encoding, zipped):
    suffix, text = form
    if text is None:
        frame = pd.DataFrame(records(rows))
        write = frame.to_parquet if suffix == "parquet" else frame.to_excel
        return {f"{name}.{suffix}": lambda path: write(path, index=False)}
    content = text(rows).encode(encoding)
    return (
        {f"{name}.{suffix}.gz": gzip.compress(content)} if zipped else {f"{name}.{suffix}": content}
    )


# Shrinking a failure would write files for a minute.
@settings(max_examples=30, phases=[Phase.generate])
@given(
    items=ITEMS,
    lines=st.lists(st.tuples(IDS, st.integers(0, 4), MINUTES), min_size=1, max_size=8),
    headers=st.sampled_from(HEADERS),
    time=st.sampled_from(list(TIMES)),
    money=st.sampled_from(list(MONEY)),
    forms=st.tuples(FORMS, st.none() | FORMS),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1250"]),
    zipped=st.booleans(),
)
def test_the_same_rows_come_back(
    cleaned, items, lines, headers, time, money, forms, encoding, zipped
):
    ids, start = list(items), datetime(2019, 1, 1, tzinfo=UTC)
    bought = {(u, ids[n % len(ids)]): start + timedelta(minutes=m) for u, n, m in lines}
    # A column of nothing but these is empty.
    assume(all({*column} - {"NA", "null"} for column in zip(*bought, strict=True)))
    about = {item: (title, MONEY[money](cents)) for item, (title, cents) in items.items()}
    rows = [(user, item, TIMES[time](when)) for (user, item), when in bought.items()]
    if forms[1]:
        listed = [(headers[1], *headers[3:]), *((item, *about[item]) for item in ids)]
        tables = saved("interactions", [headers[:3], *rows], forms[0], encoding, zipped)
        tables |= saved("items", listed, forms[1], encoding, zipped)
    else:
        rows = [headers, *((*row, *about[row[1]]) for row in rows)]
        tables = saved("export", rows, forms[0], encoding, zipped)

    # Each message must name a setting that is still unset, and that is then set truthfully.
    truth = {"files.encoding": encoding, "columns.date_format": time}
    given = {"files": {}, "columns": {}}
    while True:
        try:
            result = cleaned(tables, **given)
            break
        except WhyrecError as error:
            named = [name for name in truth if name in str(error)]
            assert named, error
            group, _, name = named[0].partition(".")
            given[group][name] = truth.pop(named[0])

    read = result.rows
    assert list(zip(read.user_id, read.item_id, strict=True)) == list(bought)
    assert list(read.timestamp.round()) == [when.timestamp() for when in bought.values()]
    assert list(result.kinds.values()) == ["text", "number"]
    assert {item: tuple(row) for item, row in result.items.iterrows()} == {
        item: (items[item][0], items[item][1] / 100)
        for item in (ids if forms[1] else [item for _, item in bought])
    }
