"""Errors as RFC 9457 problems."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError

from fanfold.api.json_text import render
from fanfold.core.definitions import Model
from fanfold.core.refusals import Conflict, Invalid, NotFound, Refusal, TooLarge
from fanfold.engine.store.errors import Contended, StoreFailed

PROBLEM = "application/problem+json"

_log = logging.getLogger(__name__)


class Problem(Model):
    type: str
    title: str
    status: int
    detail: str


class Unauthenticated(Refusal):
    """The request came without the token that this API wants."""


class Forbidden(Refusal):
    """The caller lacks the right."""


_STATUSES = {
    Invalid: 400,
    Unauthenticated: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    StoreFailed: 503,
}


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **members: object
) -> Response[str]:
    title = HTTPStatus(status).phrase
    body = Problem(type="about:blank", title=title, status=status, detail=detail)
    return Response(status, PROBLEM, render(dict(body) | members), headers)


def problem_of(error: Exception) -> Response[str]:
    if isinstance(error, RequestValidationError):
        return problem(400, f"The request is wrong: {'; '.join(map(_cause, error.errors()[:5]))}.")
    if isinstance(error, RecursionError):  # in parsing or validating, before the engine's check
        return problem(413, "A value is nested far past the limit (max_nesting).")
    if isinstance(error, Contended):
        detail = "Other writes kept coming first: send the request again."
        return problem(503, detail, {"Retry-After": "1"})
    for refusal, status in _STATUSES.items():
        if isinstance(error, refusal):
            return problem(status, str(error))
    _log.error("A request failed.", exc_info=error)
    return problem(500, f"The request failed with {type(error).__name__}; the API's log has more.")


def _cause(cause: Any) -> str:
    where, *field = cause["loc"]
    name = ".".join(map(str, field))[:200]
    return f"{name if where == 'body' and name else f'{where} {name}'.strip()}: {cause['msg']}"
