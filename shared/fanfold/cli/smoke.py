"""`fanfold smoke`."""

from typing import TYPE_CHECKING, Any

import click

from fanfold.cli.common import options
from fanfold.cli.common.text import line, print_json
from fanfold.cli.remote import options as operator

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote


@click.command()
@click.argument("process_type", metavar="TYPE")
@options.args
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    metavar="SECONDS",
    default=300,
    help="How long to wait for each check (300).",
)
@operator.operates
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
    if remote.as_json:
        print_json(outcomes)
    return int(any(each["problem"] for each in outcomes))
