"""Declares routes on a Powertools router, so that none can be without a right."""

import inspect
from collections.abc import Callable
from http import HTTPStatus
from inspect import Parameter
from typing import Any, NamedTuple, TypeVar

from aws_lambda_powertools.event_handler import Request, Response
from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.middlewares.openapi_validation import (
    OpenAPIRequestValidationMiddleware,
)
from pydantic.alias_generators import to_camel

from fanfold.api.call import Cursor, Limit
from fanfold.api.event import METHODS
from fanfold.api.problems import problem
from fanfold.api.resolver import admission
from fanfold.engine.queries.pagination import FIRST, Paging
from fanfold.models.summaries import Right

F = TypeVar("F", bound=Callable[..., Any])

# The resolver's own `enable_validation` would parse a body ahead of the check of rights, and would
# put answers through pydantic, which alters some users' values.
_VALIDATION = OpenAPIRequestValidationMiddleware()  # type: ignore[no-untyped-call]
_PAGING = (
    Parameter("limit", Parameter.KEYWORD_ONLY, annotation=Limit, default=FIRST.limit),
    Parameter("cursor", Parameter.KEYWORD_ONLY, annotation=Cursor, default=None),
)


class Operation(NamedTuple):
    method: str
    path: str
    rights: tuple[Right, ...]  # any one of them will do


class Resource:
    """The routes of one noun.

    A route is a function of a `Call`, then of parameters that its annotations validate and
    document. Its docstring's first line is its summary. It returns a model, `None` or a `Response`.
    A list takes `paging`, which callers give as `limit` and `cursor`.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.router = Router()  # type: ignore[no-untyped-call]
        self.routes: list[Operation] = []

    def route(self, line: str, right: Right, *others: Right, status: int = 200) -> Callable[[F], F]:
        """`line` is like "GET /process/{id}"."""
        method, path = line.split()
        rights = (right, *others)
        self.routes.append(Operation(method, path, rights))

        def declare(handle: F) -> F:
            summary, _, description = inspect.cleandoc(handle.__doc__ or "").partition("\n\n")
            self.router.route(
                _rule(path),
                method,
                summary=summary,
                description=f"{description}\n\nRight: {' or '.join(rights)}.".strip(),
                response_description=HTTPStatus(status).phrase,
                status_code=status,
                tags=[self.name],
                operation_id=to_camel(handle.__name__),
                middlewares=[admission(rights), _VALIDATION],
            )(_with_call(handle))
            return handle

        return declare

    def refuse_other_methods(self) -> None:
        """Powertools has no 405, so each path gets a route for the methods that it lacks."""
        for path in dict.fromkeys(each.path for each in self.routes):
            taken = {each.method for each in self.routes if each.path == path}
            refusal = _not_allowed(path, ", ".join(sorted(taken)))
            self.router.route(_rule(path), list(METHODS - taken), include_in_schema=False)(refusal)


def _with_call(handle: Callable[..., Any]) -> Callable[..., Any]:
    """Powertools' `Depends` would do this, but reads a route's annotations at each request."""
    signature = inspect.signature(handle)
    call, *others = (each for each in signature.parameters.values() if each.name != "paging")
    is_list = "paging" in signature.parameters

    def endpoint(call: Request, **arguments: Any) -> Any:
        if is_list:
            arguments["paging"] = Paging(arguments.pop("limit"), arguments.pop("cursor"))
        return handle(call.context["call"], **arguments)

    parameters = [call.replace(annotation=Request), *others, *(_PAGING if is_list else ())]
    vars(endpoint)["__signature__"] = signature.replace(parameters=parameters)
    return endpoint


def _rule(path: str) -> str:
    return path.replace("{", "<").replace("}", ">")


def _not_allowed(path: str, allowed: str) -> Callable[..., Response[str]]:
    return lambda **_: problem(405, f"{path} takes only {allowed}.", {"Allow": allowed})
