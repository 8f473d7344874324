"""The scheduler has no cliffs: an uneven run takes and costs about what its work needs."""

import pytest

from fanfold import App
from fanfold.engine.runs import commands
from tests.costs.scenarios import run_tree
from tests.costs.trees import Leaf, Node
from tests.virtual_aws.region import Region


def writes(tree):
    return run_tree(tree).trace.writes.total()


def pages_led_by(first, pages):
    return Node(*[(1, first), (99, Leaf())] * pages)


@pytest.mark.parametrize(
    "tree",
    [
        pytest.param(Node((24, Leaf(warm_up=1))), id="a warm-up in a small run"),
        pytest.param(Node((1_000, Leaf(warm_up=1))), id="a warm-up"),
        pytest.param(Node((1_000, Leaf(warm_up=3))), id="a longer warm-up"),
        pytest.param(Node((1_000, Leaf(0.05, warm_up=3))), id="a warm-up before slower leaves"),
        pytest.param(Node((1, Leaf(flaky=1)), (23, Leaf())), id="a flaky leaf in a small run"),
        pytest.param(pages_led_by(Leaf(flaky=1), 1), id="a flaky first leaf"),
        pytest.param(pages_led_by(Leaf(flaky=1), 10), id="a flaky first leaf on each page"),
        pytest.param(pages_led_by(Leaf(30), 1), id="a slow first leaf"),
        pytest.param(pages_led_by(Leaf(30), 10), id="a slow first leaf on each page"),
    ],
)
def test_a_warm_up_or_an_odd_first_leaf_at_most_doubles_the_writes(tree):
    usual = Leaf(tree.leaf(tree.leaves - 1).seconds)
    assert writes(tree) <= 2 * writes(Node((tree.leaves, usual)))


def test_quick_leaves_get_no_rows_because_their_page_is_a_few_slots_short():
    assert run_tree(Node((100, Leaf(0.02)), max_concurrency=80)).trace.writes["process"] == 0


def test_later_pages_of_slow_leaves_do_not_wait_for_a_warm_up():
    run = run_tree(Node((600, Leaf(10)), max_concurrency=50))
    assert run.seconds <= 1.25 * run.busy_seconds / 50


@pytest.mark.parametrize("depth", [1, 3])
def test_siblings_that_have_ended_do_not_slow_a_branch(depth):
    branch = Node((300, Leaf(10)))
    for _ in range(depth):
        branch = Node((1, branch))
    siblings = (9_000, Leaf())

    alone, theirs = (run_tree(Node(group)).seconds for group in ((1, branch), siblings))
    assert run_tree(Node((1, branch), siblings)).seconds <= alone + theirs + 10  # one leaf


def test_ended_siblings_do_not_count_on_pages_that_are_still_open():
    def run(siblings):
        wide, narrow = Node((1, Node((200, Leaf(10))))), Node((1, Leaf(60)))
        others = [(1, narrow), (siblings, Leaf())] * 60
        return run_tree(Node((1, Node((1, wide))), *others), sweeps=False)

    assert run(siblings=99).seconds <= run(siblings=0).seconds + 20


def test_cancelling_a_waiter_that_was_just_woken_does_not_stall_its_limit():
    app = App("limited")
    app.limit("one", concurrency=1)
    app.process("call", limit="one").executor(lambda seconds: region.kernel.sleep(seconds))
    app.process("other").executor(lambda seconds: region.kernel.sleep(seconds))

    def start(process_type, seconds, then):
        run = commands.start(region.engine, "default", process_type, seconds)
        region.advance(then)
        return run.id

    def state(run_id):
        return region.process("default", run_id)

    with Region(app, workers=2) as region:
        start("call", 20, then=5)
        woken, behind = start("call", 1, then=3), start("call", 1, then=3)
        for _ in range(2):
            start("other", 20, then=0)  # the pool is busy when the permit comes free
        region.advance(17)
        assert state(woken).work.woken

        commands.cancel(region.engine, "default", woken)
        cancelled_at = region.kernel.time
        region.settle()

        assert state(behind).ended_at - cancelled_at < 15
        assert state(woken).work.attempt == 0
