"""The client: its making, and its calls about all but processes."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

from pydantic.alias_generators import to_camel

from fanfold.client.calls import Calls, fields, text_of
from fanfold.client.managers import ManagerCalls
from fanfold.client.pages import Pages
from fanfold.client.processes import ProcessCalls
from fanfold.client.signer import Signer, wants_signature
from fanfold.client.transport import Token, Transport, segment
from fanfold.core.crontab import Overlap
from fanfold.core.definitions import Definition
from fanfold.core.spelling import by_json_name
from fanfold.core.trigger import Status
from fanfold.engine.store import exact_json
from fanfold.models.crontabs import CrontabRequest, CrontabView
from fanfold.models.summaries import CrontabPreview, EventView, Info
from fanfold.models.views import DeadLetterView, DefinitionView, TriggerView

if TYPE_CHECKING:
    from boto3 import Session


class Client(ProcessCalls, ManagerCalls):
    """Calls one Fanfold API. A refusal raises `ApiError`, and no answer `Unreachable`.

    Requests are signed with the usual AWS credentials or those of `session`, unless there is a
    bearer `token` (or a function that gives one) or the API is a plain server on this machine.
    A caller that was granted one tenant's rights sets `scoped`, to use `/tenants/{tenant}/`.
    With `strict`, the API refuses any field of a value that its worker does not know.
    """

    def __init__(
        self,
        url: str,
        tenant: str | None = None,
        *,
        scoped: bool = False,
        token: Token | None = None,
        session: "Session | None" = None,
        region: str | None = None,
        timeout: float = 35.0,
        retries: int = 3,
        strict: bool = False,
    ) -> None:
        signer = Signer(session, region) if session or wants_signature(url) else None
        self.transport = Transport(
            url,
            tenant=tenant,
            scoped=scoped,
            credentials=token or signer,
            timeout=timeout,
            retries=retries,
        )
        self._calls = Calls(self.transport, strict)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.transport.close()

    def info(self) -> Info:
        return self._calls.get(Info, "/info")

    def openapi(self) -> dict[str, Any]:
        return dict(self._calls.value("/openapi.json"))

    def submit(
        self,
        event_id: str,
        payload: Any = None,
        *,
        idempotency_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        trigger_context: Any = None,
        trigger_time: datetime | None = None,
    ) -> str:
        """Submits a trigger and returns its id. With a key, a failed request is sent again."""
        body = fields(
            event_id=event_id,
            idempotency_key=idempotency_key,
            headers=dict(headers or {}),
            trigger_context=trigger_context,
            trigger_time=trigger_time,
        )
        has_key = idempotency_key is not None
        answer = self._calls.post_value(
            "/trigger", _plain(body), "payload", payload, repeatable=has_key
        )
        return str(answer["triggerId"])

    def trigger(self, trigger_id: str, *, whole: bool = True) -> TriggerView:
        """The trigger as it is now. Unless `whole`, a large payload stays a link."""
        view = self._calls.get(TriggerView, f"/trigger/{segment(trigger_id)}")
        return self._calls.whole(view, "payload") if whole else view

    def triggers(
        self, *, status: Status | str | None = None, crontab_id: str | None = None
    ) -> Pages[TriggerView]:
        """Triggers, newest first."""
        return self._calls.pages(TriggerView, "/trigger", status=status, crontab_id=crontab_id)

    def events(self) -> Pages[EventView]:
        """The events that have a subscriber."""
        return self._calls.pages(EventView, "/event")

    def create_crontab(
        self,
        name: str,
        cron_expression: str,
        payload: Any = None,
        *,
        event_name: str | None = None,
        timezone: str | None = None,
        enabled: bool | None = None,
        headers: Mapping[str, str] | None = None,
        overlap: Overlap | str | None = None,
    ) -> CrontabView:
        """Saves a crontab. To start runs, its payload is `{"processDefName": …, "args": …}`."""
        body = fields(
            name=name,
            cron_expression=cron_expression,
            payload=payload,
            event_name=event_name,
            timezone=timezone,
            enabled=enabled,
            headers=dict(headers or {}),
            overlap=overlap,
        )
        return CrontabView.model_validate(self._calls.send("POST", "/crontab", _plain(body)))

    def crontab(self, crontab_id: str) -> CrontabView:
        return self._calls.get(CrontabView, f"/crontab/{segment(crontab_id)}")

    def crontabs(self) -> Pages[CrontabView]:
        return self._calls.pages(CrontabView, "/crontab")

    def update_crontab(self, crontab: CrontabView | str, **changes: Any) -> CrontabView:
        """Changes some fields, such as `enabled=False`, unless the crontab was edited meanwhile."""
        seen = self.crontab(crontab) if isinstance(crontab, str) else crontab
        kept = {to_camel(name): getattr(seen, name) for name in CrontabRequest.model_fields}
        body = _plain(kept | by_json_name(CrontabRequest, changes)) | {"version": seen.version}
        answer = self._calls.send("PUT", f"/crontab/{segment(seen.id)}", body, repeatable=True)
        return CrontabView.model_validate(answer)

    def delete_crontab(self, crontab_id: CrontabView | str, *, version: int | None = None) -> None:
        """Deletes it. Given the crontab as read, or its version, fails if it was edited since."""
        if isinstance(crontab_id, CrontabView):
            version, crontab_id = crontab_id.version, crontab_id.id
        self._delete(f"/crontab/{segment(crontab_id)}", version)

    def fire_crontab(self, crontab_id: str) -> str:
        """Submits its trigger now, and returns the trigger's id."""
        return str(self._calls.send("POST", f"/crontab/{segment(crontab_id)}/fire")["triggerId"])

    def preview_crontab(self, cron_expression: str, timezone: str | None = None) -> CrontabPreview:
        return self._calls.get(
            CrontabPreview, "/crontab/preview", cron_expression=cron_expression, timezone=timezone
        )

    def create_definition(self, process_type: str, **given: Any) -> DefinitionView:
        """Adds a process type, with fields of a definition such as `leaf=True`."""
        body = _plain(by_json_name(Definition, given)) | {"processType": process_type}
        return DefinitionView.model_validate(self._calls.send("POST", "/definition", body))

    def definition(self, process_type: str) -> DefinitionView:
        return self._calls.get(DefinitionView, f"/definition/{segment(process_type)}")

    def definitions(self) -> Pages[DefinitionView]:
        return self._calls.pages(DefinitionView, "/definition")

    def update_definition(self, definition: DefinitionView | str, **changes: Any) -> DefinitionView:
        """Overrides some fields and keeps other overrides, unless it was edited meanwhile."""
        seen = self.definition(definition) if isinstance(definition, str) else definition
        overrides = seen.overrides_with(by_json_name(Definition, changes))
        declaration = seen.declaration and seen.declaration.model_dump()
        body = _plain(overrides) | {"version": seen.version, "declaration": declaration}
        answer = self._calls.send("PUT", f"/definition/{segment(seen.process_type)}", body)
        return DefinitionView.model_validate(answer)

    def delete_definition(
        self, process_type: DefinitionView | str, *, version: int | None = None
    ) -> None:
        """Deletes an added type, or a declared one's overrides. Checks as `delete_crontab` does."""
        if isinstance(process_type, DefinitionView):
            version, process_type = process_type.version, process_type.process_type
        self._delete(f"/definition/{segment(process_type)}", version)

    def dead_letters(self) -> Pages[DeadLetterView]:
        return self._calls.pages(DeadLetterView, "/dead-letter")

    def replay(self, letter_id: str) -> DeadLetterView:
        """Delivers a dead letter again."""
        answer = self._calls.send("POST", f"/dead-letter/{segment(letter_id)}/replay")
        return DeadLetterView.model_validate(answer)

    def _delete(self, path: str, version: int | None) -> None:
        headers = {} if version is None else {"if-match": f'"{version}"'}
        self._calls.send("DELETE", path, headers=headers)


def _plain(body: dict[str, Any]) -> dict[str, Any]:
    return {name: exact_json.loads(text_of(value)) for name, value in body.items()}
