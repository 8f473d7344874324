"""The loopback server of `fanfold dev`, and the proxy of `fanfold dashboard`."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import patch

import pytest
from werkzeug import Response
from werkzeug.utils import redirect

from fanfold import App, Client
from fanfold.api import json_text
from fanfold.api.server import Server, proxy, serve
from fanfold.testing import Harness
from tests.api.sites import TENANT, Site

STRANGERS = [
    {"Host": "evil.example"},
    {"Host": "127.0.0.1.evil.example"},
    {"Origin": "https://evil.example"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "built" / "assets").mkdir(parents=True)
    (tmp_path / "built" / "index.html").write_text("<title>Fanfold</title>")
    (tmp_path / "built" / "assets" / "app.js").write_text("start()")
    (tmp_path / "secret.txt").write_text("SECRET")
    return tmp_path / "built"


@pytest.mark.parametrize("headers", STRANGERS)
def test_a_foreign_host_or_origin_is_refused(local, headers):
    local.refused(403, "GET /", headers=headers)
    local.refused(403, "POST /process", {"processDefName": "echo"}, headers)
    assert not list(local.client.processes())


def test_its_own_pages_are_answered(local):
    name = local.url.replace("127.0.0.1", "localhost")
    local.ok("GET /process", headers={"Origin": local.url})
    local.ok("GET /process", headers={"Origin": name, "Host": name.removeprefix("http://")})


def test_the_dashboards_files_are_served_and_no_others(local, files):
    with serve(lambda: local.home.engine, files=files) as server:
        site = replace(local, url=server.url)
        page = site.call("GET /")
        assert page.data == b"<title>Fanfold</title>"
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert "javascript" in site.call("GET /assets/app.js").headers["Content-Type"]
        for path in (
            "/..%2Fsecret.txt",
            "/assets/..%2F..%2Fsecret.txt",
            "/assets",
            "/" + "x" * 999,
        ):
            site.refused(404, f"GET {path}")


def test_a_reloaded_engine_answers_the_next_request(local):
    engines = [local.home.engine]
    with serve(lambda: engines[-1]) as server, Harness.of(App("reloaded")) as other:
        assert Client(server.url).info().name == "shop"
        engines.append(other.engine)
        assert Client(server.url).info().name == "reloaded"


def test_requests_under_way_together_keep_their_own_tenants_and_bodies(local):
    parse, together = json_text.parse, threading.Barrier(8, timeout=60)

    def parse_together(*arguments):
        together.wait()
        return parse(*arguments)

    def start(tenant):
        run = Client(local.url, tenant).start("echo", tenant)
        return run.tenant, run.input

    tenants = [f"t{number}" for number in range(8)]
    with patch.object(json_text, "parse", parse_together), ThreadPoolExecutor(8) as threads:
        assert list(threads.map(start, tenants)) == [(tenant, tenant) for tenant in tenants]


def test_a_port_in_use_is_an_error_and_a_closed_one_is_free(local):
    with serve(lambda: local.home.engine) as server, pytest.raises(OSError, match="in use"):
        serve(lambda: local.home.engine, server.port)
    serve(lambda: local.home.engine, server.port).close()


@pytest.fixture
def proxied(files):
    """A browser at the proxy, the proxy, and the requests that reached the API or the store."""
    seen = []

    def store(request):
        seen.append(request.headers)
        return Response('"<b>large</b>"', content_type="text/html")

    def api(request):
        seen.append(request.headers)
        if request.path.endswith("/input"):
            return redirect(f"{bucket.url}/blob?Signature=1", 307)
        return Response(f'["{request.full_path}", "{request.get_data(as_text=True)}"]')

    with (
        Server(store, 0) as bucket,
        Server(api, 0) as upstream,
        proxy(
            Client(f"{upstream.url}/_aws/execute-api/a/$default").transport, files=files
        ) as server,
    ):
        yield Site(None, server.url, "acme"), server, seen


def cookie_of(browser, server):
    launch = browser.call(f"GET {server.launch_url.removeprefix(server.url)}")
    assert (launch.status, launch.headers["Location"]) == (303, "/")
    cookie, *attributes = launch.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
    return {"Cookie": cookie}


def test_the_proxy_signs_for_the_browser_that_has_the_token(proxied):
    browser, server, seen = proxied
    cookie = cookie_of(browser, server)
    assert browser.call("GET /", headers=cookie).data == b"<title>Fanfold</title>"

    sent = {"Authorization": "mine", "Prefer": "handling=strict"}
    answer = browser.ok("POST /process?a=b%20c", b"body", cookie | sent)
    assert answer == ["/_aws/execute-api/a/$default/process?a=b%20c", "body"]
    (headers,) = seen
    assert "/us-east-1/execute-api/aws4_request" in headers["Authorization"]
    assert (headers[TENANT], headers.get("Cookie")) == ("acme", None)
    assert headers["Prefer"] == "handling=strict"


def test_the_proxy_sends_nothing_for_anyone_else_or_to_another_api(proxied):
    browser, server, seen = proxied
    cookie = cookie_of(browser, server)
    for path in ("/", "/process", "/?token=", "/?token=%C3%A9"):
        browser.refused(403, f"GET {path}")
    browser.refused(403, "GET /process", headers={"Cookie": cookie["Cookie"] + "x"})
    for headers in STRANGERS:
        browser.refused(403, "POST /process", {}, cookie | headers)
    browser.refused(404, "GET /%2E%2E%2F%2E%2E%2Fother/$default/process", headers=cookie)
    assert seen == []


def test_the_proxy_fetches_a_large_value_without_credentials(proxied):
    browser, server, seen = proxied
    answer = browser.call("GET /process/p/input", headers=cookie_of(browser, server))
    assert (answer.json(), answer.headers["Content-Type"]) == ("<b>large</b>", "application/json")
    assert ["Authorization" in headers for headers in seen] == [True, False]


def test_the_proxy_says_when_the_api_does_not_answer():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        client = Client(f"http://127.0.0.1:{silent.getsockname()[1]}", retries=0)
        with proxy(client.transport) as server:
            browser = Site(None, server.url)
            detail = browser.refused(502, "GET /info", headers=cookie_of(browser, server))
    assert "No answer" in detail
