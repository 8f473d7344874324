"""Wide trees on the local home, which holds rows to DynamoDB's size limit."""

from collections import Counter

from fanfold import PermanentError
from fanfold.engine.queries import tree
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.runs import commands
from fanfold.testing import Harness
from tests.behaviour.jobs import flat


def writes_of(harness):
    writes = Counter()
    harness.engine.shell.observers.append(lambda old, new: writes.update([type(new).__name__]))
    return writes


def test_redrive_runs_300_failed_leaves_of_80_000_and_nothing_else():
    broken = set(range(7, 80_000, 267))

    def execute(i, context):
        if i in broken:
            raise PermanentError("no")
        return i

    job = flat(execute)
    with Harness.of(job.app) as harness:
        run = harness.run("root", 80_000)
        failed = sorted(broken)
        assert (run.num_errors, len(failed), len(run.output)) == (300, 300, 79_700)
        broken.clear()
        job.calls.clear()

        run = harness.wait(harness.redrive(run))

    assert sorted(job.calls) == [(i, 1) for i in failed]
    assert (run.state, run.output, len(job.aggregations)) == ("PROCESSED", list(range(80_000)), 2)


def test_80_000_leaves_that_fail_with_long_tracebacks_are_counted_exactly():
    def execute(i, context):
        raise PermanentError(f"{i} " + "long " * 2_000)

    with Harness.of(flat(execute).app) as harness:
        run = harness.run("root", 80_000)
        last = tree.errors(harness.engine, "default", run.id, Paging(1_000, "799.0"))

        assert (run.num_errors, len(run.errors), harness.dead_letters()) == (80_000, 5, [])
    assert len(last.items[0].stack_trace) > 5_000
    assert {error.code for error in (*run.errors, *last.items)} == {"permanent"}


def test_cancelling_a_million_queued_leaves_costs_writes_by_the_open_page():
    job = flat()
    with Harness.of(job.app) as harness:
        home = harness.home
        run = commands.start(harness.engine, "default", "root", 1_000_000)
        home.handle(home.runners[0])  # the split, and no leaf
        while home.handle(None):
            pass
        queued = tree.process(harness.engine, "default", run.id)
        assert (queued.num_sub_processes, queued.split_completed) == (1_000_000, True)
        writes = writes_of(harness)

        run = harness.cancel(run)

        assert (run.state, run.cancelled, job.calls) == ("PROCESSED_WITH_ERRORS", True, [])
        assert writes.total() <= 3 * 100 + 2
        [last] = tree.children(harness.engine, "default", run.id, Paging(1, "9999.99")).items
        assert last.cancelled
