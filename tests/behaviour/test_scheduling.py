import threading

from fanfold import RetryAfter, State
from fanfold.cli.pool_host.recall import Recallable
from fanfold.sdk.inline import InlineRunner
from tests.behaviour.jobs import flat, tree


def test_a_deep_branch_gets_the_slots_of_uncles_that_have_ended(home):
    def execute(number, context):
        if number < 100 or (number == 100 and not ready):
            raise RetryAfter(86_400 if number < 100 else 5)

    ready = False
    harness = home(tree(execute).app, run_slots=12, sweep_interval=3_600)
    run = harness.start("node", [[[100, *range(20)]], *range(11)])
    folder, *uncles = harness.children(run)
    [file] = harness.children(folder)

    def started():
        return sum(bool(c.started_at) for c in harness.children(file, state=State.EXECUTING))

    assert started() == 1
    for uncle in uncles:
        harness.cancel(uncle)
    ready = True
    harness.advance(10)
    assert started() == 12


def test_a_range_that_is_recalled_before_any_leaf_ends_runs_again_at_no_cost(
    home, monkeypatch, caplog
):
    recalled, run = threading.Event(), InlineRunner.run

    def recalled_once(runner, call, watcher):
        if call.role != "executor" or recalled.is_set():
            return run(runner, call, watcher)
        recalled.set()
        return Recallable(runner, recalled).run(call, watcher)

    monkeypatch.setattr(InlineRunner, "run", recalled_once)
    job = flat(leaf={"attempts": 1})
    harness = home(job.app)

    assert harness.wait(harness.start("root", 20)).output == list(range(20))
    assert recalled.is_set()
    assert "ZeroDivisionError" not in caplog.text
