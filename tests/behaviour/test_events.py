from dataclasses import dataclass
from datetime import UTC, datetime

import pytest

from fanfold import App, Completion, Context, PermanentError, WorkRequest
from fanfold.core.refusals import Conflict, Invalid
from fanfold.engine.queries import trigger_views
from fanfold.engine.runs import commands
from fanfold.engine.triggers import inbox
from fanfold.models.requests import TriggerRequest
from tests.behaviour.jobs import codes, flat, raising


@dataclass
class Ping:
    at: datetime


def test_successors_start_once_with_what_they_asked_for(home):
    job = flat(raising(PermanentError("no"), lambda i: i == 1))
    for name, when, receives in [
        ("always", "always", None),
        ("good", "success", "output"),
        ("bad", "failure", "input"),
    ]:
        job.app.process(name, after="root", when=when, receives=receives).executor(lambda x: x)
    harness = home(job.app, twice=True).as_tenant("acme")

    def followers(n):
        run = harness.run("root", n)
        return {each.process_type: each.output for each in harness.successors(run)}

    assert followers(1) == {"always": {"input": 1, "output": [0]}, "good": [0]}
    assert followers(2) == {"always": {"input": 2, "output": [0]}, "bad": 2}
    assert len(harness.runs()) == 6


def test_children_have_successors_too(home):
    job = flat()
    after = job.app.process("after", after="leaf", when="success")

    @after.executor
    def look(_, context: Context):
        return [context.predecessor.parent_id, context.predecessor.output]

    harness = home(job.app)
    run = harness.run("root", 3)
    for child in harness.children(run):
        assert [each.output for each in harness.successors(child)] == [[run.id, child.input]]


def test_a_trigger_reaches_its_subscriber_with_its_tenant_and_headers(home):
    app, seen = App("pings"), []

    @app.subscriber("Ping")
    def on_ping(ping: Ping, context: Context):
        seen.append((ping, context.tenant, context.headers, context.idempotency_key))
        if context.attempt == 1:
            raise OSError("not yet")

    harness = home(app).as_tenant("acme")
    ping = Ping(datetime(2027, 1, 2, tzinfo=UTC))
    trigger = harness.trigger("Ping", ping, headers={"X-Source": "s"}, idempotency_key="k")

    assert (trigger.status, [each.error for each in trigger.history]) == (
        "DONE",
        ["OSError: not yet", None],
    )
    assert seen[0] == seen[1]
    assert seen[0][:3] == (ping, "acme", {"x-source": "s", "x-chenile-trigger-id": trigger.id})
    assert harness.trigger("Ping", None, idempotency_key="k").id == trigger.id
    assert harness.as_tenant("other").trigger("Ping", ping, idempotency_key="k").id != trigger.id


def test_a_key_never_starts_anything_again_even_after_its_trigger_expired(home):
    harness = home(flat().app, run_deadline=600, retention=600)
    request = TriggerRequest(
        event_id="ProcessCreate", payload={"processDefName": "leaf", "args": 1}, idempotency_key="k"
    )
    first = inbox.submit(harness.engine, "default", request)
    assert [run.trigger_id for run in harness.runs()] == [first]

    harness.advance(3600)
    assert inbox.submit(harness.engine, "default", request) == first
    assert harness.runs() == []


@pytest.mark.parametrize("headers", [{"authorization": "x"}, {"x-chenile-tenant-id": "other"}])
def test_a_trigger_carries_only_x_headers_of_its_own_tenant(home, headers):
    with pytest.raises(Invalid, match=next(iter(headers))):
        home(flat().app).trigger("Ping", headers=headers)


def test_a_dead_trigger_is_a_dead_letter_that_can_be_replayed(home):
    app, mended = App("pings"), []
    app.subscriber("Ping")(lambda: mended[0])
    harness = home(app)

    nobody, failing = harness.trigger("Pong"), harness.trigger("Ping")

    assert (nobody.status, failing.status, failing.attempt) == ("DEAD", "DEAD", 3)
    assert "no subscriber for the event 'Pong'" in nobody.error.message
    letters = {letter.subject: letter for letter in harness.dead_letters()}
    mended.append(True)
    harness.replay(letters[failing.id])
    assert trigger_views.get(harness.engine, "default", failing.id).status == "DONE"
    assert [letter.subject for letter in harness.dead_letters()] == [nobody.id]


def test_work_done_elsewhere_starts_its_successors(home):
    app = App("elsewhere")
    app.process("load", after="extract", when="success", receives="output").executor(lambda x: x)
    harness = home(app)

    payload = {"processType": "extract", "processId": "job-7", "output": 5, "tenantId": "other"}
    trigger = harness.trigger("ProcessCompleted", payload)
    harness.trigger("ProcessCompleted", {**payload, "successful": False})

    [run] = harness.runs()
    assert (run.output, run.predecessor_id, run.trigger_id) == (5, "job-7", trigger.id)


