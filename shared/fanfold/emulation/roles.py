"""Holds each handler to its role in the template, so a missing grant fails here, not on AWS.

moto's own check of IAM denies valid calls. This one knows only the calls that the adapters make.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from botocore.exceptions import ClientError
from moto.core.models import DEFAULT_ACCOUNT_ID

from fanfold.adapters.aws.clients import Clients
from fanfold.emulation.moto_server import REGION
from fanfold.emulation.stack import Function


class RoleClients(Clients):
    """With no `function`, everything is allowed."""

    def __init__(
        self,
        clients: Clients,
        function: Function | None = None,
        denied: Callable[[Exception], object] = lambda _: None,
    ) -> None:
        super().__init__()
        self._clients = clients
        self._function = function
        self._denied = denied

    def client(self, service: str) -> Any:
        return _Checked(self._clients.client(service), partial(self._check, service))

    def _check(self, service: str, operation: str, request: dict[str, Any]) -> None:
        if self._function is None:
            return
        for action, resource in _needs(service, operation, request):
            if not any(_allows(each, action, resource) for each in self._function.statements):
                message = f"The role of {self._function.module} may not {action} on {resource}."
                error = ClientError(
                    {"Error": {"Code": "AccessDenied", "Message": message}}, operation
                )
                self._denied(error)
                raise error


@dataclass
class _Checked:
    _client: Any
    _check: Callable[[str, dict[str, Any]], None]

    def generate_presigned_url(self, *_: Any, **__: Any) -> None:
        """A link would lead to the real S3. With none, the API serves the blob itself."""

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._client, name)
        operation = self._client.meta.method_to_api_mapping.get(name)
        if operation is None:
            return found

        def call(**request: Any) -> Any:
            self._check(operation, request)
            return found(**request)

        return call


def _needs(service: str, operation: str, request: dict[str, Any]) -> list[tuple[str, str]]:
    action = f"{service}:{operation}"
    arn = f"arn:aws:{service}:{REGION}:{DEFAULT_ACCOUNT_ID}:"
    match request:
        case {"TableName": table, "IndexName": index}:
            return [(action, f"{arn}table/{table}/index/{index}")]
        case {"TableName": table}:
            return [(action, f"{arn}table/{table}")]
        case {"RequestItems": tables}:
            return [(action, f"{arn}table/{table}") for table in tables]
        case {"QueueUrl": url}:
            return [(action.removesuffix("Batch"), arn + url.rpartition("/")[2])]
        case {"Bucket": bucket, "Key": key, "CopySource": source}:
            read = ("s3:GetObject", f"arn:aws:s3:::{source['Bucket']}/{source['Key']}")
            return [read, ("s3:PutObject", f"arn:aws:s3:::{bucket}/{key}")]
        case {"Bucket": bucket, "Key": key}:
            return [(action, f"arn:aws:s3:::{bucket}/{key}")]
        case {"Entries": entries}:
            return [(action, f"{arn}event-bus/{entry['EventBusName']}") for entry in entries]
        case {"GroupName": group, "Name": name}:
            passed = [("iam:PassRole", request["Target"]["RoleArn"])] if "Target" in request else []
            return [(action, f"{arn}schedule/{group}/{name}"), *passed]
    return [(action, "*")]


def _allows(statement: dict[str, Any], action: str, resource: str) -> bool:
    def covers(patterns: str | list[str], text: str) -> bool:
        listed = [patterns] if isinstance(patterns, str) else patterns
        return any(fnmatchcase(text, pattern) for pattern in listed)

    return (
        statement["Effect"] == "Allow"
        and covers(statement["Action"], action)
        and covers(statement["Resource"], resource)
    )
