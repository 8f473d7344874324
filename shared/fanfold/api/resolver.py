"""Powertools' resolver, with the middleware that admits a request and renders its answer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.middlewares import NextMiddleware

from fanfold.api import json_text
from fanfold.api.call import Call
from fanfold.api.event import ApiEvent
from fanfold.api.identity import Claims, identify
from fanfold.api.problems import problem, problem_of
from fanfold.core.trigger import EXPECTED_TENANT_HEADER, TENANT_HEADER
from fanfold.engine.engine import Engine
from fanfold.models.summaries import Right

_ALWAYS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Resolver(APIGatewayHttpResolver):
    """Takes one request at a time, as a Lambda does. Threads may each use one of their own."""

    current_event: ApiEvent

    def __init__(
        self, engine: Engine, routers: Sequence[Router], claims: Claims | None, logs_url: str | None
    ) -> None:
        super().__init__(debug=False)
        self.engine = engine
        self.claims = claims
        self.logs_url = logs_url
        self.use([_identify_caller])
        for router in routers:
            self.include_router(router)
        # A router brings the context of its last resolver, which may be amid another's request.
        self.context.clear()
        self.not_found(self._no_route)
        self.exception_handler(Exception)(problem_of)

    def resolve(self, event: Mapping[str, Any], context: Any = None) -> dict[str, Any]:
        # Powertools keeps its event on a class, which all threads share. This one shadows it.
        self.current_event = ApiEvent(event)
        answer = super().resolve(event, context)
        answer["headers"] = {**answer["headers"], **_ALWAYS}
        return answer

    def _no_route(self, _: Exception) -> Response[str]:
        path = self.current_event.path[:200]
        return problem(404, f"There is no route {path}; GET /openapi.json lists them.")


def _identify_caller(app: Resolver, proceed: NextMiddleware) -> Response[Any]:
    """Comes first, so that a stranger learns nothing from a 404 or a 405."""
    event, headers = app.current_event, app.current_event["headers"]
    authorizer = event["requestContext"].get("authorizer") or {}
    caller = identify(authorizer, app.claims, event.tenant_in_path, headers.get(TENANT_HEADER))
    caller.expect(headers.get(EXPECTED_TENANT_HEADER))
    app.context["caller"] = caller
    return proceed(app)


def admission(rights: tuple[Right, ...]) -> Callable[..., Response[Any]]:
    """Middleware that settles the right and the size, before anything of the body is parsed."""

    def admit(app: Resolver, proceed: NextMiddleware) -> Response[Any]:
        event, caller = app.current_event, app.context["caller"]
        caller.require(rights)
        if len(event.body_bytes) > (limit := app.engine.settings.max_request_bytes):
            detail = (
                f"The request body is past the limit of {limit:,} bytes (max_request_bytes): "
                "send a large value in parts, with POST /upload."
            )
            return problem(413, detail, maxRequestBytes=limit)
        in_path = app.request.path_parameters
        in_path.update({name: unquote(value) for name, value in in_path.items()})
        prefix = "" if event.tenant_in_path is None else f"/tenants/{event.tenant_in_path}"
        call = Call(app.engine, caller, event["headers"], event.body_bytes, prefix, app.logs_url)
        app.context["call"] = call
        return _rendered(proceed(app), call.answer_headers)

    return admit


def _rendered(answer: Response[Any], headers: Mapping[str, str]) -> Response[Any]:
    """Not left to the resolver's serializer, whose errors no exception handler sees."""
    if answer.body is None:
        return Response(answer.status_code, body="")
    if isinstance(answer.body, str):
        return answer
    return Response(answer.status_code, json_text.JSON, json_text.render(answer.body), headers)
