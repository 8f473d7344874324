"""A client that names a tenant acts for that one, or is refused."""

import pytest

from fanfold import Client
from fanfold.client import ApiError
from tests.api.sites import TENANT, behind_jwt


def test_a_token_for_another_tenant_starts_nothing(local):
    with behind_jwt(local.home.engine, tenant="acme", scope="operate") as gateway:
        with pytest.raises(ApiError, match=r"held to the tenant 'acme'.*'globex'"):
            Client(gateway.url, "globex", token="t").start("echo")
        assert not list(Client(local.url, "acme").processes())
        for tenant in ("acme", None):
            assert Client(gateway.url, tenant, token="t").start("echo").tenant == "acme"


def test_a_scoped_client_forwards_nothing_that_names_another_tenant(site):
    client, body = Client(site.url, site.tenant, scoped=True), b'{"processDefName": "echo"}'
    assert client.transport.forward("POST", "/process", {TENANT: "globex"}, body).status == 403
    assert not list(client.processes())
    assert client.transport.forward("POST", "/process", {TENANT: site.tenant}, body).status == 201


def test_an_empty_tenant_is_not_the_default(local):
    with pytest.raises(ValueError, match="not an id or a name"):
        Client(local.url, "", scoped=True)
