import io
import ntpath
import os
import re
import shlex
import sys

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrec.__main__ import main
from whyrec.reporting import Repeat, console
from whyrec.runtime import shell_command, shown_path

WORDS = st.lists(st.text("a-. ,\\\"'%!^&|<>()$`@;é", max_size=6), min_size=1, max_size=3)


def as_cmd_passes_it(line):
    """cmd.exe drops each caret outside quotes. Any other mark that it would act on is a fault."""
    passed, quoted, marks = "", False, iter(line)
    for mark in marks:
        assert mark not in ("%!" if quoted else "%!&|<>()")
        quoted ^= mark == '"'
        passed += next(marks) if mark == "^" and not quoted else mark
    return passed


def as_windows_parts_it(line):
    """The C runtime's rules for backslashes and quotes."""
    words, quoted = [""], False
    for slashes, quote, other in re.findall(r'(\\*)(")|(.)', line):
        if quote:
            words[-1] += "\\" * (len(slashes) // 2) + '"' * (len(slashes) % 2)
            quoted ^= len(slashes) % 2 == 0
        elif other == " " and not quoted:
            words.append("")
        else:
            words[-1] += other
    return words


@settings(max_examples=60)
@given(WORDS)
def test_a_shell_gives_back_the_words(words):
    assert shlex.split(shell_command(words, "posix")) == words
    assert as_windows_parts_it(as_cmd_passes_it(shell_command(words, "cmd"))) == words


@pytest.mark.parametrize(
    ("word", "written"),
    [
        (r"C:\data\shop", r"C:\data\shop"),
        (r"raw=C:\My files,top_k=3", r'"raw=C:\My files,top_k=3"'),
        ("A&B's", '"A&B\'s"'),
        ("@all", '"@all"'),
        ("it's $(five)", "'it''s $(five)'"),
        ("‘$5’", "'‘‘$5’’'"),
    ],
)
def test_words_for_powershell(word, written):
    assert shell_command([word], "powershell") == written


@pytest.mark.parametrize(
    ("variable", "ids"),
    [("PROMPT", '"ann lee" $5'), ("OTHER", "\"ann lee\" '$5'"), ("MSYSTEM", "'ann lee' '$5'")],
)
def test_a_printed_command_suits_the_shell_on_windows(monkeypatch, variable, ids):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(os, "environ", {variable: "set"})
    assert Repeat("catalogue", 5, "shop").why("ann lee", "$5").startswith(f"whyrec why {ids} --")


def test_a_path_on_another_drive_is_shown_in_full(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(os, "path", ntpath)
        windows.setattr(os, "getcwd", lambda: r"C:\work\shop")
        shown = list(map(shown_path, [r"C:\work\shop\data\a.html", r"D:\data\a.html", r"C:\a"]))
    assert shown == [r"data\a.html", r"D:\data\a.html", r"C:\a"]


@pytest.mark.parametrize("through", ["the command", "the console"])
def test_output_survives_a_cp1252_console(monkeypatch, through):
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", stream)
    if through == "the command":
        main(["--help"], standalone_mode=False)
        click.echo("Café 木")
    else:
        console().print("Café 木")
    stream.flush()
    assert stream.buffer.getvalue().splitlines()[-1] == b"Caf\xe9 \\u6728"
