"""Start and stop the server. It has a thread of its own, since a notebook's loop is taken."""

import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI

from whyrec.api import Run
from whyrec.core import WhyrecError
from whyrec.server._app import create_app
from whyrec.server._token import given_token, made_token

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


class Server:
    """A running server, from `run.serve(wait=False)`. Leaving a `with` block stops it.

    Attributes:
        url: The server's address, to which a path such as `/api/why` is added.
        token: What every request must bring, or None if the server asks for none.
        link: The address that opens the page in a browser. It holds the token, if there is one.
    """

    def __init__(self, app: FastAPI, listener: socket.socket, url: str, token: str | None) -> None:
        self.url, self.token, self._workers = url, token, app.state.workers
        self.link = f"{url}/?{urlencode({'token': token})}" if token else url
        # uvicorn logs a WebSocket's address, with its query, even with no access log.
        config = uvicorn.Config(
            app, log_config=None, access_log=False, proxy_headers=False, ws="none"
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while not self._server.started:
            if not self._thread.is_alive():
                raise WhyrecError("The server did not start. The log above says why.")
            time.sleep(0.01)

    def wait(self) -> None:
        """Serve until Ctrl+C, or until a notebook's cell is interrupted."""
        with self, suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                time.sleep(0.2)

    def stop(self) -> None:
        """Close the port. A search that is under way ends at its next score."""
        self._workers.dismiss_clients()
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()


def serve(
    run: Run,
    port: int,
    host: str,
    allowed_hosts: Sequence[str],
    wait: bool,
    data_dir: str | None = None,
    metrics: dict[str, Any] | None = None,
    *,
    token: str | None = None,
    since: Run | None = None,
) -> Server:
    """See `Run.serve`. `data_dir` and `metrics` are those of a stored run."""
    allowed = [allowed_hosts] if isinstance(allowed_hosts, str) else list(allowed_hosts)
    for name in allowed:
        if "*" in name.removeprefix("*.") or ":" in name.rpartition("]")[2]:
            raise WhyrecError(
                f"The allowed host '{name}' is not a name. Give one without a scheme or a port,"
                " such as shop.example or *.shop.example."
            )
    if not isinstance(since, Run | None):
        raise WhyrecError(f"since is a {type(since).__name__}. Give the older Run.")
    given = given_token(token)
    listener = _listen(host, port)
    name = f"[{host}]" if ":" in host else host
    token = given or made_token([listener.getsockname()[0], name, *allowed])
    try:
        app = create_app(run, [*_LOOPBACK, name, *allowed], data_dir, metrics, token, since)
    except BaseException:
        listener.close()
        raise
    url = f"http://{_EVERY_ADDRESS.get(name, name)}:{listener.getsockname()[1]}"
    server = Server(app, listener, url, token)
    if wait:
        # The user's own token may be a lasting one, and this line may go to a log.
        link = f"{url}/?token=YOUR_TOKEN" if given else server.link
        print(f"The explorer is at {link} and its API at {url}/docs. Ctrl+C stops it.", flush=True)
        if token:
            print("Whoever has the token can read every user's history.", flush=True)
        server.wait()
    return server


def _listen(host: str, port: int) -> socket.socket:
    if not isinstance(port, int) or not 0 <= port <= 65535:
        raise WhyrecError(f"port is {port!r}. Give a number up to 65535, or 0 for any free one.")
    if not host or not isinstance(host, str):
        raise WhyrecError(f"host is {host!r}. Give 127.0.0.1, or 0.0.0.0 for every address.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise WhyrecError(
            f"Cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}."
            " Give another host or port, or port 0 for any free one."
        ) from None
    # Otherwise a small answer waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
