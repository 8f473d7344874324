"""Which route answers a request, and what is settled before its body is read."""

import json
import re

import pytest

from fanfold.api.routes import RESOURCES, Claims, resolver
from fanfold.testing import Harness
from tests.api.jobs import app

ROUTES = [route for resource in RESOURCES for route in resource.routes]


@pytest.fixture(scope="module")
def engine():
    with Harness.of(app) as harness:
        yield harness.engine


def event(method, path, body="", scope="admin", tenant="acme"):
    authorizer = {"jwt": {"claims": {"tenant": tenant, "scope": scope}}} if scope else None
    context = {"http": {"method": method}, "stage": "$default", "authorizer": authorizer}
    return {"rawPath": path, "body": body, "requestContext": context}


@pytest.mark.parametrize("path", sorted({route.path for route in ROUTES}))
def test_a_path_refuses_just_the_methods_that_it_lacks(engine, path):
    api = resolver(engine)
    taken = sorted(route.method for route in ROUTES if route.path == path)
    for method in ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "PROPFIND"):
        answer = api.resolve(event(method, re.sub(r"\{\w+\}", "x", path)))
        refusal = answer["statusCode"] == 405, answer["headers"].get("Allow")
        assert refusal == ((False, None) if method in taken else (True, ", ".join(taken))), method
        assert answer["headers"]["Cache-Control"] == "no-store"


@pytest.mark.parametrize(("method", "path"), [("GET", "/nope"), ("DELETE", "/process")])
def test_a_stranger_learns_nothing_of_the_routes(engine, method, path):
    answer = resolver(engine, claims=Claims()).resolve(event(method, path, scope=None))
    assert answer["statusCode"] == 401


def test_the_right_is_settled_first_then_the_size_then_the_body(engine):
    def status(body, scope):
        return resolver(engine).resolve(event("POST", "/process", body, scope))["statusCode"]

    too_large = "{" * (engine.settings.max_request_bytes + 1)
    assert status(too_large, "read") == 403
    assert status(too_large, "operate") == 413
    assert status("{", "operate") == 400


def test_a_resolver_made_amid_a_request_keeps_nothing_of_it(engine, monkeypatch):
    """As `fanfold dev` makes one when a request comes while all the others are busy."""
    view, inner = engine.catalog.view, []

    def view_after_another_request(process_type):
        monkeypatch.undo()
        other = event("GET", "/definition/no%20such", tenant="other")
        inner.append(resolver(engine).resolve(other))
        return view(process_type)

    monkeypatch.setattr(engine.catalog, "view", view_after_another_request)
    outer = resolver(engine).resolve(event("GET", "/definition/echo"))

    assert json.loads(outer["body"])["processType"] == "echo"
    assert "'no such'" in json.loads(inner[0]["body"])["detail"]
