"""Commands, paths and text that are right on the user's own console, Windows included."""

import io
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

Shell = Literal["posix", "cmd", "powershell"]

# PowerShell splits "-k.5" and "-a:b" in two, but not a word that starts with two dashes.
_BARE = re.compile(r"(?!-[^-].*[.:])[\w+=:./\\-]+")
# Between double quotes, cmd.exe and PowerShell differ only on these characters.
_EXPANDED = re.compile(r"[$`%!\"“”„]|\\\Z")


def shell_command(words: Iterable[str], shell: Shell | None = None) -> str:
    """A line that gives a program these very words, in `shell` or else in the user's own."""
    shell = shell or _current_shell()
    if shell == "posix":
        return shlex.join(words)
    return " ".join(_for_windows(word, shell) for word in words)


def shell_variable(name: str) -> str:
    """What the user's shell replaces with this environment variable, between double quotes."""
    forms = {"posix": f"${name}", "cmd": f"%{name}%", "powershell": f"$env:{name}"}
    return forms[_current_shell()]


def _current_shell() -> Shell:
    # Git Bash sets MSYSTEM, and of Windows' own two shells only cmd.exe sets PROMPT.
    if sys.platform != "win32" or "MSYSTEM" in os.environ:
        return "posix"
    return "cmd" if "PROMPT" in os.environ else "powershell"


def _for_windows(word: str, shell: Shell) -> str:
    if _BARE.fullmatch(word):
        return word
    if not _EXPANDED.search(word):
        return f'"{word}"'
    if shell == "powershell":
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    # A caret hides each mark from cmd.exe, so that the program's own parser gets it.
    return re.sub(r'[()%!^"<>&|]', r"^\g<0>", subprocess.list2cmdline([word]))


def shown_path(path: str | Path) -> str:
    """The path from the working folder, or in full if that is shorter or on another drive."""
    whole = os.path.abspath(path)  # noqa: PTH100 (`resolve` would follow links)
    try:
        relative = os.path.relpath(whole)
    except ValueError:
        return whole
    return min(relative, whole, key=len)


def tolerate_any_text() -> None:
    """Print a character that the console's encoding lacks as its escape, and do not fail."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "backslashreplace":
            stream.reconfigure(errors="backslashreplace")
