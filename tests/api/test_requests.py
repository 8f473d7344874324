"""What the routes make of good and bad requests."""

import json
import subprocess
import sys
from unittest.mock import patch

import pytest

from fanfold.engine.store.errors import Contended
from tests.api.sites import TENANT, local_site


def start(args):
    return b'{"processDefName": "echo", "args": %s}' % args


def nested(levels):
    return b"[" * levels + b"]" * levels


def trigger(**fields):
    return {"eventId": "Booked", **fields}


PART = "0" * 32
REFUSED = [
    (400, "POST /process", b'{"processDefName": ', "not valid JSON"),
    (400, "POST /process", b'{"processDefName": "\xff"}', "not valid JSON"),
    (400, "POST /process", b"[]", "JSON object"),
    (400, "POST /process", None, "processDefName"),
    (400, "POST /process", {"processDefName": 5}, "processDefName"),
    (400, "POST /process", {"processDefName": "\ud800"}, "processDefName"),
    (400, "POST /process", {"processDefName": "nope"}, "no process type 'nope'"),
    (400, "POST /process", start(b"NaN"), "NaN"),
    (400, "POST /process", start(b"[-Infinity]"), "Infinity"),
    (400, "POST /process", start(b"1e999"), "not JSON"),
    (413, "POST /process", start(nested(101)), "max_nesting"),
    (413, "POST /process", start(nested(100_000)), "max_nesting"),
    (413, "POST /process", start(b'"%s"' % (b"x" * 5 * 2**20)), "max_request_bytes"),
    (400, "POST /process", start(b'1, "argsUpload": ["%s-1"]' % PART.encode()), "not both"),
    (400, "POST /process", {"processDefName": "echo", "argsUpload": ["../x"]}, "argsUpload.0"),
    (413, "POST /trigger", trigger(payloadUpload=[f"{PART}-5000000"] * 60), "max_value_bytes"),
    (400, "POST /trigger", trigger(headers={TENANT: "other"}), "another tenant"),
    (400, "POST /trigger", trigger(headers={"cookie": "x"}), "only x- names"),
    (400, "POST /trigger", trigger(triggerTime="0001-01-01T00:00:00+14:00"), "triggerTime"),
    (400, "POST /trigger", trigger(triggerTime=5), "triggerTime"),
    (400, "POST /crontab", {"name": "n", "cronExpression": "* * * * * ?"}, "refused"),
    (400, "POST /definition", {"processType": "x", "leaf": "yes"}, "leaf"),
    (400, "POST /definition", {"processType": "x", "parentProcessType": "y"}, "not defined"),
    (400, "POST /definition", {"processType": "x", "config": {"\ud800": 1}}, "surrogate"),
    (413, "PUT /definition/echo", b'{"config": {"a": %s}}' % nested(220), "max_nesting"),
    (409, "POST /definition", {"processType": "echo"}, "already defined"),
    (400, "PUT /definition/echo", {"predecessorProcessType": "archive"}, "cycle"),
    (400, "PUT /definition/echo", {"processType": "other"}, "renamed"),
    (404, "PUT /definition/nope", {}, "no process type"),
    (400, "GET /process?limit=0", None, "limit"),
    (400, "GET /process?state=DONE", None, "PROCESSED"),
    (400, "GET /process?cursor=nope", None, "cursor"),
    (400, "GET /definition?cursor=nope", None, "cursor"),
    (400, "GET /crontab/preview?cronExpression=@daily&timezone=Mars", None, "time zone"),
    (404, "GET /process/%00%FF", None, "no process"),
    (404, "GET /nope", None, "no route"),
    (405, "DELETE /process", None, "GET, POST"),
]


@pytest.fixture(scope="module")
def untouched():
    with local_site() as site:
        site.home.engine.catalog.current()  # the snapshot is stored by the first to need it
        yield site


@pytest.mark.parametrize(
    ("status", "line", "body", "cause"), REFUSED, ids=[f"{r[1]} {r[3]}" for r in REFUSED]
)
def test_a_bad_request_is_told_the_cause_and_stores_nothing(untouched, status, line, body, cause):
    ports = untouched.home.engine.ports
    with (
        patch.object(ports.rows, "put") as row,
        patch.object(ports.definitions, "put") as definition,
        patch.object(ports.blobs, "put") as blob,
    ):
        assert cause in untouched.refused(status, line, body)
    assert row.mock_calls + definition.mock_calls + blob.mock_calls == []


def test_no_depth_near_pythons_own_limit_is_a_fault(untouched):
    limit = sys.getrecursionlimit()
    for levels in range(limit - 60, limit, 2):
        assert "max_nesting" in untouched.refused(413, "POST /process", start(nested(levels)))


