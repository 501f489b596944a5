"""A loopback server that speaks `from_http`'s forms."""

import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pandas as pd

import whyrec


def _refuse(constant):
    raise ValueError(f"{constant} is not JSON")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request, server = json.loads(body, parse_constant=_refuse), self.server
        server.requests.append(request)
        server.headers.append(self.headers)
        reply = server.replies.pop(0) if server.replies else self._score
        reply = reply(request) if callable(reply) else reply
        if reply is None:
            return
        status, headers, text = reply
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(text.encode()), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    def _score(self, request):
        if "queries" not in request:
            rows = pd.DataFrame(request.get("items"))
            query = whyrec.Query(**{key: request[key] for key in request if key != "items"})
            return 200, {}, json.dumps({"items": self.server.recommender(query, rows)})
        queries = [whyrec.Query(**query) for query in request["queries"]]
        scores = self.server.recommender(queries, pd.DataFrame(request["items"]))
        return 200, {}, json.dumps({"scores": [list(row) for row in scores]})

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(recommender):
    """Its `replies` go out first: each a (status, headers, text), or None to hang up."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.recommender, server.requests, server.headers, server.replies = (
            recommender,
            [],
            [],
            [],
        )
        server.url = f"http://127.0.0.1:{server.server_port}/score"
        Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
