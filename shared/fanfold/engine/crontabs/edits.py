"""Creates, replaces and deletes crontabs. No request waits for the scheduler."""

import dataclasses

from pydantic import ValidationError

from fanfold.core import cron
from fanfold.core.credentials import without_credentials
from fanfold.core.crontab import Crontab, Edit, Spec, Timing
from fanfold.core.definitions import explain
from fanfold.core.failures import storable
from fanfold.core.ids import check_tenant
from fanfold.core.manifest import COMPLETED, CREATE
from fanfold.core.refusals import Conflict, Invalid, TooLarge, refuse_stale
from fanfold.core.trigger import checked_headers
from fanfold.engine.crontabs.rows import CRONTAB, find, key_of, not_found, timetable_of
from fanfold.engine.engine import Engine
from fanfold.engine.inputs.submissions import check_payload
from fanfold.engine.store import exact_json
from fanfold.models.crontabs import CrontabRequest
from fanfold.models.requests import CompletedElsewhere, StartRequest

# A blob would expire under a crontab, so the payload is in the row, where escaping may double it.
MAX_PAYLOAD_BYTES = 128 * 1024


def create(
    engine: Engine,
    tenant: str,
    request: CrontabRequest,
    actor: str | None = None,
    strict: bool = False,
) -> Crontab:
    spec = spec_of(engine, check_tenant(tenant), request)
    refuse_undeliverable(engine, spec, strict)
    _refuse_spent(engine, spec)
    crontab_id = "cron_" + engine.clock.token()
    edit = Edit(crontab_id, tenant, spec, engine.clock.now(), actor and storable(actor))
    stored = engine.shell.apply(CRONTAB, key_of(tenant, crontab_id), edit, absent=True)
    assert stored is not None
    return stored.state


def replace(
    engine: Engine,
    tenant: str,
    id: str,
    request: CrontabRequest,
    version: int | None = None,
    actor: str | None = None,
    strict: bool = False,
) -> Crontab:
    """With `version`, refuses to overwrite an edit that the caller has not seen."""

    def decide(crontab: Crontab | None) -> Crontab | None:
        if crontab is None or crontab.spec is None:
            raise not_found(id)
        old = dataclasses.replace(crontab.spec, headers=without_credentials(crontab.spec.headers))
        spec = spec_of(engine, tenant, request, old)
        if spec == old:
            return crontab  # so a request that is repeated does not conflict with itself
        refuse_stale("The crontab", crontab.version, version)
        # A pause is never refused, even if the process type has gone since.
        if dataclasses.replace(spec, enabled=old.enabled) != old:
            if crontab.declared:
                raise _declared(old, "change it there; here only `enabled` may change")
            refuse_undeliverable(engine, spec, strict)
        if spec.timing != old.timing:
            _refuse_spent(engine, spec)
        now = engine.clock.now()
        edit = Edit(id, tenant, spec, now, actor and storable(actor), crontab.declared)
        return CRONTAB.fold(crontab, edit)

    stored = engine.shell.update(CRONTAB, key_of(tenant, id), decide)
    assert stored is not None
    return stored.state


def delete(engine: Engine, tenant: str, id: str, version: int | None = None) -> None:
    """With `version`, refuses to delete an edit that the caller has not seen."""
    stored, spec = find(engine, tenant, id)
    if stored.state.declared:
        raise _declared(spec, "remove it there, or disable it here")

    def decide(crontab: Crontab | None) -> Crontab | None:
        if crontab and crontab.spec:
            refuse_stale("The crontab", crontab.version, version)
        return CRONTAB.fold(crontab, Edit(id, tenant, None, engine.clock.now()))

    engine.shell.update(CRONTAB, stored, decide)


def _declared(spec: Spec, remedy: str) -> Conflict:
    return Conflict(f"The crontab {spec.name!r} is declared in code: {remedy}.")


def spec_of(engine: Engine, tenant: str, request: CrontabRequest, old: Spec | None = None) -> Spec:
    """What `request` asks for. Wherever it means the same as `old`, it is equal to it."""
    timetable = cron.parse(request.cron_expression, request.timezone)
    start = None
    if timetable.rate and old and timetable_of(old.timing).rate == timetable.rate:
        start = old.timing.start  # an edit of anything else keeps the beat
    elif timetable.rate:
        start = engine.clock.now() // 60 * 60 + timetable.rate.seconds
    payload = engine.values.checked(engine.values.encoded(request.payload))
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise TooLarge(
            f"A crontab's payload of {len(payload):,} bytes is past the limit of "
            f"{MAX_PAYLOAD_BYTES:,}."
        )
    return Spec(
        name=request.name,
        timing=Timing(request.cron_expression, request.timezone, start),
        enabled=request.enabled,
        event_name=request.event_name,
        payload=old.payload if old and _sorted(old.payload) == _sorted(payload) else payload,
        headers=checked_headers(request.headers, tenant),
        overlap=request.overlap,
    )


def _sorted(text: str) -> str:
    return exact_json.dumps(exact_json.loads(text), sort_keys=True)


def refuse_undeliverable(engine: Engine, spec: Spec, strict: bool = False) -> None:
    """Says now what would otherwise be a dead trigger, or a failed run, in the night."""
    payload = exact_json.loads(spec.payload)
    check_payload(engine.manifest, spec.event_name, payload, strict)
    try:
        if spec.event_name == COMPLETED:
            CompletedElsewhere.model_validate(payload)
        if spec.event_name != CREATE:
            return
        process_type = StartRequest.model_validate(payload).process_def_name
    except ValidationError as error:
        raise Invalid(f"The payload is not a {spec.event_name}: {explain(error)}.") from None
    definitions = engine.catalog.current().definitions
    if process_type not in definitions:
        known = ", ".join(sorted(definitions)) or "none"
        raise Invalid(f"There is no process type {process_type!r}; those defined are: {known}.")


def _refuse_spent(engine: Engine, spec: Spec) -> None:
    cron.parse(spec.timing.expression, spec.timing.timezone, now=engine.clock.now())
