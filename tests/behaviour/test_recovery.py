from contextlib import contextmanager
from dataclasses import replace

import pytest

from fanfold import RetryAfter
from fanfold.core.process.results import Announce, LendPage
from fanfold.core.refusals import Conflict
from fanfold.core.tally.results import ReportPage, RunRange, StartChild
from fanfold.engine.outbox import poison_messages, routes
from fanfold.engine.runs import commands
from fanfold.engine.store import keys
from fanfold.engine.store.dead_letters import SYSTEM_TENANT
from tests.behaviour.jobs import codes, flat, raising


@contextmanager
def broken(action):
    """Makes every delivery of one kind of action fail, as a bad deployment would."""

    def fail(task):
        raise OSError("this deployment is broken")

    [key] = [key for key in routes.ROUTES if key[1] is action]
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(routes.ROUTES, key, routes.ROUTES[key]._replace(perform=fail))
        yield


def spoil(harness, key):
    rows = harness.engine.ports.rows
    row = rows.get(key)
    rows.put(replace(row, version=row.version + 1, body="{", outbox=""))


@pytest.mark.parametrize(
    ("action", "n"), [(LendPage, 5), (RunRange, 5), (StartChild, 1), (ReportPage, 5)]
)
def test_a_tree_whose_action_dies_unwinds_and_can_be_redriven(home, action, n):
    harness = home(flat().app, max_deliveries=2)
    with broken(action):
        run = harness.run("root", n)

    assert (run.state, set(codes(run.errors))) == ("PROCESSED_WITH_ERRORS", {"dead_letter"})
    assert "this deployment is broken" in run.errors[0].message
    letters = harness.dead_letters()
    assert {letter.run_id for letter in letters} == {run.id}
    assert "in fail" in letters[0].stack_trace
    assert harness.as_tenant("other").dead_letters() == []

    for letter in letters:
        harness.replay(letter)
    assert (harness.dead_letters(), harness.process(run)) == ([], run)
    assert harness.wait(harness.redrive(run)).output == list(range(n))


def test_replaying_a_dead_completion_starts_its_successor_once(home):
    job = flat()
    job.app.process("after", after="root", when="always").executor(lambda: 1)
    harness = home(job.app, max_deliveries=1)
    with broken(Announce):
        run = harness.run("root", 1)
    [letter] = harness.dead_letters()
    assert (run.state, harness.successors(run)) == ("PROCESSED", [])

    harness.replay(letter)
    harness.advance(600)
    assert len(harness.successors(run)) == 1


def test_a_redrive_does_not_lose_a_completion_that_is_still_undelivered(home):
    failing = [True]
    job = flat(raising(OSError(), lambda i: failing[0]), leaf={"attempts": 1})
    job.app.process("after", after="root", when="always", receives="output").executor(lambda x: x)
    harness = home(job.app, max_deliveries=1)
    with broken(Announce):
        run = harness.run("root", 1)
        failing[0] = False
        harness.wait(harness.redrive(run))

    harness.advance(600)
    assert sorted(each.output for each in harness.successors(run)) == [[], [0]]


@pytest.mark.parametrize("which", ["tally", "child"])
def test_a_row_that_cannot_be_read_fails_its_run_and_no_other(home, which):
    waits = iter([True, True])
    harness = home(
        flat(raising(RetryAfter(30), lambda i: next(waits, False))).app, max_deliveries=1
    )
    spoiled, sound = harness.start("root", 1), harness.start("root", 1)
    child = keys.process("default", harness.children(spoiled)[0].id)
    spoil(harness, child if which == "child" else keys.tally(child.partition))

    harness.advance(300)

    assert codes(harness.process(spoiled).errors) == ["dead_letter"]
    assert harness.process(sound).output == [0]


def test_a_missing_result_is_an_error_and_never_a_shorter_list(home):
    job = flat(raising(RetryAfter(30), lambda i: i == 100 and len(job.calls) == 101))
    harness = home(job.app)
    run = harness.start("root", 101)
    rows = harness.engine.ports.rows
    partition = keys.partition_of("default", run.id, 0)
    rows.delete(next(rows.query(partition, "tally#results#")).key)

    run = harness.wait(run)
    assert (run.state, run.output) == ("PROCESSED_WITH_ERRORS", None)
    assert "is missing" in run.errors[0].message


def test_the_sweeper_sends_a_lost_message_again(home):
    harness = home(flat().app)
    key = ("tally", RunRange)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(routes.ROUTES, key, routes.ROUTES[key]._replace(perform=lambda _: None))
        run = commands.start(harness.engine, "default", "root", 5).id
        assert harness.process(run).state == "SUB_PROCESSES_PENDING"

    harness.advance(130)
    assert (harness.process(run).output, harness.dead_letters()) == ([0, 1, 2, 3, 4], [])


def test_a_message_that_cannot_be_read_is_kept(home):
    harness = home(flat().app).as_tenant(SYSTEM_TENANT)
    poison_messages.bury(harness.engine, '{"format": 99}', "It is from the future.")

    [letter] = harness.dead_letters()
    with pytest.raises(Conflict, match="still cannot be read"):
        harness.replay(letter)
    assert [each.body for each in harness.dead_letters()] == ['{"format": 99}']


def test_a_long_wait_ends_on_time_behind_a_backlog(home, monkeypatch):
    job = flat(raising(RetryAfter(3600), lambda i: len(job.calls) == 1))
    harness = home(job.app)
    monkeypatch.setattr(type(harness.engine.ports.queues), "backlog_age", lambda *_: 7200.0)
    run = harness.start("leaf", 1)

    harness.advance(3700)
    assert harness.process(run).output == 1