@pytest.mark.parametrize("tenant", ["", "a#b", "a/b", ".", "a,b"])
def test_a_malformed_tenant_is_refused(untouched, tenant):
    assert "tenant" in untouched.refused(400, "GET /process", headers={TENANT: tenant})


def test_a_wrong_method_is_told_the_right_ones(untouched):
    assert untouched.call("POST /crontab/x").headers["Allow"] == "DELETE, GET, PUT"


def test_contention_is_a_503_and_a_fault_a_500_that_tells_no_secret(untouched):
    with patch.object(untouched.home.engine.shell, "load", side_effect=Contended()):
        answer = untouched.call("GET /trigger/x")
    assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
    with patch.object(untouched.home.engine.shell, "load", side_effect=KeyError("SECRET")):
        assert "SECRET" not in untouched.refused(500, "GET /trigger/x")


def test_a_body_is_json_whatever_curl_calls_it(local):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    run = local.ok("POST /process", b"\xef\xbb\xbf" + start(nested(100)), form, status=201)
    assert json.dumps(run["input"]).encode() == nested(100)


def test_only_the_callers_own_headers_are_carried(local):
    own = {"x-request-id": "7", "x-chenile-trigger-id": "mine"}
    others = {"X-Amz-Security-Token": "s", "X-Amzn-Trace-Id": "t", "X-Forwarded-For": "f"}
    run = local.start("setting", headers=own | others)
    assert (run.trigger_id, run.output["headers"]) == ("mine", own)
    assert local.start("setting", headers=own, trigger_id="body").trigger_id == "body"

    body = trigger(headers={"X-B": "body"})
    submitted = local.ok("POST /trigger", body, others | {"x-a": "1", "x-b": "2"}, status=202)
    assert local.client.trigger(submitted["triggerId"]).headers == {"x-a": "1", "x-b": "body"}


def test_an_edit_that_would_lose_another_is_refused(local):
    crontab = {"name": "n", "cronExpression": "@daily", "eventName": "Booked"}
    paths = {
        local.call("POST /crontab", crontab).headers["Location"]: "name",
        local.call("POST /definition", {"processType": "é x"}).headers["Location"]: "pool",
    }
    for path, field in paths.items():
        first = local.call(f"GET {path}")
        seen, tag = first.json(), {"If-Match": first.headers["ETag"]}
        assert local.ok(f"PUT {path}", seen | {field: "ada"}, tag)[field] == "ada"
        assert "version" in local.refused(409, f"PUT {path}", seen | {field: "bob"})
        local.refused(409, f"PUT {path}", seen | {field: "bob", "version": None}, tag)
        local.refused(400, f"PUT {path}", seen, {"If-Match": "soon"})
        local.ok(f"DELETE {path}", status=204)
        local.refused(404, f"GET {path}")


def test_read_only_definitions_refuse_edits_and_say_so():
    with local_site(read_only_definitions=True) as site:
        assert site.client.info().read_only_definitions
        assert "read-only" in site.refused(409, "PUT /definition/echo", {"attempts": 2})


def test_filters_may_hold_commas_and_parent_id_lists_children(local):
    run, client = local.start("fan", {"size": 3, "failing": [1]}, trigger_id="a,b c"), local.client
    assert [each.id for each in client.processes(trigger_id="a,b c")] == [run.id]
    assert [each.key for each in client.processes(parent_id=run.id)] == ["0", "1", "2"]
    assert [e.key for e in client.processes(parent_id=run.id, state="PROCESSED")] == ["0", "2"]
    assert not list(client.processes(parent_id=run.id, trigger_id="other"))


def test_definitions_come_in_pages(local):
    pages = local.client.definitions()
    first = pages.page(2)
    assert first.items + pages.page(1_000, first.next).items == list(pages)


def test_events_are_listed_with_their_schemas(local):
    events = {each.event_id: each for each in local.client.events()}
    assert set(events) == {"Booked", "ProcessCompleted", "ProcessCreate"}
    assert events["Booked"].payload_schema["required"] == ["at"]
    assert events["ProcessCreate"].payload_schema["required"] == ["processDefName"]


@pytest.mark.parametrize("expression", ["0 3 29 2 *", "rate(400 days)"])
def test_a_preview_is_what_saving_would_give(local, expression):
    with patch.object(local.home.clock, "now", return_value=1_800_000_030.0):
        preview = local.client.preview_crontab(expression, "Asia/Tokyo")
        saved = local.client.create_crontab("n", expression, event_name="E", timezone="Asia/Tokyo")
    assert (preview.in_words, preview.next_fire_times) == (saved.in_words, saved.next_fire_times)


def test_the_document_is_printed_without_a_server(untouched):
    printed = subprocess.check_output([sys.executable, "-m", "fanfold.api"])
    assert json.loads(printed) == untouched.client.openapi()
