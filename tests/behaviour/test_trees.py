import asyncio
from collections.abc import Iterable

import pytest

from fanfold import App, Context, PermanentError, State
from fanfold.core.process.machine import Event
from fanfold.core.refusals import NotFound
from fanfold.engine.queries import tree as queries
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.runs import reports
from fanfold.models.requests import WorkerReport
from tests.behaviour.jobs import codes, flat, raising, take_time, tree


@pytest.mark.parametrize("n", [0, 1, 99, 100, 101, 200, 257])
def test_outputs_come_once_each_in_the_order_of_the_split(home, n):
    job = flat()
    run = home(job.app).run("root", n)

    assert (run.state, run.output, run.errors) == ("PROCESSED", list(range(n)), [])
    assert (run.num_sub_processes, run.num_completed_sub_processes) == (n, n)
    assert (run.split_completed, run.percent_complete, run.leaf) == (True, 100, False)
    assert run.created_at.timestamp() - 0.001 <= run.started_at.timestamp()
    assert run.started_at <= run.ended_at
    assert sorted(job.calls) == [(i, 1) for i in range(n)]


def test_order_holds_when_leaves_end_in_another_order(home):
    def execute(i, context):
        if i % 7 == 0 and context.attempt < 1 + i % 3:
            raise OSError("not yet")
        return i

    assert home(flat(execute).app).run("root", 130).output == list(range(130))


def test_a_leaf_can_be_a_run(home):
    run = home(flat().app).run("leaf", 7)
    assert (run.state, run.output, run.leaf, run.attempt) == ("PROCESSED", 7, True, 1)


def test_six_levels(home):
    shape = [[[[[1, 2], []], [[3]]], 4], [[[[5]]]], 6]
    assert home(tree().app).run("node", shape).output == shape


def test_several_child_types(home):
    app = App("mixed")
    root = app.process("root")
    double, text = app.process("double", parent=root), app.process("text", parent=root)
    root.splitter(lambda n: [(double, text)[i % 2].child(i) for i in range(n)])
    double.executor(lambda i: 2 * i)
    text.executor(lambda i: str(i))

    @root.aggregator
    def collect(outputs: Iterable[int | str], context: Context):
        return [list(outputs), [child.type for child in context.children()]]

    assert home(app).run(root, 4).output == [[0, "1", 4, "3"], ["double", "text"] * 2]


def test_children_may_end_before_the_split_does(home):
    app = App("streamed")
    root = app.process("root")
    leaf = app.process("leaf", parent=root, external=True)
    seen = []

    @root.splitter
    def split(_, context: Context):
        yield leaf.child(1)
        take_time(harness, context, 1)
        [first] = queries.children(harness.engine, "default", context.process_id).items
        body = WorkerReport(output=1)
        reports.report(harness.engine, "default", first.id, Event.DONE, body)
        seen.append(queries.process(harness.engine, "default", context.process_id))
        yield leaf.child(2)

    root.aggregator(lambda outputs: list(outputs))
    harness = home(app)
    run = harness.start(root)

    assert (seen[0].state, seen[0].split_completed) == ("SUB_PROCESSES_PENDING", False)
    assert (seen[0].num_sub_processes, seen[0].num_completed_sub_processes) == (1, 1)
    harness.report(harness.children(run)[1], "doneSuccessfully", output=2)
    assert harness.wait(run).output == [1, 2]


def test_every_message_delivered_twice(home):
    job = tree(lambda n, context: n if n % 50 or context.attempt > 1 else 1 / 0)
    shape = [list(range(120)), [[120], []], 121]
    run = home(job.app, twice=True).run("node", shape)

    assert (run.state, run.output) == ("PROCESSED", shape)
    ran = sorted(number for what, number in job.calls if what == "run")
    assert ran == sorted([*range(122), 0, 50, 100])
    assert len(job.calls) - len(ran) == 2 * 5


def test_a_type_with_no_aggregator_ends_with_null(home):
    app = App("plain")
    root = app.process("root")
    leaf = app.process("leaf", parent=root)
    root.splitter(lambda: [leaf.child()])
    leaf.executor(lambda: 1)
    run = home(app).run(root)
    assert (run.state, run.output) == ("PROCESSED", None)


def test_workers_may_be_async(home):
    app = App("async")
    root = app.process("root")
    leaf = app.process("leaf", parent=root)

    @root.splitter
    async def split(n: int):
        for i in range(n):
            await asyncio.sleep(0)
            yield leaf.child(i)

    @leaf.executor
    async def square(i: int):
        await asyncio.sleep(0)
        return i * i

    @root.aggregator
    async def total(squares: Iterable[int], n: int):
        return [sum(squares), n]

    assert home(app).run(root, 4).output == [14, 4]


def test_the_context_describes_the_attempt(home):
    seen = []

    def execute(i, context):
        context.config["list"].append(i)
        context.headers.clear()
        seen.append(context)

    job = flat(execute, leaf={"config": {"list": []}})
    harness = home(job.app).as_tenant("acme")
    run = harness.run("root", 2, headers={"X-Source": "test"})

    assert [each.config for each in seen] == [{"list": [0]}, {"list": [1]}]
    assert [each.process_id for each in seen] == [each.id for each in harness.children(run)]
    assert {(each.tenant, each.run_id, each.attempt) for each in seen} == {("acme", run.id, 1)}
    assert seen[0].idempotency_key != seen[1].idempotency_key


def test_progress_shows_while_a_worker_runs(home):
    seen = []

    def execute(i, context):
        context.progress(40)
        take_time(harness, context, 2)
        seen.append(queries.process(harness.engine, "default", context.process_id))

    harness = home(flat(execute).app)
    harness.run("root", 1)
    assert (seen[0].state, seen[0].percent_complete) == ("EXECUTING", 40)


def test_children_are_listed_in_pages_and_filtered(home):
    harness = home(flat(raising(PermanentError("no"), lambda i: i in (5, 205))).app)
    run = harness.run("root", 230)

    inputs, cursor = [], None
    while True:
        page = queries.children(harness.engine, "default", run.id, Paging(70, cursor))
        inputs.append([child.input for child in page.items])
        if (cursor := page.next) is None:
            break
    assert inputs == [list(range(start, min(start + 70, 230))) for start in (0, 70, 140, 210)]
    failed = harness.children(run, state=State.PROCESSED_WITH_ERRORS)
    assert [(each.input, codes(each.errors)) for each in failed] == [
        (5, ["permanent"]),
        (205, ["permanent"]),
    ]
    assert len(harness.children(run, state=State.PROCESSED)) == 228
    [found] = harness.children(run, key="key-222")
    assert (found.output, found.parent_id, found.attempt) == (222, run.id, 1)
    assert harness.process(found.id) == found


def test_another_tenant_sees_nothing(home):
    harness = home(flat().app)
    run = harness.run("root", 1)
    other = harness.as_tenant("other")

    assert other.runs() == []
    for process_id in (run.id, harness.children(run)[0].id):
        for look in (other.process, other.children, other.errors, other.cancel, other.redrive):
            with pytest.raises(NotFound):
                look(process_id)


def test_slow_leaves_of_a_wide_run_share_writes_and_need_no_sweep(home):
    def execute(i, context):
        take_time(harness, context, 1 if i >= 100 else 0)
        if i == 103:
            raise PermanentError("no")
        return i

    harness = home(flat(execute).app)
    run = harness.start("root", 112)
    assert run.output == [i for i in range(112) if i != 103]
