"""Runs the sections that are named, or all, and rewrites their tables in the performance page."""

import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

import click

from benchmarks import document
from tests.credentials import shut_out_aws

TIMED = ("speed", "cores", "scale", "imports", "calls")
SIMULATED = ("capacity", "costs")  # in virtual time, so they may share the machine


def measure(section: str) -> tuple[str, float]:
    started = time.perf_counter()
    text: str = import_module(f"benchmarks.{section}").measure()
    return text, time.perf_counter() - started


@click.command(help=__doc__)
@click.argument("sections", nargs=-1, type=click.Choice([*TIMED, *SIMULATED]))
@click.option("--write/--no-write", default=True, help="Whether to rewrite the tables.")
def main(sections: tuple[str, ...], write: bool) -> None:
    def publish(section: str, text: str, seconds: float) -> None:
        click.echo(f"\n## {section} (took {seconds:.0f} s)\n\n{text}")
        if write:
            document.rewrite(section, text)

    shut_out_aws()
    chosen = sections or (*TIMED, *SIMULATED)
    for section in (each for each in TIMED if each in chosen):
        hardware = document.hardware()
        text, seconds = measure(section)
        publish(section, f"{text}\n\n{hardware}", seconds)
    simulated = [each for each in SIMULATED if each in chosen]
    with ProcessPoolExecutor(len(SIMULATED)) as pool:
        for section, measured in zip(simulated, pool.map(measure, simulated), strict=True):
            publish(section, *measured)


if __name__ == "__main__":
    main()
