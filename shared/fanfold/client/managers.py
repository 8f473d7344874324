"""The client's calls about users' own process managers."""

from fanfold.client.calls import Calls, fields
from fanfold.client.pages import Pages
from fanfold.client.transport import segment
from fanfold.models.managers import InstanceSummary, InstanceView, ManagerView, StoredEvent
from fanfold.sdk.managers.stored_types import identity_of


def _path(manager: str, instance_id: str | int, rest: str = "") -> str:
    return f"/manager/{segment(manager)}/instance/{segment(str(instance_id))}{rest}"


class ManagerCalls:
    _calls: Calls

    def managers(self) -> Pages[ManagerView]:
        return self._calls.pages(ManagerView, "/manager")

    def handle(
        self,
        manager: str,
        result: object,
        *,
        type: str | None = None,
        idempotency_key: str | None = None,
    ) -> str:
        """Sends a result, and returns the id of a trigger that is `DONE` once it has applied.

        `result` is an instance of one of the manager's classes, or the plain JSON of a `type`.
        With a key, a failed request is sent again.
        """
        name, version = (type, None) if type else identity_of(result.__class__)[:2]
        body = fields(type=name, version=version, idempotency_key=idempotency_key)
        path, has_key = f"/manager/{segment(manager)}/handle", idempotency_key is not None
        answer = self._calls.post_value(path, body, "data", result, repeatable=has_key)
        return str(answer["triggerId"])

    def instances(self, manager: str) -> Pages[InstanceSummary]:
        """A manager's instances, newest first."""
        return self._calls.pages(InstanceSummary, f"/manager/{segment(manager)}/instance")

    def instance(self, manager: str, instance_id: str | int) -> InstanceView:
        return self._calls.get(InstanceView, _path(manager, instance_id))

    def history(self, manager: str, instance_id: str | int) -> Pages[StoredEvent]:
        """An instance's events, oldest first."""
        return self._calls.pages(StoredEvent, _path(manager, instance_id, "/events"))

    def poll(self, manager: str, instance_id: str | int) -> str:
        """Sends again the pending actions that nobody is working on. Returns a trigger's id."""
        return str(self._calls.send("POST", _path(manager, instance_id, "/poll"))["triggerId"])

    def delete_snapshot(self, manager: str, instance_id: str | int) -> str:
        """Returns the id of the trigger that rebuilds the state and views from the events."""
        path = _path(manager, instance_id, "/snapshot")
        return str(self._calls.send("DELETE", path, repeatable=True)["triggerId"])
