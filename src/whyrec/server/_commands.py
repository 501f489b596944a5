"""The Python and the shell command that give an answer again."""

import json
import sys
from typing import Any

from whyrec.api import Run
from whyrec.reporting import Repeat
from whyrec.runtime import shell_command, shell_variable
from whyrec.server import _requests, _token


class Commands:
    """Without `data_dir` the run was made in Python, and the shell asks this server with curl."""

    def __init__(self, run: Run, data_dir: str | None, needs_token: bool) -> None:
        self._parameters, self._data_dir = run.parameters, data_dir
        self._needs_token = needs_token

    def why(self, asked: _requests.Pair, url: str) -> dict[str, str]:
        history = {"history": asked.history} if asked.history else {}
        flags = ["--history", ",".join(asked.history)] if history else []
        ids = ["-" if asked.user is None else asked.user, asked.item]
        url = url.replace("/api/answer?", "/api/why?", 1)
        return {
            "Python": self._python("why", [asked.user, asked.item], asked, history),
            "shell": self._shell("why", ids, flags, asked, url),
        }

    def exposure(self, asked: _requests.Exposure, url: str) -> dict[str, str]:
        flags = ["--max-users", str(asked.max_users)]
        return {
            "Python": self._python("exposure", [asked.item], asked, {"max_users": asked.max_users}),
            "shell": self._shell("exposure", [asked.item], flags, asked, url),
        }

    def advice(self, asked: _requests.Advice, url: str) -> dict[str, str]:
        more = {"max_edits": asked.max_edits, "words": asked.word, "max_users": asked.max_users}
        flags = ["--max-edits", str(asked.max_edits), *(f"--word={word}" for word in asked.word)]
        shell = self._shell("improve", [asked.item], flags, asked, url)
        return {
            "Python": self._python("improve", [asked.item], asked, more),
            # The command takes no number of users.
            "shell": self._curl(url) if asked.max_users else shell,
        }

    def what_if(self, asked: _requests.WhatIf, history: list[str], url: str) -> dict[str, str]:
        body = json.dumps(asked.model_dump(exclude_defaults=True))
        commands = {"shell": self._curl(url, "-H", "Content-Type: application/json", "-d", body)}
        if asked.without or asked.fields:
            return commands
        own = f", history={asked.history!r}" if asked.history else ""
        top_k = self._top_k(asked)
        lines = [f"among = {asked.among!r}"]
        if asked.among == "sampled":
            # Another history would draw other negatives.
            lines = [
                f"among = run.recommend({asked.user!r}, len(run.items), 'sampled'{own}).item_id"
            ]
        lines.append(f"print(run.recommend({asked.user!r}, {top_k}, among, history={history!r}))")
        return {"Python": "\n".join([*self._loading(), *lines])} | commands

    def _top_k(self, asked: Any) -> int:
        return asked.k or self._parameters.top_k

    def _loading(self) -> list[str]:
        own = self._parameters
        load = f"run = whyrec.load({own.corpus!r}, {self._data_dir!r}, {own.experiment!r})"
        return ["import whyrec", load] if self._data_dir else []

    def _python(self, verb: str, ids: list[Any], asked: Any, more: dict[str, Any]) -> str:
        given = {"k": self._top_k(asked)} | {name: value for name, value in more.items() if value}
        arguments = [*map(repr, [*ids, asked.among]), *(f"{n}={v!r}" for n, v in given.items())]
        return "\n".join([*self._loading(), f"print(run.{verb}({', '.join(arguments)}))"])

    def _shell(self, verb: str, ids: list[str], flags: list[str], asked: Any, url: str) -> str:
        # The command line parts ids at commas, and reads one id alone as a list's name.
        listed = [*asked.candidates, *getattr(asked, "history", ())]
        is_lone = not isinstance(asked.among, str) and len(asked.among) == 1
        if not self._data_dir or is_lone or any("," in item_id for item_id in listed):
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
