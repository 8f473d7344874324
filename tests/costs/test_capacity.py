"""A tenth of the million that `python -m benchmarks capacity` runs, in a tenth of its time."""

import pytest

from tests.costs import budgets
from tests.costs.scenarios import MILLION, overtake, simulate
from tests.virtual_aws import figures
from tests.virtual_aws.kernel import Kernel
from tests.virtual_aws.table import Throttled, Throughput

LEAVES = 100_000


@pytest.fixture(scope="module")
def runs():
    return overtake(LEAVES, after=[5, 15])


def test_quick_leaves_keep_the_pace_of_a_million_in_eight_minutes(runs):
    large, _ = runs
    assert large.seconds <= budgets.SECONDS_A_MILLION_QUICK * LEAVES / MILLION


def test_no_key_is_asked_for_more_than_a_partition_gives(runs):
    large, _ = runs
    assert large.hottest_write <= figures.PARTITION_WRITE_UNITS
    assert large.hottest_read <= figures.PARTITION_READ_UNITS


def test_a_wide_run_keeps_the_budgets(runs):
    large, _ = runs
    assert large.write_units <= budgets.WRITE_UNITS_A_QUICK_LEAF
    assert large.per_million <= budgets.DOLLARS_A_MILLION_QUICK
    assert large.parent_writes <= budgets.PARENT_WRITES_A_LEAF


def test_a_small_run_passes_a_large_one(runs):
    _, waits = runs
    assert max(waits) <= budgets.SECONDS_TO_OVERTAKE


def test_the_model_adds_workers_no_faster_than_a_mapping_does():
    run = simulate([200], 10)
    assert 50 < run.workers <= figures.MAPPING_START + figures.MAPPING_RAMP * (run.seconds - 8)


def test_the_model_throttles_a_partition_until_it_has_earned_more():
    kernel = Kernel(0)
    throughput = Throughput(kernel)
    throughput.take("write", ("table", "key", 1_000))
    with pytest.raises(Throttled):
        throughput.take("write", ("table", "key", 1))
    kernel.time += 0.5
    throughput.take("write", ("table", "key", 500))
    assert throughput.peaks["write"] == (1_501, "key")
