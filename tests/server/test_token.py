import logging
import os
import shutil
import subprocess
import sys

import pytest
import urllib3
from playwright.sync_api import expect

from tests.reporting.browser import chromium
from tests.server.world import make_run
from tests.support import whyrec as command
from whyrec import WhyrecError
from whyrec.server import Server, serve
from whyrec.server._commands import Commands

__all__ = ["chromium"]

# It has the marks that an address, a cookie and a shell each read in their own way.
TOKEN = "planted+/=&;\"'$#"
IN_ADDRESS = "token=planted%2B%2F%3D%26%3B%22%27%24%23"
WHY = "/api/why?user=U1&item=1"


def started(host="127.0.0.1", allowed=(), wait=False, **given):
    return serve(make_run(), 0, host, allowed, wait, **given)


def get(server, path, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return urllib3.request("GET", server.url + path, headers=headers, redirect=False)


@pytest.fixture(scope="module")
def guarded():
    with started(token=TOKEN) as server:
        yield server


@pytest.mark.parametrize(
    ("host", "allowed", "needs_one"),
    [
        ("127.0.0.1", [], False),
        ("localhost", ["localhost", "[::1]"], False),
        ("0.0.0.0", [], True),
        ("127.0.0.1", ["localhost", "shop.example"], True),
        ("127.0.0.1", ["192.0.2.1"], True),
    ],
)
def test_a_token_is_made_once_others_can_reach_it(host, allowed, needs_one):
    with started(host, allowed) as server:
        assert bool(server.token) == needs_one
        assert get(server, WHY).status == (401 if needs_one else 200)
        assert urllib3.request("GET", server.link).status == 200


def test_a_made_token_is_new_and_printed_once_and_a_given_one_never(monkeypatch, capsys, caplog):
    def ask_and_stop(server):
        with server:
            get(server, f"{WHY}&token={server.token}")
            upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
            upgrade |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Version": "13"}
            get(server, f"/?token={server.token}", **upgrade)

    monkeypatch.setattr(Server, "wait", ask_and_stop)
    caplog.set_level(logging.DEBUG)
    # That is this test's own client.
    caplog.set_level(logging.ERROR, "urllib3")
    caplog.handler.setLevel(logging.DEBUG)
    first, second = (started(allowed=["shop.example"], wait=True) for _ in range(2))
    started(wait=True, token="planted")
    printed = "".join(capsys.readouterr()) + caplog.text
    assert first.token != second.token and len(first.token) >= 32
    assert f"The explorer is at {first.link} " in printed
    assert (printed.count(first.token), "planted" in printed) == (1, False)


def test_every_address_is_refused_without_it(guarded):
    paths = get(guarded, f"/openapi.json?{IN_ADDRESS}").json()["paths"]
    assert "/api/search" in paths
    for path in [*paths, "/", "/docs", "/openapi.json", "/api/answer", "/nothing"]:
        for method in ("GET", "POST"):
            response = urllib3.request(method, guarded.url + path)
            assert (response.status, response.headers["WWW-Authenticate"]) == (401, "Bearer")
            assert "Add ?token=TOKEN to the address" in response.json()["detail"]


@pytest.mark.parametrize(
    ("query", "header", "status"),
    [
        (IN_ADDRESS, "", 200),
        ("", f"Bearer {TOKEN}", 200),
        ("", f"token {TOKEN}", 200),
        (IN_ADDRESS, "Basic of-a-proxy", 200),
        ("token=planted", "", 401),
        ("token=", "Bearer", 401),
        ("token=%C3%A9%FF", "Bearer é", 401),
        ("", f"Bearer {TOKEN}x", 401),
        ("", f"Basic {TOKEN}", 401),
    ],
)
def test_only_the_whole_token_is_taken(guarded, query, header, status):
    response = get(guarded, f"{WHY}&{query}", Authorization=header)
    assert (response.status, b"planted" in response.data) == (status, False)


def test_a_browser_trades_it_for_a_cookie(guarded):
    response = get(guarded, f"{WHY}&{IN_ADDRESS}", Accept="text/html", X_Forwarded_Proto="https")
    assert (response.status, response.headers["Location"]) == (303, "./why?user=U1&item=1")
    cookie, *flags = response.headers["Set-Cookie"].split("; ")
    assert set(flags) == {"HttpOnly", "Path=/", "SameSite=lax", "Secure"}
    statuses = [get(guarded, WHY, Cookie=sent).status for sent in (cookie, cookie[:-1] + "é")]
    assert statuses == [200, 401]
    assert "Set-Cookie" not in get(guarded, "/?token=wrong", Accept="text/html").headers


def test_the_link_opens_the_page_and_leaves_no_token_in_its_address(chromium, guarded):
    with started(allowed=["shop.example"]) as other, chromium.new_page() as page:
        page.goto(f"{guarded.link}#user=U1&item=1")
        expect(page.locator("#answer .reason button").first).to_be_visible()
        assert page.url == f"{guarded.url}/#user=U1&item=1"
        assert (page.evaluate("document.cookie"), "planted" in page.content()) == ("", False)
        # A second server on this host has a cookie of its own.
        assert page.goto(other.url).status == 401
        assert [page.goto(url).status for url in (other.link, f"{guarded.url}/docs")] == [200, 200]


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_a_copied_command_works_without_holding_it(guarded):
    answers = [
        get(guarded, f"/api/answer?user=U1&{IN_ADDRESS}&item=1"),
        urllib3.request("POST", f"{guarded.url}/api/what-if?{IN_ADDRESS}", json={"user": "U1"}),
    ]
    environment = os.environ | {"WHYREC_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
    for answer in answers:
        assert b"planted" not in answer.data
        line = answer.json()["commands"]["shell"]
        assert b'"rank":1' in subprocess.check_output(line, shell=True, env=environment)


@pytest.mark.parametrize(
    ("variable", "written"), [("PROMPT", "%WHYREC_TOKEN%"), ("OTHER", "$env:WHYREC_TOKEN")]
)
def test_a_copied_command_names_the_variable_as_windows_does(run, monkeypatch, variable, written):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(os, "environ", {variable: "set"})
        line = Commands(run, None, True)._curl("address")
    assert line == f'curl.exe -H "Authorization: Bearer {written}" address'


@pytest.mark.parametrize(
    ("variable", "flags", "token"),
    [("", "", None), ("first", "", "first"), ("first", "--token second", "second")],
)
def test_the_command_takes_it_from_a_flag_or_the_variable(
    shop, monkeypatch, variable, flags, token
):
    seen = []

    def ask_and_stop(server):
        with server:
            seen.extend([server.token, get(server, "/").status])

    monkeypatch.setattr(Server, "wait", ask_and_stop)
    monkeypatch.setenv("WHYREC_TOKEN", variable)
    command("serve", "--data-dir", shop.data_dir, "--port", 0, *flags.split())
    assert seen == [token, 401 if token else 200]


@pytest.mark.parametrize("token", ["", "planted words", "planted\n", "plantedé", 12345])
def test_a_token_that_cannot_be_sent_is_refused_and_not_quoted(token):
    with pytest.raises(WhyrecError, match="token must be text of ASCII") as caught:
        started(token=token)
    assert "planted" not in str(caught.value)
