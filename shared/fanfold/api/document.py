"""The OpenAPI document: what Powertools generates, with the errors and tenants that we add."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver

from fanfold.api.json_text import JSON
from fanfold.api.problems import PROBLEM, Problem
from fanfold.api.resource import Resource
from fanfold.core.ids import TENANT_PATTERN
from fanfold.core.trigger import TENANT_HEADER

_DESCRIPTION = """\
Every path is also served under `/tenants/{tenant}`, which holds the caller to that tenant.
Requests to a deployment are signed with AWS Signature Version 4, or carry a bearer token.
With the header `Fanfold-Expected-Tenant`, one that would act for another tenant gets a 403.
"""
_TENANT = {
    "name": TENANT_HEADER,
    "in": "header",
    "description": "The tenant, if the caller may choose one; `default` without it.",
    "schema": {"type": "string", "pattern": f"^{TENANT_PATTERN}$"},
}
_PROBLEMS = {
    "400": "The request is malformed, or names something that is not defined.",
    "403": "The caller lacks the right.",
    "404": "No such thing exists for this tenant.",
    "409": "The request does not fit the current state.",
    "413": "The request is past a limit.",
    "503": "Other writes kept coming first. Send it again after `Retry-After`.",
}
_OF_READS = ("400", "403", "404", "413")
_VALUES = ("/input", "/output", "/payload")
_REDIRECT = {"description": "The value is at `Location`, which needs no credentials."}
_PART = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@cache
def document(resources: Sequence[Resource]) -> dict[str, Any]:
    app = APIGatewayHttpResolver()
    for resource in resources:
        app.include_router(resource.router)
    text = app.get_openapi_json_schema(title="Fanfold", version="1", description=_DESCRIPTION)
    whole: dict[str, Any] = json.loads(text)
    schemas = whole["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError", "ResponseValidationError"):
        schemas.pop(unused, None)
    schemas["Problem"] = Problem.model_json_schema()
    problem = {PROBLEM: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    whole["components"]["responses"] = {
        status: {"description": meaning, "content": problem}
        for status, meaning in _PROBLEMS.items()
    }
    whole["paths"] = dict(sorted(whole["paths"].items()))
    for path, operations in whole["paths"].items():
        for method, operation in operations.items():
            operation.setdefault("parameters", []).append(_TENANT)
            responses = operation["responses"]
            if "204" in responses:
                del responses["204"]["content"]
            elif path.endswith((*_VALUES, "/openapi.json")):
                responses["200"]["content"] = {JSON: {"schema": {}}}
            for status in _OF_READS if method == "get" else _PROBLEMS:
                responses[status] = {"$ref": f"#/components/responses/{status}"}
            if path.endswith(_VALUES):
                responses["307"] = _REDIRECT
    whole["paths"]["/upload"]["post"]["requestBody"] = {"required": True, "content": _PART}
    return whole
