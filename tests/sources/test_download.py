import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from whyrec import WhyrecError
from whyrec.sources._download import download_missing


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", "99" if "cut" in self.path else "4")
            self.end_headers()
            self.wfile.write(b"rows")

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{http.server_port}", requests
        http.shutdown()


def test_a_file_is_downloaded_once(tmp_path, server):
    address, requests = server
    for _ in range(2):
        download_missing([f"{address}/a.json"], tmp_path)
    assert (tmp_path / "a.json").read_bytes() == b"rows"
    assert requests == ["/a.json"]


def test_a_partial_download_is_not_kept(tmp_path, server):
    with pytest.raises(WhyrecError, match="Cannot download"):
        download_missing([f"{server[0]}/cut.json"], tmp_path)
    assert not list(tmp_path.glob("*cut*"))
