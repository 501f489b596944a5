"""What `init` prints about the user's files."""

from pathlib import Path

from rich import box
from rich.table import Table

from whyrec.reporting import console
from whyrec.sources import Survey


def print_schema(survey: Survey) -> None:
    out, files = console(), survey.files
    if files.items:
        out.print(f"The interactions are in {files.interactions}, and the items in {files.items}.")
    else:
        out.print(f"The interactions are in {files.interactions}. The items come from its lines.")
    if files.users:
        out.print(f"The users are in {files.users}.")
    for file in dict.fromkeys(row.table for row in survey.rows):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for header in ("Column", "Read as", "Our name", "Example", "Why"):
            table.add_column(header, overflow="fold")
        rows = [row for row in survey.rows if row.table == file]
        for row in sorted(rows, key=lambda row: row.kind == "ignore"):
            read_as = ("passed over", "") if row.kind == "ignore" else (row.kind, row.name)
            table.add_row(row.column, *read_as, row.example, row.reason)
        out.print(f"\n{file}")
        out.print(table, soft_wrap=False)
    out.print()
    if any(
        row.kind == "ignore" and row.table == Path(files.interactions or "").name
        for row in survey.rows
    ):
        out.print("Your own recommender gets every column of the interactions, in query.events.")
    for note in survey.notes:
        out.print(note)
    for problem in survey.problems:
        out.print(f"Before you run: {problem}")
    if any("set " in line.lower() for line in (*survey.notes, *survey.problems)):
        out.print("A setting goes in the file below, or after the run's --params.")
