import gzip
import io
import logging
import socket
import threading
import traceback
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from filelock import FileLock
from tqdm import tqdm

from whyrec import WhyrecError
from whyrec.sources import _download, download_missing

SECRET = "planted-secret"
PACKED = gzip.compress(b"rows", mtime=0)


@pytest.fixture
def server(monkeypatch):
    """The file's name says how it is answered."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state = SimpleNamespace(requests=[], logins=[], midway=lambda: None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            state.logins.append(self.headers["Authorization"])
            name = self.path[1:].partition(".")[0]
            body = PACKED if name == "packed" else b"rows"
            status, headers = {
                "cut": (200, {"Content-Length": 99}),
                "unsized": (200, {}),
                "packed": (200, {"Content-Length": len(body), "Content-Encoding": "gzip"}),
                "garbled": (200, {"Content-Length": 4, "No name": ""}),
                "expired": (403, {}),
                "busy": (503, {}),
                "moved": (302, {"Location": f"/expired.json?sig={SECRET}"}),
                "loop": (302, {"Location": self.path}),
            }.get(name, (200, {"Content-Length": 4}))
            self.send_response(status, f"About {self.path}")
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body[:2])
            state.midway()
            self.wfile.write(body[2:])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        state.url = f"http://127.0.0.1:{http.server_port}"
        yield state
        http.shutdown()


@pytest.fixture
def shown(monkeypatch, caplog, capsys):
    """Gives all that was logged or printed, with a bar that draws every step."""
    bars = io.StringIO()

    def eager(steps, label, unit, total):
        return tqdm(steps, label, total, unit=unit, file=bars, mininterval=0, miniters=1)

    monkeypatch.setattr(_download, "progress", eager)
    caplog.set_level(logging.DEBUG)
    return lambda: "".join([bars.getvalue(), caplog.text, *capsys.readouterr()])


def signed(url, name):
    return f"{url.replace('//', f'//ann:{SECRET}@')}/{name}?X-Amz-Signature={SECRET}"


def files(folder):
    return {path.name for path in folder.iterdir()} - {".download.lock"}


def test_a_file_is_downloaded_once(tmp_path, server):
    (tmp_path / "unpacked.json").touch()
    for _ in range(2):
        download_missing([f"{server.url}/a.json", f"{server.url}/unpacked.json.gz"], tmp_path)
    assert (tmp_path / "a.json").read_bytes() == b"rows"
    assert (server.requests, files(tmp_path)) == (["/a.json"], {"a.json", "unpacked.json"})


def test_a_second_download_waits_for_the_first(tmp_path, server, monkeypatch):
    both_found_it_absent, seen = threading.Barrier(2, timeout=60), []

    def lock(path):
        both_found_it_absent.wait()
        return FileLock(path)

    monkeypatch.setattr(_download, "FileLock", lock)
    server.midway = lambda: seen.append(files(tmp_path))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(download_missing, [[f"{server.url}/a.json"]] * 2, [tmp_path] * 2))
    assert (seen, (tmp_path / "a.json").read_bytes()) == ([{".a.json.partial"}], b"rows")


@pytest.mark.parametrize(("name", "saved"), [("packed.json.gz", PACKED), ("packed.json", b"rows")])
def test_a_file_is_packed_as_its_name_says(tmp_path, server, name, saved):
    download_missing([f"{server.url}/{name}"], tmp_path)
    assert (tmp_path / name).read_bytes() == saved


@pytest.mark.parametrize(
    ("name", "bar"), [("a.json", "100%"), ("garbled.json", "100%"), ("unsized.json", "4.00bytes")]
)
def test_a_signed_address_is_sent_whole_and_never_shown(tmp_path, server, shown, name, bar):
    download_missing([signed(server.url, name)], tmp_path)
    assert server.requests == [f"/{name}?X-Amz-Signature={SECRET}"]
    assert server.logins == [f"Basic {b64encode(f'ann:{SECRET}'.encode()).decode()}"]
    text = shown()
    assert (f"Downloading {name}: {bar}" in text, SECRET in text) == (True, False), text
    logging.getLogger("urllib3.connectionpool").warning("Others may log again.")
    assert "Others may log again." in shown()


def refusal(url, folder, shown):
    with pytest.raises(WhyrecError) as caught:
        download_missing([url], folder)
    assert caught.value.__context__ is None
    assert SECRET not in "".join(traceback.format_exception(caught.value)) + shown()
    assert not files(folder)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("cut.json", "the file was cut off. Run again"),
        ("expired.json", "the server answered 403 Forbidden. Check the address"),
        ("moved.json", "the server answered 403 Forbidden"),
        ("busy.json", "the server answered 503 Service Unavailable. Run again later"),
        ("loop.json", "the request failed with TooManyRedirects"),
    ],
)
def test_a_failure_leaves_no_file_and_names_the_fix(tmp_path, server, shown, name, says):
    message = refusal(signed(server.url, name), tmp_path, shown)
    assert message.startswith(f"Cannot download {server.url}/{name}: {says}")
    assert message.endswith(f"or save the file as {tmp_path / name} yourself.")


def test_a_server_that_does_not_answer_is_named(tmp_path, server, shown):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        message = refusal(signed(url, "a.json"), tmp_path, shown)
    assert f"{url}/a.json: the server did not answer" in message


@pytest.mark.parametrize(
    "form",
    [
        "ann:{secret}@{host}/a.json",
        "http://{host}/?sig={secret}",
        "http://127.0.0.1:{secret}/more@{host}/a.json",
        "http://[{secret}@{host}/a.json",
    ],
)
def test_a_malformed_address_is_not_quoted(tmp_path, server, shown, form):
    url = form.format(secret=SECRET, host=server.url.removeprefix("http://"))
    assert "Address 1 of `download` is not like" in refusal(url, tmp_path, shown)
