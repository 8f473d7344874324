"""The commands for a deployment as a whole."""

import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from fanfold.cli.common import options
from fanfold.cli.common.group import Interrupted
from fanfold.cli.common.text import line, say
from fanfold.cli.remote.options import Operation

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote


@click.command(cls=Operation)
@options.port(0)
@click.option("--open/--no-open", "opens", default=None, help="By default, opens from a terminal.")
def dashboard(remote: "Remote", port: int, opens: bool | None) -> None:
    """Serve the dashboard here, for a deployed API.

    It listens on 127.0.0.1 and signs requests with your credentials, for the browser that opens
    the link which it prints.
    """
    import webbrowser

    from fanfold.api.server import proxy

    name = remote.client.info().name  # wrong credentials are told here, not in the browser
    with options.listening(port):
        server = proxy(remote.client.transport, port)
    with server, suppress(Interrupted):
        link = server.launch_url
        remote.answer({"url": link}, f"The dashboard of {line(name)} is at {link}")
        say("Whoever has that link acts with your credentials, until Ctrl-C.")
        if sys.stdout.isatty() if opens is None else opens:
            webbrowser.open(link)
        threading.Event().wait()


@click.command(cls=Operation)
@click.argument("process_type", metavar="TYPE")
@options.args
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    metavar="SECONDS",
    default=300,
    help="How long to wait for each check (300).",
)
def smoke(remote: "Remote", process_type: str, args: Any, timeout: float) -> int:
    """Check a deployment from end to end, in a minute or two.

    It runs TYPE for real, directly and from a crontab, so name a job that is safe to repeat.
    """
    from fanfold.cli.remote.smoke_checks import checks

    outcomes = []
    for name, problem in checks(remote.client, process_type, args, timeout):
        outcomes.append({"check": name, "problem": problem})
        if not remote.as_json:
            click.echo(f"FAILED  {name}: {line(problem, 500)}" if problem else f"ok      {name}")
    remote.answer(outcomes)
    return int(any(each["problem"] for each in outcomes))


@click.command()
@click.argument("app")
@click.option("--pool", required=True, metavar="NAME", help="A long-running pool.")
@click.option("--env", metavar="NAME", help="Find the deployment by this environment of cdk.json.")
@click.option("--stack", metavar="NAME", help="Its stack, if --env does not tell.")
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", default=1, help="Attempts at once (1)."
)
@click.option(
    "--grace",
    type=click.FloatRange(0),
    metavar="SECONDS",
    default=20,
    help="How long attempts may go on after SIGTERM, before they are given back (20).",
)
def worker(
    app: str, pool: str, env: str | None, stack: str | None, workers: int, grace: float
) -> None:
    """Serve a deployment's long-running pool, until SIGTERM or Ctrl-C.

    With neither --env nor --stack, the variables of the pool's stack output must be set.
    """
    from fanfold.cli.pool_host.environment import connect
    from fanfold.cli.pool_host.host import serve

    serve(app, pool, connect(pool, env, stack), workers, grace)
