"""Users' own process managers, and their instances."""

from fanfold.api.call import Body, Call
from fanfold.api.resource import Resource
from fanfold.api.routes.triggers import Accepted, accepted
from fanfold.api.routes.values import Upload, given
from fanfold.engine.managers import requests
from fanfold.engine.queries import manager_views
from fanfold.engine.queries.pagination import Paging, page_by_name
from fanfold.models.managers import (
    HandleRequest,
    InstanceSummary,
    InstanceView,
    ManagerView,
    StoredEvent,
)
from fanfold.models.summaries import Right
from fanfold.models.views import Listing

resource = Resource("manager")


class HandleBody(HandleRequest, Body):
    data_upload: Upload = None


@resource.route("GET /manager", Right.READ)
def list_managers(call: Call, paging: Paging) -> Listing[ManagerView]:
    """The app's own process managers, each with the results that it takes."""
    return page_by_name(manager_views.managers(call.engine), paging)


@resource.route("POST /manager/{name}/handle", Right.OPERATE, status=202)
def handle_result(call: Call, name: str, body: HandleBody) -> Accepted:
    """Saves a result, which the manager ingests later.

    The trigger is `DONE` once it has.
    """
    request = body.model_copy(update={"data": given(call, "data", body.data, body.data_upload)})
    headers, strict = call.carried_headers, call.strict
    return accepted(call, requests.handle(call.engine, call.tenant, name, request, headers, strict))


@resource.route("GET /manager/{name}/instance", Right.READ)
def list_instances(call: Call, name: str, paging: Paging) -> Listing[InstanceSummary]:
    """A manager's instances, newest first."""
    return manager_views.instances(call.engine, call.tenant, name, paging)


@resource.route("GET /manager/{name}/instance/{id}", Right.READ)
def get_instance(call: Call, name: str, id: str) -> InstanceView:
    """One instance, with its state, views and pending actions."""
    return manager_views.instance(call.engine, call.tenant, name, id)


@resource.route("GET /manager/{name}/instance/{id}/events", Right.READ)
def list_instance_events(call: Call, name: str, id: str, paging: Paging) -> Listing[StoredEvent]:
    """An instance's events as they were saved, oldest first.

    One that is stored as its state has none. The cursor N gives those past number N.
    """
    return manager_views.events(call.engine, call.tenant, name, id, paging)


@resource.route("POST /manager/{name}/instance/{id}/poll", Right.OPERATE, status=202)
def poll_instance(call: Call, name: str, id: str) -> Accepted:
    """Publishes again the pending actions that nobody is working on."""
    return accepted(call, requests.poll(call.engine, call.tenant, name, id))


@resource.route("DELETE /manager/{name}/instance/{id}/snapshot", Right.OPERATE, status=202)
def delete_snapshot(call: Call, name: str, id: str) -> Accepted:
    """Deletes an instance's state and views, which are then rebuilt from its events."""
    return accepted(call, requests.delete_snapshot(call.engine, call.tenant, name, id))
