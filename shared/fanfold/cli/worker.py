"""`fanfold worker`."""

import click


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
