"""Runs whose leaves differ, wait for a named limit, or meet faults."""

import pytest

from fanfold.adapters.aws.queues import SqsQueues
from tests.costs import budgets
from tests.costs.scenarios import LIMITED, UNEVEN, run_tree, simulate
from tests.costs.trees import Leaf, Node
from tests.virtual_aws import figures
from tests.virtual_aws.faults import Faults
from tests.virtual_aws.kernel import Violation


@pytest.mark.parametrize("name", UNEVEN)
def test_no_uneven_tree_costs_more_than_a_row_for_each_leaf(name):
    run = run_tree(UNEVEN[name])
    assert run.per_million <= budgets.DOLLARS_A_MILLION
    assert run.hottest_write <= figures.PARTITION_WRITE_UNITS


@pytest.mark.parametrize("name", LIMITED)
def test_a_named_limit_sets_the_pace_within_its_budget(name):
    run, paced = run_tree(LIMITED[name]), 40  # the seconds that each limit needs
    assert paced <= run.seconds <= 2 * paced
    assert run.per_million <= budgets.DOLLARS_A_MILLION_LIMITED


def test_a_warm_up_is_paid_once_by_each_process_and_a_flaky_leaf_runs_twice():
    run = run_tree(Node((20, Leaf(10, warm_up=100, flaky=1))), workers=2)
    assert run.busy_seconds == pytest.approx(2 * 100 + 2 * 20 * 10, rel=0.02)


def test_a_run_under_faults_ends_right_and_has_a_higher_bill():
    storm = Faults(lose=0.03, repeat=0.2, throttle=0.01, crash=0.004, time_out=0.05)
    assert simulate([100], 0.5, faults=storm).bill > simulate([100], 0.5).bill


def test_the_relay_sends_again_what_a_queue_refused_with_no_help_from_the_sweeper(monkeypatch):
    options = {"faults": Faults(refuse=0.2), "sweeps": False}
    simulate([100], 0.5, **options)

    send = SqsQueues.send
    monkeypatch.setattr(SqsQueues, "send", lambda *arguments: send(*arguments)[:0])
    with pytest.raises(Violation, match="hang"):
        simulate([100], 0.5, **options)
