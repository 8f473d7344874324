"""What a route is handed: the call, its body, and the parameters that many routes take."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from aws_lambda_powertools.event_handler.openapi.params import Header, Query
from pydantic import model_validator

from fanfold.api.identity import Caller
from fanfold.core.definitions import Model
from fanfold.core.refusals import Invalid
from fanfold.core.spelling import refuse_misread_fields
from fanfold.core.trigger import TENANT_HEADER
from fanfold.engine.engine import Engine
from fanfold.engine.store.ports import MAX_LIMIT
from fanfold.models.crontabs import CrontabView
from fanfold.models.views import DefinitionView

Versioned = TypeVar("Versioned", CrontabView, DefinitionView)

Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT)]
Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]
IfMatch = Annotated[str | None, Header(alias="if-match", description="The version last seen.")]

_STRICT = re.compile(r'\bhandling\s*=\s*"?strict\b', re.IGNORECASE)
# What gateways, proxies and browsers add. The engine drops credentials, however they come.
_NOT_CARRIED = re.compile(
    rf"x-(amz.*|forwarded-.*|apigateway-.*|real-ip|requested-with)|{TENANT_HEADER}"
)


@dataclass(frozen=True, slots=True)
class Call:
    """One admitted request, and the headers of its answer."""

    engine: Engine
    caller: Caller
    headers: Mapping[str, str]  # in lower case
    body: bytes
    prefix: str  # `/tenants/{tenant}`, if the caller came that way
    logs_url: str | None
    answer_headers: dict[str, str] = field(default_factory=dict)

    @property
    def tenant(self) -> str:
        return self.caller.tenant

    @property
    def actor(self) -> str | None:
        return self.caller.actor

    @property
    def carried_headers(self) -> dict[str, str]:
        """The caller's own `x-` headers, which workers get."""
        return {
            name: value
            for name, value in self.headers.items()
            if name.startswith("x-") and not _NOT_CARRIED.fullmatch(name)
        }

    @property
    def strict(self) -> bool:
        """Whether the caller wants unknown fields in its value refused, as RFC 7240 says it."""
        return bool(_STRICT.search(self.headers.get("prefer", "")))

    def locate(self, path: str) -> None:
        self.answer_headers["Location"] = self.prefix + path

    def tagged(self, view: Versioned) -> Versioned:
        self.answer_headers["ETag"] = f'"{view.version}"'
        return view


class Body(Model):
    """What the bodies of all requests have in common."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_misspellings(cls, given: Any) -> Any:
        if isinstance(given, dict):
            refuse_misread_fields(given, cls)
        return given


def version_seen(if_match: str | None, in_body: int | None = None) -> int | None:
    """The version that an edit is based on. The header wins, as a body may be an old answer."""
    if if_match in (None, "*"):
        return in_body
    found = re.fullmatch(r'(?:W/)?"?([0-9]{1,18})"?', if_match or "")
    if found is None:
        raise Invalid('The header If-Match must be a version, such as "3".')
    return int(found[1])
