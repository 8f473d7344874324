"""Meters a home, and words what `fanfold run --cost` prints."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

from fanfold.adapters.local.home import LocalHome
from fanfold.costs.boundary import Boundary
from fanfold.costs.invocations import invocation, output_metered
from fanfold.costs.local import metered_ports
from fanfold.costs.meter import Meter
from fanfold.costs.prices import GB_SECOND, Charge
from fanfold.engine.engine import Engine
from fanfold.engine.settings import Settings

if TYPE_CHECKING:
    from fanfold.emulation import MotoHome

# This machine's timings say nothing of a Lambda's, which mostly waits for its requests.
_GB_SECONDS_A_REQUEST = 0.01


@contextmanager
def estimated(home: "LocalHome | MotoHome", say: Callable[[str], object]) -> Iterator[None]:
    """Says what the work done inside would cost. The calling thread's reads only watch it."""
    with metered(home) as meter:
        meter.onlooker = threading.get_ident()
        yield
    say("\n".join(_lines(meter, local=isinstance(home, LocalHome))))


@contextmanager
def metered(home: "LocalHome | MotoHome") -> Iterator[Meter]:
    """For a home that has not started yet."""
    meter = Meter(home.clock.now)
    if isinstance(home, LocalHome):
        # A deployment's intervals, or every lease would be renewed ten times as often as on AWS.
        intervals = Settings().model_dump(include={"heartbeat", "sweep_interval"})
        settings = home.engine.settings.model_copy(update=intervals)
        engine = Engine(metered_ports(home.engine.ports, meter), home.engine.manifest, settings)
        with patch.object(home, "engine", engine):
            yield meter
        return
    from fanfold.emulation.moto_server import tapped  # only this home needs moto

    invoke = home.lambdas.invoke

    def billed(*arguments: Any) -> Any:
        with invocation(meter):
            return invoke(*arguments)

    with (
        tapped(home.clients, Boundary(meter).saw),
        output_metered(),
        patch.object(home.lambdas, "invoke", billed),
    ):
        yield meter


def _lines(meter: Meter, *, local: bool) -> Iterator[str]:
    yield "\nEstimated cost of this run on AWS (us-east-1, on demand, no free tier):"
    for charge in Charge:
        if amount := meter.used.get(charge):
            yield _line(charge.label, f"{amount:,.0f}", amount * charge.dollars)
    yield _line("Charges", "", meter.dollars)
    seconds = meter.requests * _GB_SECONDS_A_REQUEST
    yield _line("Engine's Lambda GB-seconds", f"~{seconds:,.1f}", seconds * GB_SECOND)
    yield (
        f"Not included: your workers' own running time (${GB_SECOND * 3_600:.3f} a GB-hour), "
        "their logs, storage, and the idle stack."
    )
    if local:
        yield "Nor are the Lambdas' logs and metrics, which --on moto counts."
    if Charge.METRIC_HOURS in meter.used:
        yield "Metric-hours are shared by all the runs of these types in the same hour."
    if meter.unpriced:
        yield f"These requests have no price here: {', '.join(sorted(meter.unpriced))}."
    yield "With more workers at once, more writes conflict, and each conflict is billed."


def _line(label: str, amount: str, dollars: float) -> str:
    return f"  {label:<28}{amount:>12}  ${dollars:.6f}"
