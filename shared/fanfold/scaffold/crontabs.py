"""Reads a crontab file, and checks each crontab as the API would."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from fanfold.core.definitions import explain
from fanfold.core.ids import DEFAULT_TENANT
from fanfold.core.manifest import CREATE
from fanfold.core.refusals import Invalid, Refusal
from fanfold.core.spelling import refuse_misspelt_keys
from fanfold.core.trigger import TENANT_HEADER
from fanfold.engine.crontabs import edits
from fanfold.engine.engine import Engine
from fanfold.models.crontabs import CrontabRequest
from fanfold.models.requests import StartRequest
from fanfold.sdk.app import App
from fanfold.sdk.definition_file import known_fields, read_json, unknown_keys
from fanfold.testing import Harness


class _Entry(CrontabRequest):
    tenant: str = DEFAULT_TENANT


_KEYS = tuple(map(to_camel, _Entry.model_fields))
# The field for each word that people write in its place, in a crontab and in its payload.
_SYNONYMS = {
    "expression": "cron_expression",
    "tz": "timezone",
    "zone": "timezone",
    "disabled": "enabled",
    "paused": "enabled",
    "active": "enabled",
    "event": "event_name",
    "event_id": "event_name",
    "process": "payload",
    "args": "payload",
    "tenant_id": "tenant",
}
_PAYLOAD_SYNONYMS = {"process": "process_def_name", "input": "args", "arguments": "args"}


@dataclass(frozen=True)
class Schedule:
    tenant: str
    request: CrontabRequest
    ignored: list[str]  # keys that mean nothing here

    @property
    def start(self) -> StartRequest | None:
        """The run that it starts, if that is what it does."""
        creates = self.request.event_name == CREATE
        return StartRequest.model_validate(self.request.payload) if creates else None

    @property
    def declarable(self) -> bool:
        """Whether `app.crontab(...)` can say all of it."""
        headers = {name.lower() for name in self.request.headers} - {TENANT_HEADER}
        if self.start is None or self.start.description:
            return False
        return self.request.enabled and not headers


def read_crontabs(path: Path, app: App) -> list[Schedule]:
    entries = read_json(path)
    if not isinstance(entries, list):
        raise Invalid(f"{path} must be a JSON array of crontabs.")
    schedules: dict[tuple[str, str], Schedule] = {}
    with Harness.of(app) as trial:
        for number, entry in enumerate(entries, 1):
            where = f"Crontab {number} in {path}"
            schedule = _checked(trial.engine, entry, where)
            name = schedule.request.name
            if schedules.setdefault((schedule.tenant, name), schedule) is not schedule:
                raise Invalid(f"{where} is the second named {name!r}: rename one.")
    return list(schedules.values())


def _members(entry: Any, where: str) -> dict[str, Any]:
    members = known_fields(entry, _KEYS, where)
    refuse_misspelt_keys(entry, _Entry, _SYNONYMS, where)
    if "overlap" in members:
        members["overlap"] = str(members["overlap"]).upper()
    if members.get("eventName", CREATE) == CREATE:
        names = map(to_camel, StartRequest.model_fields)
        payload, inside = members.get("payload", {}), f"{where}: its payload"
        members["payload"] = known_fields(payload, names, inside)
        refuse_misspelt_keys(payload, StartRequest, _PAYLOAD_SYNONYMS, inside)
    return members


def _checked(engine: Engine, entry: Any, where: str) -> Schedule:
    members = _members(entry, where)
    try:
        request = CrontabRequest.model_validate(members)
        headers = {name.lower(): value for name, value in request.headers.items()}
        tenant = str(members.get("tenant", headers.get(TENANT_HEADER, DEFAULT_TENANT)))
        edits.create(engine, tenant, request)
    except ValidationError as error:
        raise Invalid(f"{where} is wrong: {explain(error)}.") from None
    except Refusal as refusal:
        raise Invalid(f"{where} is wrong: {refusal}") from None
    return Schedule(tenant, request, _ignored_keys(entry, request))


def _ignored_keys(entry: dict[str, Any], request: CrontabRequest) -> list[str]:
    ignored = unknown_keys(entry, _KEYS)
    if request.event_name == CREATE:
        payload = known_fields(entry, ["payload"], "A crontab")["payload"]
        ignored += [f"payload.{key}" for key in unknown_keys(payload, StartRequest.model_fields)]
    return ignored
