"""Makes the stored crontabs match those that the app declares."""

from dataclasses import dataclass, replace
from functools import partial

from fanfold.core.crontab import Crontab, Edit
from fanfold.core.definitions import checked
from fanfold.core.ids import check_tenant, digest
from fanfold.core.manifest import DeclaredCrontab
from fanfold.core.refusals import Invalid, Refusal
from fanfold.engine.crontabs.edits import refuse_undeliverable, spec_of
from fanfold.engine.crontabs.rows import CRONTAB, key_of
from fanfold.engine.engine import Engine
from fanfold.engine.store import keys
from fanfold.engine.store.shell import Kind, Labels
from fanfold.models.crontabs import CrontabRequest

_Address = tuple[str, str]  # a tenant, and a crontab's id


@dataclass(frozen=True, slots=True)
class Declarations:
    """Names every declared crontab that may be stored, since no index spans tenants."""

    crontabs: tuple[_Address, ...] = ()
    applied: str = ""  # the digest of the declarations that they are known to match
    writer: str = ""


_DECLARATIONS = Kind("declarations", Declarations, lambda _: Labels())
_KEY = keys.single("", _DECLARATIONS.name, "")


def declare(engine: Engine) -> None:
    """Adds, changes and removes. When nothing has changed, it costs one read."""
    declared = engine.manifest.crontabs
    applied = digest([each.model_dump(mode="json") for each in declared])
    stored = engine.shell.load(_DECLARATIONS, _KEY)
    if stored.state.applied == applied if stored else not declared:
        return
    wanted: dict[_Address, CrontabRequest] = {}
    for each in declared:
        address = each.tenant, "cron_" + digest(each.tenant, each.name)
        if address in wanted:
            raise Invalid(f"The crontab {each.name!r} is declared twice for one tenant.")
        wanted[address] = _checked(engine, each)
    writer = engine.clock.token()

    def begin(old: Declarations | None) -> Declarations:
        known = old.crontabs if old else ()
        return Declarations(tuple(sorted({*known, *wanted})), writer=writer)

    def end(old: Declarations | None) -> Declarations:
        if old and old.writer == writer:
            return Declarations(tuple(sorted(wanted)), applied, writer)
        # Another release wrote meanwhile, and the two may be mixed. The next call settles it.
        return replace(begin(old), writer="")

    # Names are noted before their rows are written, so a crash leaves none that is forgotten.
    begun = engine.shell.update(_DECLARATIONS, stored or _KEY, begin)
    assert begun is not None
    for address in begun.state.crontabs:
        decide = partial(_matched, engine, address, wanted.get(address))
        engine.shell.update(CRONTAB, key_of(*address), decide)
    engine.shell.update(_DECLARATIONS, begun, end)


def _checked(engine: Engine, declared: DeclaredCrontab) -> CrontabRequest:
    fields = {
        "name": declared.name,
        "cronExpression": declared.expression,
        "timezone": declared.timezone,
        "payload": {"processDefName": declared.process_type, "args": declared.args},
        "overlap": declared.overlap,
    }
    request = checked(CrontabRequest, fields, f"The crontab {declared.name!r}")
    try:
        refuse_undeliverable(engine, spec_of(engine, check_tenant(declared.tenant), request))
    except Refusal as error:
        raise type(error)(f"The crontab {declared.name!r} is wrong. {error}") from None
    return request


def _matched(
    engine: Engine, address: _Address, request: CrontabRequest | None, crontab: Crontab | None
) -> Crontab | None:
    tenant, crontab_id = address
    old = crontab.spec if crontab else None
    spec = spec_of(engine, tenant, request, old) if request else None
    if spec and old:
        spec = replace(spec, enabled=old.enabled)  # an operator's pause outlives a deployment
    return CRONTAB.fold(crontab, Edit(crontab_id, tenant, spec, engine.clock.now(), declared=True))
