"""Answers one event of API Gateway."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from fanfold.api import wire
from fanfold.api.callers import Claims, identify
from fanfold.api.mounting import mount
from fanfold.api.problems import RequestTooLarge, problem, problem_of
from fanfold.api.resource import Call, Resource
from fanfold.core.refusals import Invalid, NotFound
from fanfold.core.trigger import EXPECTED_TENANT_HEADER, TENANT_HEADER
from fanfold.engine.engine import Engine

_ALWAYS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Resolver(APIGatewayHttpResolver):
    """Takes one request at a time, as a Lambda does. Threads may each use one of their own."""

    def __init__(
        self,
        engine: Engine,
        resources: Sequence[Resource],
        claims: Claims | None,
        logs_url: str | None,
    ) -> None:
        super().__init__(enable_validation=True, debug=False)
        self.engine = engine
        self._claims = claims
        self._logs_url = logs_url
        routes = [route for resource in resources for route in resource.routes]
        # Of two paths that match, the more literal one is meant.
        routes.sort(key=lambda route: route.path.count("{"))
        self._paths = [(re.compile(re.sub(r"\{\w+\}", "[^/]+", r.path)), r) for r in routes]
        mount(self, resources)
        self.exception_handler(Exception)(problem_of)

    def resolve(self, event: Mapping[str, Any], context: Any = None) -> dict[str, Any]:
        try:
            refusal = self._admit(APIGatewayProxyEventV2(dict(event)))
        except Exception as error:
            refusal = problem_of(error)
        if refusal is None:
            answer = super().resolve(self.current_event.raw_event, context)
        else:
            answer = {
                "statusCode": refusal.status_code,
                "headers": refusal.headers,
                "body": refusal.body,
                "isBase64Encoded": False,
            }
        answer["headers"] = {**answer["headers"], **_ALWAYS}
        return answer

    def _admit(self, event: APIGatewayProxyEventV2) -> Response[str] | None:
        """Settles the tenant, the right and the size, before anything of the body is read."""
        headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
        tenant, path = _split(event.path)
        authorizer = event["requestContext"].get("authorizer") or {}
        caller = identify(authorizer, self._claims, tenant, headers.get(TENANT_HEADER))
        caller.expect(headers.get(EXPECTED_TENANT_HEADER))
        matching = [route for pattern, route in self._paths if pattern.fullmatch(path)]
        if not matching:
            raise NotFound(f"There is no route {path[:200]}; GET /openapi.json lists them.")
        methods = {route.method: route for route in matching if route.path == matching[0].path}
        if event.http_method not in methods:
            allowed = ", ".join(sorted(methods))
            return problem(405, f"{matching[0].path} takes only {allowed}.", {"Allow": allowed})
        caller.require(methods[event.http_method].rights)
        text = event.body or ""
        body = base64.b64decode(text) if event.is_base64_encoded else text.encode()
        if len(body) > self.engine.settings.max_request_bytes:
            raise RequestTooLarge(self.engine.settings.max_request_bytes)
        prefix = "" if tenant is None else f"/tenants/{tenant}"
        self.context["call"] = Call(self.engine, caller, headers, body, prefix, self._logs_url)
        # Powertools keeps its event on a class, which all threads share. This one shadows it.
        self.current_event = _Admitted(event, path, headers, body)
        return None


class _Admitted(APIGatewayProxyEventV2):
    """The event as Powertools' routing and validation see it."""

    def __init__(
        self, event: APIGatewayProxyEventV2, path: str, headers: dict[str, str], body: bytes
    ) -> None:
        # A body is JSON whatever it is labelled: `curl -d` calls it a form.
        super().__init__({**event.raw_event, "headers": {**headers, "content-type": wire.JSON}})
        self._path = path
        self._body = body

    @property
    def path(self) -> str:
        return self._path

    @property
    def json_body(self) -> dict[str, Any]:
        parsed = wire.parse(self._body, "The body") if self._body else {}
        if not isinstance(parsed, dict):
            raise Invalid("The body must be a JSON object.")
        return parsed


def _split(path: str) -> tuple[str | None, str]:
    """The tenant of `/tenants/{tenant}/`, and the rest in percent-encoding.

    Gateways differ in whether they decode a path, and Powertools matches only some characters.
    """
    parts = [unquote(part) for part in path.split("/")[1:]]
    tenant = None
    if len(parts) > 2 and parts[0] == "tenants":
        _, tenant, *parts = parts
    return tenant, "".join("/" + quote(part, safe="", errors="replace") for part in parts)
