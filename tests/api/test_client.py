"""What the client adds to the routes: conversion, paging, waiting, credentials and retries."""

import pickle
import socket
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from unittest.mock import patch

import boto3
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from werkzeug import Response

from fanfold import Client
from fanfold.api.server import Server
from fanfold.client import ApiError, Unreachable
from fanfold.client.signer import Signer
from tests.api.jobs import Booking
from tests.api.sites import local_site


@contextmanager
def answering(*statuses):
    """The URL of a server that gives these statuses in turn, and the requests that it got."""
    seen = []

    def answer(request):
        request.get_data()
        seen.append(request)
        body = '{"message": "Said the gateway", "triggerId": "t"}'
        return Response(body, statuses[min(len(seen), len(statuses)) - 1])

    with Server(answer, 0) as server, patch("fanfold.client.transport.time"):
        yield server.url, seen


def test_python_values_are_written_as_a_workers_are(local):
    assert local.start("dated", Booking(datetime(2031, 1, 1, tzinfo=UTC))).output == 2031
    with pytest.raises(ValueError, match="JSON"):
        local.client.start("echo", float("nan"))


def test_a_refusal_carries_the_problems_detail(local):
    with pytest.raises(ApiError, match=r"There is no process 'x'\. \(HTTP 404\)") as raised:
        local.client.process("x")
    assert pickle.loads(pickle.dumps(raised.value)).status == 404


def test_mistakes_that_the_api_would_ignore_are_caught(local):
    with pytest.raises(ValueError, match="maxConcurrency"):
        local.client.update_definition("echo", max_concurency=1)
    with pytest.raises(ValueError, match="x- names"):
        local.client.start("echo", headers={"request-id": "1"})
    with pytest.raises(ValueError, match="not an id"):
        local.client.process("")
    with pytest.raises(ValueError, match="http://"):
        Client("localhost:8000")


def test_an_update_keeps_the_other_fields_and_refuses_to_lose_an_edit(local):
    client = local.client
    seen = client.update_definition("echo", attempts=7)
    assert sorted(client.update_definition(seen, timeout=5).overridden) == ["attempts", "timeout"]
    with pytest.raises(ApiError, match="version"):
        client.update_definition(seen, attempts=8)
    crontab = client.create_crontab("n", "@daily", [1], event_name="E", overlap="SKIP")
    paused = client.update_crontab(crontab.id, enabled=False)
    assert (paused.enabled, paused.payload, paused.overlap) == (False, [1], "SKIP")
    assert [each.id for each in client.crontabs()] == [crontab.id]


def test_pages_are_read_only_as_far_as_they_are_used(local):
    run, client = local.start("fan", {"size": 300}), local.client
    with patch.object(client.transport, "forward", wraps=client.transport.forward) as forward:
        assert len(list(islice(client.children(run), 50))) == 50
        assert forward.call_count == 1
    assert [child.output for child in client.children(run)] == list(range(300))


def test_wait_returns_the_ended_process_or_times_out(local):
    local.home.start()
    assert local.client.wait(local.client.start("echo", 1)).output == 1
    with pytest.raises(TimeoutError, match="still EXECUTING"):
        local.client.wait(local.client.start("approval"), timeout=0)


def test_a_long_split_is_sent_in_parts_and_may_be_repeated(local):
    local.client.update_definition("parcel", max_concurrency=1)
    run = local.start("parcel")
    children = [{"processType": "item", "args": number} for number in range(2_500)]
    for _ in range(2):
        told = local.client.report(run, "splitDone", sub_processes=children, idempotency_key="k")
        assert (told.num_sub_processes, told.split_completed) == (2_500, True)
    assert [child.input for child in local.client.children(run)] == list(range(2_500))


def test_uploads_fit_a_smaller_request_limit_under_a_tenants_prefix():
    with (
        local_site(max_request_bytes=50_000) as site,
        Client(site.url, "a@b", scoped=True) as client,
    ):
        run = client.process(client.start("echo", "x" * 300_000))
    assert (run.tenant, run.input) == ("a@b", "x" * 300_000)


@pytest.mark.parametrize(
    ("call", "statuses", "requests"),
    [
        (lambda client: client.process("p"), [503], 4),
        (lambda client: client.process("p"), [404], 1),
        (lambda client: client.start("echo"), [504], 1),
        (lambda client: client.start("echo"), [429, 429, 400], 3),
        (lambda client: client.submit("E"), [500], 1),
        (lambda client: client.submit("E", idempotency_key="k"), [500, 400], 2),
        (lambda client: client.redrive("p"), [502], 1),
        (lambda client: client.report("p", "statusUpdate"), [502, 409], 2),
    ],
)
def test_only_what_is_safe_to_repeat_is_sent_again(call, statuses, requests):
    with answering(*statuses) as (url, seen), pytest.raises(ApiError, match="Said the gateway"):
        call(Client(url))
    assert len(seen) == requests
    assert len({request.headers.get("Idempotency-Key") for request in seen}) == 1


def test_a_start_that_may_have_landed_is_not_sent_again():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        with pytest.raises(Unreachable, match="timed out"):
            Client(f"http://127.0.0.1:{mute.getsockname()[1]}", timeout=0.05).start("echo")
        mute.setblocking(False)
        mute.accept()[0].close()
        with pytest.raises(BlockingIOError):
            mute.accept()


def test_the_signature_is_of_the_request_that_arrives():
    session = boto3.Session("key", "secret", "session", region_name="eu-west-3")
    with answering(400) as (url, seen), pytest.raises(ApiError):
        Client(url, "acme", session=session).children("a é", key="x y+z/é").page()
    (request,) = seen
    fields = dict(part.split("=") for part in request.headers["Authorization"].split()[1:])
    headers = {n: request.headers[n] for n in fields["SignedHeaders"].rstrip(",").split(";")}
    arrived = AWSRequest("GET", url + request.environ["RAW_URI"], headers)
    arrived.context["timestamp"] = request.headers["X-Amz-Date"]
    auth = SigV4Auth(Credentials("key", "secret"), "execute-api", "eu-west-3")
    text = auth.string_to_sign(arrived, auth.canonical_request(arrived))
    assert auth.signature(text, arrived) == fields["Signature"]
    assert {"x-chenile-tenant-id", "x-amz-security-token"} <= set(headers)


def test_the_region_comes_from_the_apis_host():
    signed = Signer(None, None).signed("GET", "https://a.execute-api.eu-north-1.example/x", {}, b"")
    assert "/eu-north-1/execute-api/" in signed["Authorization"]


def test_missing_credentials_are_named(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with answering(200) as (url, seen), pytest.raises(Unreachable, match="No AWS credentials"):
        Client(f"{url}/_aws/execute-api/a/$default").info()
    assert seen == []


def test_a_token_is_asked_for_at_each_try():
    tokens = iter(["first", "second"])
    with answering(429, 202) as (url, seen):
        Client(url, token=lambda: next(tokens)).submit("E")
    assert [each.headers["Authorization"] for each in seen] == ["Bearer first", "Bearer second"]


def test_a_local_server_needs_no_aws_library(local):
    script = "import fanfold, sys; fanfold.Client(sys.argv[1]).info(); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script, local.url], text=True)
    assert not {"boto3", "botocore", "aws_lambda_powertools"} & set(imported.split())
