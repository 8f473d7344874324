"""API Gateway's event, as Powertools' routing and validation are to see it."""

import base64
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from fanfold.api import json_text
from fanfold.core.refusals import Invalid

# Each path has a route for every one of these. "OTHER" stands for the methods that none takes.
METHODS = frozenset({"GET", "POST", "PUT", "PATCH", "DELETE", "OTHER"})


class ApiEvent(APIGatewayProxyEventV2):
    def __init__(self, event: Mapping[str, Any]) -> None:
        headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
        # A body is JSON whatever it is labelled: `curl -d` calls it a form.
        super().__init__({**event, "headers": {**headers, "content-type": json_text.JSON}})
        self._segments = [unquote(segment) for segment in super().path.split("/")[1:]]
        self.tenant_in_path: str | None = None
        if len(self._segments) > 2 and self._segments[0] == "tenants":
            _, self.tenant_in_path, *self._segments = self._segments

    @property
    def path(self) -> str:
        """What follows `/tenants/{tenant}`, in percent-encoding.

        Gateways differ in whether they decode a path, and Powertools matches only some characters.
        """
        return "".join("/" + quote(each, safe="", errors="replace") for each in self._segments)

    @property
    def http_method(self) -> str:
        method = super().http_method
        return method if method in METHODS else "OTHER"

    @cached_property
    def body_bytes(self) -> bytes:
        text = self.body or ""
        return base64.b64decode(text) if self.is_base64_encoded else text.encode()

    @property
    def json_body(self) -> dict[str, Any]:
        parsed = json_text.parse(self.body_bytes, "The body") if self.body_bytes else {}
        if not isinstance(parsed, dict):
            raise Invalid("The body must be a JSON object.")
        return parsed
