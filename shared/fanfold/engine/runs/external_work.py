"""Asks external workers for work, and times them out."""

from fanfold.core.attempts import Claim
from fanfold.core.ids import idempotency_key
from fanfold.core.manifest import WORK_REQUESTED
from fanfold.core.process.results import Requested
from fanfold.core.process.state import Process
from fanfold.core.tally.state import Tally
from fanfold.engine.engine import Engine
from fanfold.engine.runs import events, lifecycle, pages
from fanfold.engine.store.kinds import PROCESS
from fanfold.engine.store.shell import Stored
from fanfold.models.views import WorkRequest, moment


def start(engine: Engine, tally: Stored[Tally], place: int) -> Stored[Process] | None:
    return lifecycle.apply(engine, *pages.begin(engine, tally, place), absent=True)


def attempt(engine: Engine, stored: Stored[Process], turn: int) -> None:
    """Times the present attempt out, and starts the next if one is left."""
    now = engine.clock.now()
    until = now + stored.state.terms.policy.timeout
    lifecycle.apply(engine, stored, Claim(engine.clock.token(), now, until, turn))


def request(engine: Engine, stored: Stored[Process]) -> None:
    process, work = stored.state, stored.state.work
    assert process.role is not None
    definition = engine.catalog.snapshot(process.terms.snapshot).definitions[process.type]
    event = WorkRequest(
        process_id=process.public_id,
        process_type=process.type,
        run_id=process.scope.run_id,
        tenant_id=process.scope.tenant,
        trigger_id=process.scope.trigger_id,
        worker=process.role,
        token=work.token,
        attempt=work.attempt,
        idempotency_key=idempotency_key(process.id, process.role, process.epoch),
        deadline=moment(work.at),
        input=None,
        config=definition.config,
        headers=process.scope.headers,
    )
    events.notify(engine, WORK_REQUESTED, process, work.turn, event, input=process.input)
    events.publish(engine, WORK_REQUESTED, process, event, input=process.input)
    engine.shell.apply(PROCESS, stored, Requested(work.turn))
