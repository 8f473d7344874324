import sys
from itertools import pairwise

import pytest

from fanfold import App, Context, PermanentError, RetryAfter
from fanfold.core.refusals import Conflict, NotFound
from fanfold.engine.queries import tree as queries
from fanfold.engine.queries.pagination import Paging
from tests.behaviour.jobs import codes, flat, raising, take_time, tree


def test_an_exception_is_retried_with_growing_waits_and_one_key(home):
    seen = []

    def execute(i, context):
        seen.append((harness.home.clock.now(), context.idempotency_key))
        raise ValueError(f"attempt {context.attempt}")

    harness = home(flat(execute, leaf={"attempts": 4, "backoff": 100}).app)
    run = harness.run("root", 1)

    [error], [leaf] = run.errors, harness.children(run)
    assert (error.code, error.message) == ("exception", "ValueError: attempt 4")
    assert (error.process_id, error.process_type) == (leaf.id, "leaf")
    assert "in execute" in error.stack_trace
    assert "fanfold/sdk" not in error.stack_trace
    assert [each.error for each in leaf.history] == [
        f"ValueError: attempt {n}" for n in range(1, 5)
    ]
    waits = [later[0] - earlier[0] for earlier, later in pairwise(seen)]
    assert all(wait >= least for wait, least in zip(waits, (100, 200, 400), strict=True))
    assert len({key for _, key in seen}) == 1


def test_a_permanent_error_is_not_retried_and_the_rest_aggregate(home):
    job = flat(raising(PermanentError("bad row"), lambda i: i == 1))
    run = home(job.app).run("root", 3)

    assert (run.state, run.output, run.num_errors) == ("PROCESSED_WITH_ERRORS", [0, 2], 1)
    assert [error.message for error in run.errors] == ["bad row"]
    assert job.calls == [(0, 1), (1, 1), (2, 1)]


def test_sys_exit_is_a_failure(home):
    run = home(flat(lambda i, context: sys.exit(3), leaf={"attempts": 1}).app).run("root", 1)
    assert run.errors[0].message == "SystemExit: 3"


@pytest.mark.parametrize("seconds", [5, 2 * 3600])
def test_retry_after_waits_without_using_an_attempt(home, seconds):
    times = []

    def execute(i, context):
        times.append(harness.home.clock.now())
        if len(times) < 3:
            raise RetryAfter(seconds)
        return context.attempt

    harness = home(flat(execute, leaf={"attempts": 1}).app)
    assert harness.run("root", 1).output == [1]
    assert all(later - earlier >= seconds for earlier, later in pairwise(times))


def test_an_attempt_that_overruns_times_out(home):
    def execute(i, context):
        take_time(harness, context, 100 if i == 1 else 0)
        return i

    job = flat(execute, leaf={"timeout": 30, "attempts": 2})
    harness = home(job.app)
    run = harness.run("root", 3)

    assert (run.output, codes(run.errors)) == ([0, 2], ["timeout"])
    assert sorted(job.calls) == [(0, 1), (1, 1), (1, 2), (2, 1)]


def test_errors_roll_up_and_are_all_listed(home):
    job = tree(raising(PermanentError("negative"), lambda n: n < 0))
    harness = home(job.app)
    run = harness.run("node", [[1, -1, [-2, [-3, 2]]], [3], list(range(-120, 0))])

    assert (run.num_errors, len(run.errors)) == (123, 5)
    assert run.output == [[3]]
    assert [each.num_errors for each in harness.children(run)] == [3, 0, 120]
    listed, cursor = [], None
    while True:
        page = queries.errors(harness.engine, "default", run.id, Paging(2 + len(listed), cursor))
        listed += [error.process_id for error in page.items]
        if (cursor := page.next) is None:
            break
    assert len(set(listed)) == len(listed) == 123
    assert [harness.process(each).input for each in listed[:4]] == [-1, -2, -3, -120]