def test_subscribers_get_the_completions_that_they_name(home):
    job, seen = flat(), []

    @job.app.subscriber("ProcessCompleted", process=job.root)
    def on_end(completion: Completion):
        seen.append((completion.process_id, completion.output, completion.successful))

    harness = home(job.app)
    run = harness.run("root", 3)
    assert seen == [(run.id, [0, 1, 2], True)]


def test_a_run_keeps_the_definitions_that_it_started_with(home):
    job = flat(lambda i, context: context.config["v"], leaf={"config": {"v": 1}})
    harness = home(job.app)
    early = commands.start(harness.engine, "default", "root", 1).id
    harness.configure("leaf", config={"v": 2})

    assert (harness.run("root", 1).output, harness.wait(early).output) == ([2], [1])
    harness.engine.catalog.remove("leaf")
    assert harness.run("root", 1).output == [1]


def test_an_external_worker_is_asked_again_after_a_time_out_and_the_stale_one_cannot_report(home):
    app, asked = App("external"), []
    app.process("approval", external=True, attempts=2, timeout=3600, config={"to": "finance"})

    @app.subscriber("WorkRequested")
    def on_request(request: WorkRequest):
        asked.append(request)

    harness = home(app)
    run = harness.start("approval", {"amount": 5})
    harness.advance(3700)

    first, second = asked
    assert (first.input, first.config, first.worker) == (
        {"amount": 5},
        {"to": "finance"},
        "executor",
    )
    assert (second.attempt, second.idempotency_key) == (2, first.idempotency_key)
    for token in (first.token, None):
        with pytest.raises(Conflict, match="token"):
            harness.report(run, "doneSuccessfully", token=token)
    assert harness.report(run, "doneSuccessfully", token=second.token, output=1).output == 1


def test_an_external_worker_that_never_reports_times_out(home):
    app = App("external")
    app.process("approval", external=True, timeout=2 * 3600)
    assert codes(home(app).run("approval").errors) == ["timeout"]


def test_an_external_split_streams_and_a_repeat_changes_nothing(home):
    job = flat()
    job.app.process("outside", external=True, leaf=False)
    harness = home(job.app)
    run = harness.start("outside")

    def part(n):
        children = [{"processType": "leaf", "args": n, "childId": f"c{n}"}]
        return harness.report(
            run, "splitPartiallyDone", subProcesses=children, idempotency_key=f"{n}"
        )

    assert [part(n).num_sub_processes for n in (1, 2, 2, 3, 1)] == [1, 2, 2, 3, 3]
    assert (harness.process("c2").id, harness.process("c2").output) == ("c2", 2)
    with pytest.raises(Conflict, match="already used"):
        harness.report(run, "splitDone", subProcesses=[{"processType": "leaf", "childId": "c1"}])
    with pytest.raises(Conflict, match="not external"):
        harness.report("c1", "doneSuccessfully")
    assert harness.report(run, "splitDone").state == "AGGREGATION_PENDING"
    assert harness.report(run, "aggregationDone", output=6).state == "PROCESSED"


def test_a_split_report_may_override_leaf_and_may_not_take_anothers_child_id(home):
    app = App("outside")
    app.process("node", external=True, leaf=False)
    harness = home(app)
    first, second = harness.start("node"), harness.start("node")
    children = [{"processType": "node", "childId": "a", "leaf": True}, {"processType": "node"}]

    harness.report(first, "splitDone", subProcesses=children)

    assert [each.state for each in harness.children(first)] == ["EXECUTING", "SPLIT_PENDING"]
    with pytest.raises(Conflict, match="already used"):
        harness.report(second, "splitDone", subProcesses=children)
    assert harness.process(second).state == "SPLIT_PENDING"
    acme = harness.as_tenant("acme")
    assert (
        acme.report(acme.start("node"), "splitDone", subProcesses=children).num_sub_processes == 2
    )


def test_what_a_subscriber_returns_is_only_logged(home, caplog):
    app = App("pings")
    app.subscriber("Ping")(lambda: {"not", "json", object})
    with caplog.at_level("INFO", "fanfold.worker"):
        assert home(app).trigger("Ping").status == "DONE"
    assert "'json'" in caplog.text


def test_every_leaf_of_a_successor_sees_the_predecessor(home):
    job = flat(
        lambda i, context: context.predecessor.output,
        root={"after": "first", "when": "success", "receives": "output"},
    )
    job.app.process("first").executor(lambda: 5)
    harness = home(job.app)
    assert [each.output for each in harness.successors(harness.run("first"))] == [[5] * 5]
