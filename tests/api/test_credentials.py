"""Credentials in headers are neither stored nor shown, and other headers arrive."""

from unittest.mock import patch

import pytest

from fanfold import App, Client, Context, WorkRequest
from fanfold.api.server import serve
from fanfold.client import ApiError
from fanfold.testing import Harness
from tests.api.sites import Site

SECRET = "hunter2"
NAMES = """
    X-Auth-Token x-access-token x-refresh_token x-authtoken x-token x-vault-token x-gitlab-token
    x-api-key x-apikey x-api_key x-goog-api-key x-functions-key x-honeycomb-key x-key x-accesskey
    x-client-secret x-secret-key x-password x-db-passwd x-otp x-credentials x-authorization x-auth
    x-session x-session-id x-sessionid x-jsessionid x-cookie x-csrf-token x-csrftoken x-xsrf-token
    x-signature x-hub-signature-256 x-slack-signature x-shopify-hmac-sha256 x-jwt
    x-amz-security-token x-amzn-oidc-data x-goog-iap-jwt-assertion x-goog-authenticated-user-email
    x-ms-client-principal x-auth-request-email x-forwarded-user x-remote-user x-webauth-user
    x-userinfo x-client-cert x-idempotency-key-secret
"""
VALUES = [
    f"Bearer {SECRET}",
    f"Basic {SECRET}==",
    f"t=eyJhbGciOiJIUzI1NiJ9.e30.{SECRET}",
    f"-----BEGIN PRIVATE KEY----- {SECRET}",
]
CREDENTIALS = dict.fromkeys(NAMES.split(), SECRET) | {
    f"x-note-{number}": value for number, value in enumerate(VALUES)
}
HARMLESS_NAMES = """
    x-source x-idempotency-key x-author x-authority x-request-id x-correlation-id x-partition-key
    x-keyword x-monkey x-tokenizer x-max-tokens x-secretary x-design x-signal x-user-id x-passenger
"""
HARMLESS = dict.fromkeys(HARMLESS_NAMES.split(), "plain") | {"x-plan": "Basic subscription"}
START = {"processDefName": "setting"}


def arrived(site):
    site.home.drain()
    (run,) = site.client.processes()
    return {k: v for k, v in run.output["headers"].items() if k != "x-chenile-trigger-id"}


def test_a_run_gets_only_the_harmless_headers(site):
    site.client.start("setting", headers=CREDENTIALS | HARMLESS)
    assert arrived(site) == HARMLESS


@pytest.mark.parametrize("in_body", [True, False])
def test_a_trigger_keeps_only_the_harmless_headers(site, in_body):
    body, headers = {"eventId": "ProcessCreate", "payload": START}, CREDENTIALS | HARMLESS
    if in_body:
        site.ok("POST /trigger", body | {"headers": headers}, status=202)
    else:
        site.ok("POST /trigger", body, headers, status=202)
    assert arrived(site) == HARMLESS
    assert [each.headers for each in site.client.triggers()] == [HARMLESS]


def test_a_crontab_keeps_only_the_harmless_headers(site):
    client = site.client
    made = client.create_crontab("c", "@yearly", START, headers=CREDENTIALS)
    edited = client.update_crontab(made, headers=CREDENTIALS | HARMLESS)
    assert (made.headers, edited.headers) == ({}, HARMLESS)
    client.fire_crontab(made.id)
    assert arrived(site) == HARMLESS


def storing_credentials():
    """Writes rows as a release that kept every header did."""
    return patch("fanfold.core.trigger.without_credentials", dict)


def test_stored_credentials_are_not_shown_and_a_pause_still_works(site):
    client = site.client
    client.create_definition(site.tenant, external=True, leaf=True)
    headers = {"x-auth-token": SECRET, "x-source": "sftp"}
    with storing_credentials():
        trigger = client.submit("Booked", {"at": "2027-01-01T00:00:00"}, headers=headers)
        made = client.create_crontab(
            "c", "@yearly", {"processDefName": site.tenant}, headers=headers
        )
    client.delete_definition(site.tenant)
    for path in ("/trigger", f"/trigger/{trigger}", "/crontab", f"/crontab/{made.id}"):
        text = site.call(f"GET {path}").data.decode()
        assert ("sftp" in text, SECRET in text) == (True, False)
    assert not client.update_crontab(made.id, enabled=False).enabled


@pytest.mark.parametrize("size", [1, 300_000])
def test_a_stored_request_for_work_shows_no_credentials(size):
    app = App("asking")
    approval = app.process("approval", external=True)

    @app.subscriber("WorkRequested", process=approval)
    def ask(request: WorkRequest, context: Context) -> None:
        raise ConnectionError("Nobody is there.")

    with Harness.of(app) as harness, serve(lambda: harness.engine) as server:
        with storing_credentials():
            harness.start(approval, "x" * size, headers={"x-auth-token": SECRET, "x-a": "b"})
        harness.advance(600)
        client = Client(server.url)
        (failed,) = client.triggers()
        payload = client.trigger(failed.id).payload
        assert (payload["headers"], payload["input"]) == ({"x-a": "b"}, "x" * size)
        assert Site(None, server.url).ok(f"GET /trigger/{failed.id}/payload") == payload


def test_a_credential_with_no_x_name_is_still_refused(local):
    with pytest.raises(ApiError, match="only x- names"):
        local.client.submit("Booked", headers={"Authorization": SECRET})
