"""The runs that the tests hold to their budgets, and that the benchmarks report."""

from contextlib import contextmanager
from dataclasses import dataclass

from fanfold.core.process.machine import State
from fanfold.costs.meter import Meter
from fanfold.costs.prices import GB_SECOND, HOURS_A_MONTH, Charge
from fanfold.engine.runs import commands
from tests.costs.trace import Trace
from tests.costs.trees import QUICK, Forest, Leaf, Limit, Node, uniform
from tests.virtual_aws import figures
from tests.virtual_aws.region import Region
from tests.virtual_aws.wiring import wiring

MILLION = 1_000_000
_BRANCH = Node((1, Node((1_000, Leaf(10)))))
UNEVEN = {
    "1,000 log-normal leaves, median 50 ms": Node((1_000, Leaf(0.05, sigma=1))),
    "1,000 leaves of 1 ms, the first of 5 s": Node((1, Leaf(5)), (999, Leaf())),
    "1,000 leaves of 1 ms, the first flaky": Node((1, Leaf(flaky=1)), (999, Leaf())),
    "1,000 leaves of 1 ms, 5% flaky": Node((1_000, Leaf(flaky=0.05))),
    "1,000 leaves of 1 ms, with a warm-up of 3 s": Node((1_000, Leaf(warm_up=3))),
    "A branch with 1,000 leaves of 10 s, beside 9,000 of 1 ms": Node((1, _BRANCH), (9_000, Leaf())),
}
LIMITED = {
    "400 leaves of 2 s, 20 at once": Node((400, Leaf(2, limit=Limit(concurrency=20)))),
    "400 leaves of 1 ms, 10 a second": Node((400, Leaf(limit=Limit(per_second=10)))),
}


@dataclass(frozen=True)
class Figures:
    leaves: int
    meter: Meter
    trace: Trace
    seconds: float = 0.0  # simulated, from the run's start to its end
    busy_seconds: float = 0.0  # of all executors together
    bill: float = 0.0  # dollars: every charge, and all Lambda time, the executors' included
    engine_gb_seconds: float = 0.0
    workers: int = 0  # at once, at the most
    throttled: int = 0
    hottest_write: float = 0.0  # units asked of one partition key in one second
    hottest_read: float = 0.0

    @property
    def write_units(self):
        """For each leaf."""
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


def run_tree(tree: Node, **options) -> Figures:
    """Runs it on a new, cold deployment, and checks its output.

    The options are `seed`, `faults`, `workers` (the pool's cap), `stream_batch_size` and `sweeps`.
    """
    with _deployed([tree], **options) as (region, forest):
        run = _start(region, forest, tree)
        region.settle()
        return _figures(region, forest, tree, run())


def simulate(widths, seconds=QUICK, *, input_bytes=0, **options):
    """Runs a uniform tree."""
    return run_tree(uniform(widths, Leaf(seconds, input_bytes=input_bytes)), **options)


def overtake(leaves, after):
    """A large run, and the seconds that 10 leaves take when its tenant starts them `after` it."""
    wide, narrow = uniform([leaves], Leaf()), uniform([10], Leaf())
    with _deployed([wide, narrow]) as (region, forest):
        large = _start(region, forest, wide)
        small = []
        for at in after:
            region.advance(large().created_at + at - region.kernel.time)
            assert not large().state.ended
            small.append(_start(region, forest, narrow))
        region.settle()
        return _figures(region, forest, wide, large()), [
            _seconds(forest, narrow, run()) for run in small
        ]


def backlog():
    """Slow leaves that wait hours for two workers, with the sweeper and without."""
    return [simulate([2_000], 10, workers=2, sweeps=sweeps) for sweeps in (True, False)]


def idle_month():
    """The dollars of each charge, and of Lambda time, for a deployment that runs nothing."""
    with _deployed([uniform([1], Leaf())]) as (region, _):
        region.advance(3_600)
        used = region.meter.used
        polls = len(region.queues) * figures.IDLE_RECEIVES_A_SECOND * 3_600
        used[Charge.QUEUE_REQUESTS] += polls
        used[Charge.ALARM_HOURS] += len(wiring().of_type("AWS::CloudWatch::Alarm"))
        used[Charge.DASHBOARD_HOURS] += len(wiring().of_type("AWS::CloudWatch::Dashboard"))
        hourly = {
            charge.label: charge.dollars * amount for charge, amount in used.items() if amount
        }
        hourly["Lambda running time"] = region.gb_seconds * GB_SECOND
        return {label: dollars * HOURS_A_MONTH for label, dollars in hourly.items()}


@contextmanager
def _deployed(trees, **options):
    forest = Forest(
        trees, lambda seconds: region.kernel.sleep(seconds), lambda: region.kernel.host.memory
    )
    with Region(forest.app, idle_sweeps=True, trace=Trace(), **options) as region:
        yield region, forest


def _start(region, forest, tree):
    """Returns a function that gives the run as it then is."""
    run = commands.start(region.engine, "default", *forest.root(tree))
    return lambda: region.process("default", run.id)


def _seconds(forest, tree, run):
    assert (run.state, run.output) == (State.PROCESSED, str(forest.output(tree)))
    return run.ended_at - run.created_at


def _figures(region, forest, tree, run):
    users = forest.busy_seconds * region.lambdas["worker"].memory / 1_024
    return Figures(
        leaves=tree.leaves,
        meter=region.meter,
        trace=region.trace,
        seconds=_seconds(forest, tree, run),
        busy_seconds=forest.busy_seconds,
        bill=region.bill,
        engine_gb_seconds=region.gb_seconds - users,
        workers=region.queues["worker"].peak,
        throttled=region.throughput.throttled,
        hottest_write=region.throughput.peaks["write"][0],
        hottest_read=region.throughput.peaks["read"][0],
    )
