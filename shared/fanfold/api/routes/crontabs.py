"""Creates, edits, previews and fires crontabs."""

from itertools import islice
from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import StrictInt

from fanfold.api.call import Body, Call, IfMatch, version_seen
from fanfold.api.resource import Resource
from fanfold.api.routes.triggers import Accepted, accepted
from fanfold.core import cron
from fanfold.engine.crontabs import edits, firings
from fanfold.engine.queries import crontab_views
from fanfold.engine.queries.pagination import Paging
from fanfold.models.crontabs import CrontabRequest, CrontabView
from fanfold.models.summaries import CrontabPreview, Right
from fanfold.models.views import Listing

resource = Resource("crontab")

_TIMES_PREVIEWED = 5


class NewCrontab(CrontabRequest, Body):
    pass


class CrontabEdit(NewCrontab):
    version: StrictInt | None = None


@resource.route("POST /crontab", Right.OPERATE, status=201)
def create_crontab(call: Call, body: NewCrontab) -> CrontabView:
    """Saves a new crontab."""
    crontab = edits.create(call.engine, call.tenant, body, call.actor, call.strict)
    call.locate(f"/crontab/{crontab.id}")
    return call.tagged(crontab_views.view(call.engine, crontab))


@resource.route("GET /crontab", Right.READ)
def list_crontabs(call: Call, paging: Paging) -> Listing[CrontabView]:
    """Crontabs, newest first."""
    return crontab_views.listing(call.engine, call.tenant, paging)


@resource.route("GET /crontab/preview", Right.READ)
def preview_crontab(
    call: Call,
    cron_expression: Annotated[str, Query(alias="cronExpression")],
    timezone: str = "UTC",
) -> CrontabPreview:
    """An expression in words, and its next times. Nothing is saved."""
    now = call.engine.clock.now()
    timetable = cron.parse(cron_expression, timezone, now=now)
    times = timetable.times(now, start=now // 60 * 60)
    return CrontabPreview(
        in_words=timetable.words, next_fire_times=list(islice(times, _TIMES_PREVIEWED))
    )


@resource.route("GET /crontab/{id}", Right.READ)
def get_crontab(call: Call, id: str) -> CrontabView:
    """One crontab."""
    return call.tagged(crontab_views.get(call.engine, call.tenant, id))


@resource.route("PUT /crontab/{id}", Right.OPERATE)
def replace_crontab(
    call: Call, id: str, body: CrontabEdit, if_match: IfMatch = None
) -> CrontabView:
    """Replaces a crontab.

    With `version` or `If-Match`, an edit that would overwrite another gets a 409.
    """
    version = version_seen(if_match, body.version)
    crontab = edits.replace(call.engine, call.tenant, id, body, version, call.actor, call.strict)
    return call.tagged(crontab_views.view(call.engine, crontab))


@resource.route("DELETE /crontab/{id}", Right.OPERATE, status=204)
def delete_crontab(call: Call, id: str, if_match: IfMatch = None) -> None:
    """Deletes a crontab.

    With `If-Match`, it gets a 409 if the crontab was edited since.
    """
    edits.delete(call.engine, call.tenant, id, version_seen(if_match))


@resource.route("POST /crontab/{id}/fire", Right.OPERATE, status=202)
def fire_crontab(call: Call, id: str) -> Accepted:
    """Submits a crontab's trigger now, even if it is paused."""
    return accepted(call, firings.fire_now(call.engine, call.tenant, id))