def test_an_aggregator_can_list_the_children_that_failed(home):
    app = App("listing")
    root = app.process("root")
    leaf = app.process("leaf", parent=root, attempts=1)
    root.splitter(lambda: [leaf.child(n, key=n) for n in (1, 0)])
    leaf.executor(lambda n: 1 // n)

    @root.aggregator
    def report(outputs, context: Context):
        return [[c.key, c.input, c.state, c.output, codes(c.errors)] for c in context.children()]

    assert home(app).run(root).output == [
        ["1", 1, "PROCESSED", 1, []],
        ["0", 0, "PROCESSED_WITH_ERRORS", None, ["exception"]],
    ]


def test_a_failed_aggregator(home):
    app = App("failing")
    root = app.process("root")
    root.splitter(lambda _: [])
    root.aggregator(lambda outputs: 1 / 0)
    run = home(app).run(root)

    assert (run.state, run.output, run.attempt) == ("PROCESSED_WITH_ERRORS", None, 3)
    assert [(e.process_id, e.message) for e in run.errors] == [
        (run.id, "ZeroDivisionError: division by zero")
    ]


@pytest.mark.parametrize(("leaf", "role"), [(True, "executor"), (False, "splitter")])
def test_a_missing_worker_is_named(home, leaf, role):
    app = App("missing")
    root = app.process("root")
    child = app.process("child", parent=root, leaf=leaf)
    root.splitter(lambda: [child.child()])
    [error] = home(app).run(root).errors
    assert error.code == "missing_worker"
    assert f"'child' has no {role}" in error.message


def test_a_worker_that_a_deployment_removed_is_named(home):
    job = flat(lambda i, context: job.root.workers.pop("aggregator") and i)
    [error] = home(job.app).run("root", 1).errors
    assert "'root' has no aggregator" in error.message


def test_max_failures_cancels_the_rest_and_does_not_aggregate(home):
    job = flat(raising(PermanentError("no")), root={"max_failures": 2, "max_concurrency": 1})
    harness = home(job.app)
    run = harness.run("root", 1000)

    assert (run.state, run.cancelled, job.aggregations) == ("PROCESSED_WITH_ERRORS", False, [])
    assert codes(run.errors)[:2] == ["max_failures", "permanent"]
    assert run.num_errors == len(job.calls) + 1 < 10
    assert sum(child.cancelled for child in harness.children(run)) == 1000 - len(job.calls)


def test_failures_up_to_max_failures_still_aggregate(home):
    job = flat(raising(PermanentError("no"), lambda i: i < 2), root={"max_failures": 2})
    assert home(job.app).run("root", 4).output == [2, 3]


def test_a_run_ends_at_its_deadline_and_later_expires_whole(home):
    harness = home(flat(raising(RetryAfter(10**6))).app, run_deadline=2 * 3600, retention=2 * 3600)
    run = harness.run("root", 2)
    children = harness.children(run)

    assert codes(run.errors) == ["deadline"]
    assert [child.cancelled for child in children] == [True, True]
    with pytest.raises(Conflict, match="deadline"):
        harness.redrive(run)
    harness.advance(2 * 3600)
    assert harness.runs() == []
    for gone in (run, *children):
        with pytest.raises(NotFound):
            harness.process(gone)


def test_long_tracebacks_are_cut_and_counted_exactly(home):
    error = PermanentError("\x01é\U0001f600" * 50_000 + "the end")
    run = home(flat(raising(error)).app).run("root", 150)

    assert run.num_errors == 150
    assert run.errors[0].message.endswith("the end")
    assert len(run.errors[0].message) < 2_000


@pytest.mark.parametrize(("setting", "shape"), [("max_children", [1, 2, 3]), ("max_depth", [[1]])])
def test_a_tree_past_a_limit_is_refused_by_name(home, setting, shape):
    run = home(tree().app, **{setting: 2}).run("node", shape)
    assert codes(run.errors) == ["too_large"]
    assert setting in run.errors[0].message
