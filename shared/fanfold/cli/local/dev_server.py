"""What `dev` does once the workers are on their way."""

from itertools import chain
from pathlib import Path
from typing import Any

import click

from fanfold.adapters.local.home import LocalHome
from fanfold.adapters.runner import SubprocessRunner
from fanfold.api.server import serve
from fanfold.cli.common.options import listening
from fanfold.cli.common.text import command, counted, line, say
from fanfold.cli.local import history, reloader
from fanfold.cli.local.open_work import recover, unfinished
from fanfold.core.ids import DEFAULT_TENANT
from fanfold.core.manifest import COMPLETED, WORK_REQUESTED
from fanfold.core.process.machine import State
from fanfold.core.refusals import Refusal
from fanfold.engine.crontabs import declarations
from fanfold.engine.engine import Engine
from fanfold.engine.outbox import sweeper


def serve_app(app: str, runners: list[SubprocessRunner], port: int, db: Path | None) -> None:
    manifest = reloader.load(runners)
    seats = [reloader.Seat(runner) for runner in runners]
    with LocalHome(manifest, seats, path=db) as home:
        left = recover(home.engine)
        history.record(home.engine, None)  # what starts here is no earlier job's doing
        declarations.declare(home.engine)
        # Before the port opens: no later edit is missed, and a large folder stalls no request.
        changes = reloader.changes(app)
        early = next(changes)
        with listening(port):
            server = serve(lambda: home.engine, port)
        with server:
            click.echo(f"Serving {line(manifest.name)} on {server.url}")
            kept = f"in {db}" if db else "in memory (--db FILE keeps it)"
            say(f"{counted(len(seats), 'worker')}, with state {kept}. Ctrl-C stops.")
            if left:
                say(f"Resuming {counted(len(left), 'run')}.")
            _recall_requests(home.engine)
            home.bus.listeners.append(lambda event, detail: _tell(server.url, event, detail))
            home.start()
            for paths in chain([early], changes):  # many times a second, mostly with none
                home.storage.check()
                if paths:
                    _reload(home, seats, app, paths)


def _reload(home: LocalHome, seats: list[reloader.Seat], app: str, paths: list[Path]) -> None:
    try:
        with reloader.reloaded(seats, app) as manifest:
            engine = Engine(home.engine.ports, manifest, home.engine.settings)
            engine.catalog.current()  # a stored override may not fit the new definitions
            declarations.declare(engine)
    except Refusal as error:
        say(f"Not reloaded, so the old code goes on serving. {error}", "red")
    else:
        home.engine = engine
        say(f"Reloaded, after a change to {line(', '.join(each.name for each in paths))}.", "green")


def _recall_requests(engine: Engine) -> None:
    """Requests are published once, and their tokens may have gone with an earlier terminal."""
    for process in unfinished(engine, sweeper.open_rows(engine)):
        work, tenant = process.work, process.scope.tenant
        if process.terms.external and work.token and process.requested == work.turn:
            _tell_request(process.type, process.public_id, str(process.role), tenant, work.token)


def _tell(url: str, event: str, detail: Any) -> None:
    process_type, process_id, tenant = map(detail.get, ("processType", "processId", "tenantId"))
    if event == WORK_REQUESTED:
        _tell_request(process_type, process_id, detail["worker"], tenant, detail["token"])
    elif event == COMPLETED:
        ending = f"{line(process_type)} ({process_id}) ended {detail['state']}"
        if detail["state"] == State.PROCESSED:
            say(f"{ending}.", "green")
        else:
            scope = ["--tenant", tenant] * (tenant != DEFAULT_TENANT)
            say(f"{ending}. See why: {command('show', process_id, '--url', url, *scope)}", "red")


def _tell_request(process_type: str, process_id: str, worker: str, tenant: str, token: str) -> None:
    fields = f"id={process_id} type={process_type} worker={worker} tenant={tenant} token={token}"
    say(f"{WORK_REQUESTED} {fields}", "cyan")
