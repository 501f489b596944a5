"""What a run prints when it ends."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from whyrec.data import Items, TabularLayout
from whyrec.evaluation import by_explainer, by_part, from_table, skipped_worth_saying
from whyrec.project import Stored
from whyrec.reporting import Repeat, console, format_figure, verdict_lines
from whyrec.runtime import shown_path
from whyrec.wording import LIST_NAMES, listed

_HISTORY_COLUMNS = {"Verified": "verified_rate", "Size": "size", "Still in top K": "still_in_top_k"}
_LISTING_COLUMNS = {
    "Found": "found_rate",
    "Verified": "verified_rate",
    "Size": "size",
    "FNS": "fns",
    "PN": "pn",
    "PS": "ps",
    "Random PS": "random_ps",
    "F1": "f1",
    "Splits a name": "splits_name_rate",
}
_COLUMNS = {"history": _HISTORY_COLUMNS, "listing": _LISTING_COLUMNS}
_OTHER_COLUMNS = {"Verified": "verified_rate", "Size": "size"}
_LEADING = ("history", "traits", "profile", "context", "stages", "custom")


def print_summary(made: Mapping[str, Stored]) -> None:
    out = console()
    out.print()
    if "cleaning_report" in made:
        for table, counts in made["cleaning_report"].load().items():
            if table == "warnings":
                out.print("\n".join(f"Warning: {warning}" for warning in counts))
            elif table != "users":
                reasons = ", ".join(f"{why} ({n:,})" for why, n in counts["dropped"].items())
                dropped = f" Dropped: {reasons}." if reasons else ""
                out.print(f"Kept {counts['kept']:,} of {counts['read']:,} {table}.{dropped}")
    for name, stored in made.items():
        if name.startswith("tuned_") and (result := stored.load())["values"]:
            gain = f"{result['starting_objective']:.3f} to {result['objective']:.3f}"
            out.print(f"{name}: validation objective from {gain}, with {result['values']}")
    if any(name.startswith("tuned_") for name in made):
        out.print("Add use_tuned=true to --params to train and explain with the tuned values.")
    metrics = made["metrics"].load() if "metrics" in made else {}
    for name, subject in (
        ("recommender", "The recommender"),
        ("aspect_recommender", "The aspect baseline"),
    ):
        stored_quality = made.get(f"{name}_quality")
        quality = stored_quality.load() if stored_quality else metrics.get(name)
        for line in verdict_lines(quality, subject) if quality else ():
            out.print(line)
    tables = {name: stored for name, stored in made.items() if name.startswith("explanations_")}
    if metrics:
        _print_scoreboard(out, metrics)
        tables = {n: s for n, s in made["metrics"].inputs.items() if n.startswith("explanations_")}
    else:
        loaded = {n.removeprefix("explanations_"): s.load() for n, s in sorted(tables.items())}
        for name, table in by_explainer(loaded).items():
            if not (reason := table.attrs.get("skipped")):
                out.print(f"{name}: {table.verified.sum()} of {len(table)} pairs verified")
            elif len(loaded) == 1 or skipped_worth_saying({name: reason}):
                out.print(f"{name}: {reason}")
    shown = _print_examples(out, tables)
    main = [n for n in (*shown, "metrics", "report") if n in made and metrics]
    out.print("Wrote:" if not main else "Wrote, among others:")
    for name in main or sorted(made):
        out.print(f"  {shown_path(made[name].path)}")


def _print_scoreboard(out: Console, metrics: Mapping[str, Any]) -> None:
    top = f"The top {metrics['top_k']} of {LIST_NAMES[metrics['candidates']]}"
    for part, methods in by_part(metrics).items():
        columns = _COLUMNS.get(part, _OTHER_COLUMNS)
        table = Table(
            "Method", box=box.SIMPLE_HEAD, padding=(0, 0), pad_edge=False, show_edge=False
        )
        for header in ("Pairs", *columns):
            table.add_column(header, justify="right")
        for method, figures in methods.items():
            cells = (format_figure(name, figures.get(name)) for name in columns.values())
            table.add_row(method, str(figures["pairs"]), *cells)
        out.print(f"\n{top}, explained by the {part}:")
        out.print(table, soft_wrap=False)
    by_reason: dict[str, list[str]] = {}
    for method, reason in skipped_worth_saying(metrics["skipped"]).items():
        by_reason.setdefault(reason.replace(method, "{}", 1), []).append(method)
    for reason, names in by_reason.items():
        subject = "it" if len(names) == 1 else "each"
        out.print(f"Skipped {listed(names)}: {reason.replace('{}', subject, 1)}")


def _print_examples(out: Console, tables: Mapping[str, Stored]) -> list[str]:
    """Prints a few answers of each leading method, or else of any. Gives those tables' names."""
    first = (f"explanations_{method}" for method in _LEADING)
    leading = [name for name in first if name in tables]
    shown: list[str] = []
    for name in [*leading, *sorted(tables.keys() - leading)]:
        if shown and name not in leading:
            break
        table = tables[name].load()
        if len(rows := _examples(table)):
            listings = next(s for s in tables[name].with_ancestors() if s.name == "items").load()
            items = Items(listings, [], TabularLayout.of_aspects([]))
            out.print(f"\nExamples from {name.removeprefix('explanations_')}:")
            examples = from_table(rows, items)
            out.print("\n".join(f"  {explanation}" for explanation in examples))
            if name not in ("explanations_counter", "explanations_custom"):
                repeat, last = (
                    Repeat.of_run(tables[name].record["run"]["parameters"]),
                    rows.iloc[-1],
                )
                ids = [last.user_id, last.item_id]
                again = (
                    repeat.why(*ids)
                    if name in leading
                    else repeat.command("explain", ids, "--method", last.method)
                )
                out.print(f"  To repeat the last: {again}")
            shown.append(name)
    if shown:
        out.print()
    return shown


def _examples(table: pd.DataFrame) -> pd.DataFrame:
    """Three users' answers: those with the fewest causes first, and of those the clearest."""
    verified = table[table.verified]
    # An answer is harder to follow if other items than its causes would also be enough.
    is_mixed = [
        not {*row.get("sufficient", ())} <= {edit["before"] for edit in row["edits"]}
        for row in verified.to_dict("records")
    ]
    order = ["size", "is_mixed", "rank_before"]
    verified = verified.assign(is_mixed=is_mixed).sort_values(order, kind="stable")
    return verified.drop_duplicates("user_id").drop_duplicates("item_id").head(3)
