"""The runs that the tests hold to their budgets, and that the benchmarks report."""

from dataclasses import dataclass
from math import prod

from fanfold import App
from fanfold.core.process.machine import State
from fanfold.costs.meter import Meter
from fanfold.costs.prices import GB_SECOND, HOURS_A_MONTH, Charge
from tests.costs.model import figures
from tests.costs.model.region import Region
from tests.costs.model.wiring import wiring
from tests.costs.trace import Trace

QUICK = 0.001
MILLION = 1_000_000


def tree_app(sleep, seconds=QUICK, input_bytes=0):
    """`tree` takes the width of each level, and gives the sum of its leaves' numbers."""
    app = App("costs")
    tree = app.process("tree")
    leaf = app.process("leaf", parent=tree)

    @tree.splitter
    def split(widths: list[int]):
        for number in range(widths[0]):
            if widths[1:]:
                yield tree.child(widths[1:])
            else:
                yield leaf.child([number, "x" * input_bytes] if input_bytes else number)

    @leaf.executor
    def execute(given):
        number = given[0] if input_bytes else given
        # Real leaves differ a little. Equal ones would end in step, and conflict far more.
        sleep(seconds * (0.8 + 0.4 * (number * 0.618_034 % 1)))
        return number

    @tree.aggregator
    def total(outputs):
        return sum(outputs)

    return app


def sum_of(widths):
    return prod(widths[:-1]) * sum(range(widths[-1]))


@dataclass(frozen=True)
class Figures:
    leaves: int
    meter: Meter
    trace: Trace
    seconds: float = 0.0
    engine_gb_seconds: float = 0.0
    workers: int = 0  # at once, at the most
    throttled: int = 0
    hottest_write: float = 0.0  # units asked of one partition key in one second
    hottest_read: float = 0.0

    @property
    def write_units(self):
        return self.meter.used[Charge.WRITE_UNITS] / self.leaves

    @property
    def parent_writes(self):
        return self.trace.writes["run"] / self.leaves

    @property
    def per_million(self):
        """Dollars. Metrics are billed by the hour, not by the leaf, so they are not scaled up."""
        hourly = self.meter.used[Charge.METRIC_HOURS] * Charge.METRIC_HOURS.dollars
        return (self.meter.dollars - hourly) * MILLION / self.leaves + hourly

    @property
    def engine_time_per_million(self):
        return self.engine_gb_seconds * GB_SECOND * MILLION / self.leaves


def simulate(widths, seconds=QUICK, *, input_bytes=0, **options):
    with Region(lambda sleep: tree_app(sleep, seconds, input_bytes), **options) as region:
        run = region.start("tree", widths)
        region.settle()
        return _figures(region, run(), widths, seconds)


def overtake(leaves, after):
    """A large run, and the seconds that 10 leaves take when its tenant starts them `after` it."""
    with Region(tree_app) as region:
        large = region.start("tree", [leaves])
        small = []
        for at in after:
            region.advance(large().created_at + at - region.kernel.time)
            assert not large().state.ended
            small.append(region.start("tree", [10]))
        region.settle()
        waits = [_seconds(run(), [10]) for run in small]
        return _figures(region, large(), [leaves], QUICK), waits


def backlog():
    """Slow leaves that wait hours for two workers, with the sweeper and without."""
    return [simulate([2_000], 10, workers=2, sweeps=sweeps) for sweeps in (True, False)]


def idle_month():
    """The dollars of each charge, and of Lambda time, for a deployment that runs nothing."""
    with Region(tree_app) as region:
        region.advance(3_600)
        used = region.meter.used
        polls = len(region.queues) * figures.IDLE_RECEIVES_A_SECOND * 3_600
        used[Charge.QUEUE_REQUESTS] += polls
        used[Charge.ALARM_HOURS] += len(wiring().of_type("AWS::CloudWatch::Alarm"))
        used[Charge.DASHBOARD_HOURS] += len(wiring().of_type("AWS::CloudWatch::Dashboard"))
        hourly = {
            charge.label: charge.dollars * amount for charge, amount in used.items() if amount
        }
        hourly["Lambda running time"] = _gb_seconds(region) * GB_SECOND
        return {label: dollars * HOURS_A_MONTH for label, dollars in hourly.items()}


def _seconds(run, widths):
    assert (run.state, run.output) == (State.PROCESSED, str(sum_of(widths)))
    return run.ended_at - run.created_at


def _gb_seconds(region):
    return sum(each.seconds * each.memory / 1_024 for each in region.lambdas.values())


def _figures(region, run, widths, seconds):
    assert not region.meter.unpriced
    users = prod(widths) * seconds * region.lambdas["worker"].memory / 1_024
    return Figures(
        leaves=prod(widths),
        meter=region.meter,
        trace=region.trace,
        seconds=_seconds(run, widths),
        engine_gb_seconds=_gb_seconds(region) - users,
        workers=region.queues["worker"].peak,
        throttled=region.throughput.throttled,
        hottest_write=region.throughput.peaks["write"][0],
        hottest_read=region.throughput.peaks["read"][0],
    )
