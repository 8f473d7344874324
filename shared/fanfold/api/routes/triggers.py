"""Accepts triggers, and shows their history and the events that they can deliver."""

from datetime import UTC, datetime
from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import AfterValidator, AwareDatetime, BeforeValidator

from fanfold.api.call import Body, Call
from fanfold.api.resource import Resource
from fanfold.api.routes.values import Upload, given
from fanfold.core.definitions import Model
from fanfold.core.manifest import COMPLETED, CREATE, WORK_REQUESTED
from fanfold.core.trigger import Status
from fanfold.engine.inputs.submissions import check_payload
from fanfold.engine.queries import trigger_views
from fanfold.engine.queries.pagination import Paging, page_by_name
from fanfold.engine.triggers import inbox
from fanfold.models.requests import CompletedElsewhere, StartRequest, TriggerRequest
from fanfold.models.summaries import EventView, Right
from fanfold.models.views import Listing, TriggerView

resource = Resource("trigger")

_BUILT_IN: dict[str, type[Model]] = {CREATE: StartRequest, COMPLETED: CompletedElsewhere}


def _is_text(time: object) -> object:
    if not isinstance(time, str):
        raise ValueError("it must be an ISO 8601 time")  # a number could be in seconds or not
    return time


def _is_storable(time: datetime) -> datetime:
    if not datetime(1970, 1, 1, tzinfo=UTC) <= time < datetime(9999, 1, 1, tzinfo=UTC):
        raise ValueError("it must be in the years 1970 to 9998")
    return time


Time = Annotated[AwareDatetime, BeforeValidator(_is_text), AfterValidator(_is_storable)]


class TriggerBody(TriggerRequest, Body):
    trigger_time: Time | None = None
    payload_upload: Upload = None


class Accepted(Model):
    trigger_id: str


def accepted(call: Call, trigger_id: str) -> Accepted:
    call.locate(f"/trigger/{trigger_id}")
    return Accepted(trigger_id=trigger_id)


@resource.route("POST /trigger", Right.OPERATE, status=202)
def submit_trigger(call: Call, body: TriggerBody) -> Accepted:
    """Saves a trigger, which is delivered later.

    The request's own `x-` headers are added to those of the body.
    """
    headers = call.carried_headers | {name.lower(): value for name, value in body.headers.items()}
    payload = given(call, "payload", body.payload, body.payload_upload)
    check_payload(call.engine.manifest, body.event_id, payload, call.strict)
    request = body.model_copy(update={"headers": headers, "payload": payload})
    return accepted(call, inbox.submit(call.engine, call.tenant, request))


@resource.route("GET /trigger", Right.READ)
def list_triggers(
    call: Call,
    paging: Paging,
    status: Status | None = None,
    crontab_id: Annotated[str | None, Query(alias="crontabId")] = None,
) -> Listing[TriggerView]:
    """Triggers, newest first."""
    return trigger_views.listing(
        call.engine, call.tenant, paging, status=status, source_id=crontab_id
    )


@resource.route("GET /trigger/{id}", Right.READ)
def get_trigger(call: Call, id: str) -> TriggerView:
    """One trigger, with its status and attempts."""
    return trigger_views.get(call.engine, call.tenant, id)


@resource.route("GET /event", Right.READ)
def list_events(call: Call, paging: Paging) -> Listing[EventView]:
    """The events that have a subscriber, each with the JSON Schema of its payload."""
    schemas = {
        name: subscription.payload_schema
        for name, subscription in call.engine.manifest.subscriptions.items()
        if name != WORK_REQUESTED  # the engine's to raise
    } | {name: model.model_json_schema() for name, model in _BUILT_IN.items()}
    events = {
        name: EventView(event_id=name, built_in=name in _BUILT_IN, payload_schema=schema)
        for name, schema in schemas.items()
    }
    return page_by_name(events, paging)
