"""The Python and the shell command that give an answer again."""

import json
import sys
from typing import Any

from whyrec.api import Run
from whyrec.reporting import Repeat, flags_of
from whyrec.runtime import shell_command, shell_variable
from whyrec.server import _requests, _token


class Commands:
    """Without `data_dir` the run was made in Python, and the shell asks this server with curl."""

    def __init__(self, run: Run, data_dir: str | None, needs_token: bool) -> None:
        self._parameters, self._data_dir = run.parameters, data_dir
        self._needs_token = needs_token

    def why(self, asked: _requests.Pair, url: str) -> dict[str, str]:
        more = asked.given("over", "history", "profile", "context")
        ids = ["-" if asked.user is None else asked.user, asked.item]
        url = url.replace("/api/answer?", "/api/why?", 1)
        return {
            "Python": self._verb("why", [asked.user, asked.item], asked, more),
            "shell": self._shell("why", ids, flags_of(more), asked, url),
        }

    def exposure(self, asked: _requests.Exposure, url: str) -> dict[str, str]:
        flags = ["--max-users", str(asked.max_users)]
        return {
            "Python": self._verb("exposure", [asked.item], asked, {"max_users": asked.max_users}),
            "shell": self._shell("exposure", [asked.item], flags, asked, url),
        }

    def advice(self, asked: _requests.Advice, url: str) -> dict[str, str]:
        more = {"max_edits": asked.max_edits, "words": asked.word, "max_users": asked.max_users}
        flags = ["--max-edits", str(asked.max_edits), *(f"--word={word}" for word in asked.word)]
        shell = self._shell("improve", [asked.item], flags, asked, url)
        return {
            "Python": self._verb("improve", [asked.item], asked, more),
            # The command takes no number of users.
            "shell": self._curl(url) if asked.max_users else shell,
        }

    def what_if(self, asked: _requests.WhatIf, url: str) -> dict[str, str]:
        body = json.dumps(asked.given("user", "k", "candidates", "history", *_requests.CHANGES))
        more = {"k": self._top_k(asked), "candidates": asked.among}
        return {
            "Python": self._python(
                "what_if", [asked.user], more | asked.given("history", *_requests.CHANGES)
            ),
            "shell": self._curl(url, "-H", "Content-Type: application/json", "-d", body),
        }

    def _top_k(self, asked: Any) -> int:
        return asked.k or self._parameters.top_k

    def _loading(self) -> list[str]:
        own = self._parameters
        load = f"run = whyrec.load({own.corpus!r}, {self._data_dir!r}, {own.experiment!r})"
        return ["import whyrec", load] if self._data_dir else []

    def _verb(self, verb: str, ids: list[Any], asked: Any, more: dict[str, Any]) -> str:
        given = {"k": self._top_k(asked)} | {name: value for name, value in more.items() if value}
        return self._python(verb, [*ids, asked.among], given)

    def _python(self, verb: str, first: list[Any], named: dict[str, Any]) -> str:
        arguments = [*map(repr, first), *(f"{name}={value!r}" for name, value in named.items())]
        return "\n".join([*self._loading(), f"print(run.{verb}({', '.join(arguments)}))"])

    def _shell(self, verb: str, ids: list[str], flags: list[str], asked: Any, url: str) -> str:
        if not self._data_dir:
            return self._curl(url)
        own = self._parameters
        repeat = Repeat(asked.among, self._top_k(asked), own.corpus, own.experiment, self._data_dir)
        return repeat.command(verb, ids, *flags)

    def _curl(self, url: str, *options: str) -> str:
        # In Windows PowerShell, the bare name is an alias of another program.
        program = "curl.exe" if sys.platform == "win32" else "curl"
        if self._needs_token:
            # Commands get copied and passed on, so the shell fills in the token.
            program += f' -H "Authorization: Bearer {shell_variable(_token.VARIABLE)}"'
        return f"{program} {shell_command([*options, url])}"
