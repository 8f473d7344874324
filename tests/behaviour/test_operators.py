from collections import Counter

import pytest

from fanfold import PermanentError, RetryAfter
from fanfold.core.refusals import Conflict
from fanfold.engine.runs import commands
from tests.behaviour.jobs import codes, flat, raising, tree

LATER = RetryAfter(86_400)


def test_cancel_stops_a_tree_and_nothing_starts_after(home):
    job = tree(raising(LATER, lambda n: n < 0), max_concurrency=2)
    followed = job.app.process("followed", after=job.node, when="always")
    followed.executor(lambda: None)
    harness = home(job.app)
    run = harness.start("node", [[1, -1], [[-2, -3, -4]], *range(10, 250)])
    before = list(job.calls)

    cancelled = harness.cancel(run)
    harness.advance(2 * 3600)

    assert (cancelled.state, cancelled.cancelled) == ("PROCESSED_WITH_ERRORS", True)
    assert (codes(cancelled.errors), cancelled.num_errors) == (["cancelled"], 1)
    assert job.calls == before
    assert all(child.cancelled and child.state.ended for child in harness.children(run))
    assert [each.id for each in harness.runs()] == [run.id]
    assert harness.cancel(run) == cancelled


def test_a_running_worker_sees_its_cancel(home):
    seen = []

    def execute(i, context):
        seen.append(context.cancelled)
        commands.cancel(harness.engine, "default", context.process_id)
        harness.home.clock.shift += 2
        seen.append(context.cancelled)
        return "too late"

    harness = home(flat(execute).app)
    run = harness.run("leaf", 1)
    assert (seen, run.cancelled, run.output) == ([False, True], True, None)


def test_one_child_can_be_cancelled_before_it_has_a_row(home):
    waiting = {0}
    job = flat(raising(RetryAfter(600), lambda i: i in waiting), root={"max_concurrency": 1})
    harness = home(job.app)
    run = harness.start("root", 150)
    children = harness.children(run)

    assert all(harness.cancel(children[i]).cancelled for i in (3, 120))
    waiting.clear()
    run = harness.wait(run)
    assert run.output == [i for i in range(150) if i not in (3, 120)]
    assert (run.state, run.cancelled, run.num_errors) == ("PROCESSED_WITH_ERRORS", False, 2)


def test_an_ended_process_cannot_be_cancelled_and_only_a_failed_run_redriven(home):
    harness = home(flat(raising(PermanentError("no"), lambda i: i == 1)).app)
    good, bad = harness.run("root", 1), harness.run("root", 2)

    for ended in (good, harness.children(good)[0]):
        with pytest.raises(Conflict, match="already ended"):
            harness.cancel(ended)
    with pytest.raises(Conflict, match="ended with errors"):
        harness.redrive(good)
    with pytest.raises(Conflict, match=bad.id):
        harness.redrive(harness.children(bad)[1])


def test_redrive_runs_only_what_failed_and_the_aggregators_above_it(home):
    broken = {2, 140}
    job = tree(raising(PermanentError("no"), lambda n: n in broken))
    harness = home(job.app)
    shape = [[1, [2]], [3], list(range(10, 250))]
    run = harness.run("node", shape)
    broken.clear()
    job.calls.clear()

    run = harness.wait(harness.redrive(run))

    assert (run.state, run.output, run.errors, run.num_errors) == ("PROCESSED", shape, [], 0)
    again = [("run", 2), ("run", 140)] + [
        ("aggregate", s) for s in ([2], shape[0], shape[2], shape)
    ]
    assert sorted(job.calls, key=str) == sorted(again, key=str)
    assert harness.errors(run) == []


def test_redrive_takes_the_current_definitions_and_starts_successors_again(home):
    keys = []

    def execute(i, context):
        keys.append(context.idempotency_key)
        return 1 / context.config["divisor"]

    job = flat(execute, leaf={"config": {"divisor": 0}, "attempts": 2})
    job.app.process("after", after="root", when="always", receives="output").executor(lambda x: x)
    harness = home(job.app)
    run = harness.run("root", 1)

    harness.configure("leaf", config={"divisor": 4})
    run = harness.wait(harness.redrive(run))

    assert (run.output, run.redrives) == ([0.25], 1)
    assert [each.output for each in harness.successors(run)] == [[], [0.25]]
    assert (len(keys), len(set(keys))) == (3, 1)
    assert len(set(job.aggregations)) == 2


def test_redrive_finishes_a_cancelled_run(home):
    waiting = {5}
    job = flat(raising(LATER, lambda i: i in waiting), root={"max_concurrency": 1})
    harness = home(job.app)
    run = harness.cancel(harness.start("root", 220))
    waiting.clear()

    run = harness.wait(harness.redrive(run))

    assert (run.state, run.cancelled, run.output) == ("PROCESSED", False, list(range(220)))
    assert Counter(i for i, _ in job.calls) == Counter([*range(220), 5])


def test_redrive_carries_a_failed_split_on(home):
    job, sound = flat(), []
    del job.root.workers["splitter"]

    @job.root.splitter
    def split(n: int):
        for i in range(n):
            if i == 120 and not sound:
                raise PermanentError("broke off")
            yield job.leaf.child(i)

    harness = home(job.app)
    run = harness.run("root", 150)
    sound.append(True)

    assert harness.wait(harness.redrive(run)).output == list(range(150))
    assert len(job.calls) == 150
