"""Read a page's code blocks, and follow them as its reader would."""

import contextlib
import io
import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import yaml
from markdown_it import MarkdownIt

from tests.support import REPOSITORY, whyrec
from whyrec.project import Parameters

PAGES = ["README.md"]
PAGES += sorted(p.relative_to(REPOSITORY).as_posix() for p in REPOSITORY.glob("docs/**/*.md"))


class Block(NamedTuple):
    language: str
    text: str


def blocks(page):
    """Those that a test can follow: none under a comment that says what it needs."""
    tokens = MarkdownIt().parse((REPOSITORY / page).read_text(encoding="utf-8"))
    return [
        Block(token.info, token.content)
        for before, token in pairwise(tokens)
        if token.type == "fence" and not before.content.startswith("<!-- needs:")
    ]


def follow(page, names, instead):
    """`names` are what its Python takes for granted, and `instead` swaps parts of its text."""
    printed = None
    for language, text in blocks(page):
        for theirs, ours in instead.items():
            text = text.replace(theirs, str(ours))
        if named := re.match(r"# (\S+\.(?:py|yml))\n", text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(text, encoding="utf-8")
        elif language == "sh":
            lines = text.replace("\\\n", "").splitlines()
            printed = "".join(_command(*shlex.split(line, comments=True)) for line in lines)
        elif language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(compile(text, page, "exec"), names)
            printed = output.getvalue()
        elif language == "yaml":
            Parameters.parse(yaml.safe_load(text))
        elif language == "text" and printed is not None:
            assert " ".join(text.split()) in " ".join(printed.split())


def _command(program, *arguments):
    if program == "whyrec":
        result = whyrec(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout
    command = {"python": [sys.executable], "curl": ["curl", "--fail", "--silent", "--noproxy", "*"]}
    return subprocess.check_output([*command[program], *arguments], text=True)
