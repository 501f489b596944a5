"""A planted secret reaches the user's own explainer, and no output."""

import sys
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import pytest

import whyrec
from tests.support import Project
from tests.support import whyrec as command

SECRETS = ("from-the-credentials", "typed-in-the-params", "in-the-signature", "from-a-variable")
ENVIRONMENT = """
source: tables
corpus: shop
download: ["http://127.0.0.1:PORT/interactions.csv?sig=in-the-signature"]
files: {interactions: interactions.csv}
recommender: {model: ease}
evaluation: {resamples: 100}
explanation:
  methods: [custom]
  custom:
    explainers:
      keyed:
        explainer: keyed:newest
        options: {key: "Bearer ${credentials:service.key}", more: ["${credentials:more}"], most: 1}
"""
EXPLAINER = """
def newest(case, key, more, most):
    assert (key, more) == ("Bearer from-the-credentials", ["from-a-variable"])
    return case.history_edits[-most:]
def typed(case, key):
    assert key == "typed-in-the-params"
"""
TYPED = {
    "explanation.custom.explainer": "keyed:typed",
    "explanation.custom.options.key": "typed-in-the-params",
}


@pytest.fixture
def port(tmp_path, monkeypatch):
    """A server of the folder `remote`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *arguments: None)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "remote")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture
def project(tmp_path, monkeypatch, port):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MORE", "from-a-variable")
    lines = "".join(f"u{n % 7},i{n * n % 23}\n" for n in range(40))
    credentials = "service: {key: from-the-credentials}\nmore: ${oc.env:MORE}"
    for name, text in {
        "conf/shop/parameters.yml": ENVIRONMENT.replace("PORT", str(port)),
        "conf/local/credentials.yml": credentials,
        "remote/interactions.csv": f"user_id,item_id\n{lines}",
        "keyed.py": EXPLAINER,
    }.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    yield Project(Path("data"), TYPED, "shop")
    sys.modules.pop("keyed", None)


def test_secrets_are_used_and_stored_only_as_hashes(project):
    result = project.attempt()
    assert result.exit_code == 0, result.output
    assert set(project.load("explanations_custom").method) == {"custom", "keyed"}
    status = command("status").output
    assert "stale" not in status
    outputs = {path: path.read_bytes() for path in Path("data").rglob("*") if path.is_file()}
    outputs |= {"printed": (result.output + status).encode()}
    assert not [(path, s) for path, text in outputs.items() for s in SECRETS if s.encode() in text]

    run = whyrec.load()
    item = run.recommend("u1").item_id[0]
    assert run.explain("u1", item, "keyed").method == "keyed"
    with pytest.raises(whyrec.WhyrecError, match="Only a hash of the option key"):
        run.explain("u1", item, "custom")

    Path("conf/local/credentials.yml").write_text("service: {key: another-one}\nmore: x")
    assert "explain_custom" in project.outdated()
    Path("conf/local/credentials.yml").unlink()
    assert "no credential 'service.key'" in project.refusal()
