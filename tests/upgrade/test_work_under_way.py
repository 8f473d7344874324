"""The release starts work and leaves it in many states. Today's code takes its place, and ends it.

Each case is a generator: it starts its work, yields, waits until that is in the state it wants,
yields, and after the upgrade checks the end. So all share one upgrade of each home.
"""

import hashlib
from collections import Counter
from contextlib import ExitStack
from datetime import datetime

import pytest

from tests.ministack.emulator import ministack
from tests.upgrade.homes import Database, Stack

IDENTITY = ("id", "runId", "parentId", "processType", "key", "input")
RESULT = ("state", "output", "attempt", "startedAt", "endedAt")
CASES = []


def case(steps):
    CASES.append(steps)
    return steps


def waits(process):
    return process["waiting"] and process["waiting"]["reason"]


def children_when(home, id, wanted):
    """Its children, once each has ended (`None`) or waits for what is `wanted` of it."""

    def probe():
        children = home.children(id)
        return [waits(each) for each in children] == wanted and children

    return home.until(probe, f"the children of {id} to wait for {wanted}")


def assert_kept(home, id, before):
    """Each child has its id, and one that had succeeded is as it was and has not run again."""
    after = home.children(id)
    assert len(after) >= len(before) > 0
    for old, new in zip(before, after, strict=False):
        same = IDENTITY + RESULT if old["state"] == "PROCESSED" else IDENTITY
        assert {name: new[name] for name in same} == {name: old[name] for name in same}
        if old["leaf"]:
            name = "{job} {number}".format(**old["input"])
            ran_as = {each["id"] for each in home.notes.today(name)}
            assert ran_as == (set() if old["state"] == "PROCESSED" else {old["id"]})


@case
def a_split_resumes_from_its_checkpoint(home):
    run = home.start(
        "job", {"name": "resumed", "width": 160, "split_stops_at": 120, "checkpoints": True}
    )
    yield
    before = children_when(home, run, [None] * 120)
    yield
    assert home.output(run) == list(range(160))
    assert_kept(home, run, before)
    home.notes.assert_carried_on("resumed splitter")
    assert home.notes.today("resumed splitter")[0]["first"] > 0


@case
def a_split_with_no_checkpoint_makes_no_child_twice(home):
    run = home.start("job", {"name": "repeated", "width": 20, "split_stops_at": 10})
    yield
    before = children_when(home, run, [None] * 10)
    yield
    assert home.output(run) == list(range(20))
    assert_kept(home, run, before)
    home.notes.assert_carried_on("repeated splitter")


@case
def a_tree_of_quick_and_slow_leaves_ends(home):
    jobs = [{"name": "quick", "width": 5}, {"name": "slow", "width": 110, "running": [105]}]
    run = home.start("tree", jobs)
    yield
    branches = children_when(home, run, [None, "children"])
    slow = branches[1]["id"]
    leaves = children_when(home, slow, [None] * 105 + ["worker"] + [None] * 4)
    yield
    assert home.output(run) == [list(range(5)), list(range(110))]
    assert_kept(home, run, branches)
    assert_kept(home, slow, leaves)
    home.notes.assert_carried_on("slow 105")


@case
def children_held_back_by_max_concurrency_start(home):
    run = home.start("narrow", {"name": "narrow", "width": 5, "running": [1]})
    yield
    before = children_when(home, run, [None, "worker", "queue", "queue", "queue"])
    yield
    assert home.output(run) == list(range(5))
    assert_kept(home, run, before)


@case
def the_waiters_of_a_limit_get_their_turn(home):
    run = home.start("job", {"name": "limited", "of": "limited", "width": 3, "running": [0, 1, 2]})
    yield

    def two_wait():
        children = home.children(run)
        return Counter(map(waits, children)) == {"worker": 1, "limit": 2} and children

    before = home.until(two_wait, "one to run and two to wait")
    yield
    assert home.output(run) == [0, 1, 2]
    assert_kept(home, run, before)


@case
def a_retry_keeps_its_history(home):
    run = home.start("flaky")
    yield

    def failed_once():
        process = home.process(run)
        return waits(process) == "retry" and process["history"]

    first, *_ = home.until(failed_once, "a retry")
    yield
    assert home.output(run) == "connected"
    assert home.process(run)["history"][0] == first
    home.notes.assert_carried_on("flaky")


@case
def large_values_are_read_back(home):
    text = "soon é" * 100_000 + "late é" * 100_000
    run = home.start("large", text)
    yield
    children_when(home, run, [None, "retry"])
    yield
    wanted = [hashlib.sha256(each.encode()).hexdigest() for each in (text.upper(), text)]
    assert home.output(run) == wanted


@case
def a_failed_run_is_redriven_under_a_stored_override(home):
    run = home.start("job", {"name": "failed", "width": 8, "failing": [5]})
    yield
    failed, before = home.ended(run), home.children(run)
    assert (failed["numErrors"], failed["output"]) == (1, [0, 1, 2, 3, 4, 6, 7])
    home.call("PUT", "/definition/piece", {"config": {"mended": True}})
    yield
    assert failed.items() <= home.process(run).items()
    assert home.items(f"/process/{run}/errors") == failed["errors"]
    home.call("POST", f"/process/{run}/redrive")
    assert home.output(run) == list(range(8))
    assert_kept(home, run, before)
    home.notes.assert_carried_on("failed 5")


@case
def an_external_worker_reports_with_its_old_token(home):
    run = home.start("approval", {"cents": 900})
    yield
    request, *_ = home.until(lambda: home.notes.released("approval executor"), "the request")
    yield
    report = {"token": request["token"], "output": "yes"}
    home.call("PATCH", f"/process/{run}/doneSuccessfully", report)
    (payout,) = home.until(lambda: home.items("/process", predecessorId=run), "the successor")
    assert home.output(payout["id"]) == {"input": {"cents": 900}, "output": "yes"}


@case
def a_report_repeated_with_its_key_counts_once(home):
    def report(event, number):
        child = {"processType": "answer", "args": {"job": "survey", "number": number}}
        body, headers = {"subProcesses": [child]}, {"idempotency-key": f"part-{number}"}
        home.call("PATCH", f"/process/{run}/{event}", body, headers)

    run = home.start("survey")
    report("splitPartiallyDone", 0)
    yield
    before = children_when(home, run, [None])
    yield
    report("splitPartiallyDone", 0)
    report("splitDone", 1)
    home.until(lambda: home.notes.today("survey aggregator"), "the request to aggregate")
    assert [each["output"] for each in home.children(run)] == [0, 1]
    assert_kept(home, run, before)


@case
def a_trigger_repeated_with_its_key_starts_no_second_run(home):
    payload = {"processDefName": "piece", "args": {"job": "keyed", "number": 7}}
    body = {"eventId": "ProcessCreate", "payload": payload, "idempotencyKey": "once"}
    trigger = home.call("POST", "/trigger", body)["triggerId"]
    yield
    (run,) = home.until(lambda: home.items("/process", triggerId=trigger), "the trigger's run")
    yield
    assert home.call("POST", "/trigger", body)["triggerId"] == trigger
    assert home.output(run["id"]) == 7
    assert [each["id"] for each in home.items("/process", triggerId=trigger)] == [run["id"]]


@case
def a_dead_trigger_is_replayed(home):
    body = {"eventId": "FileArrived", "payload": "a.csv", "headers": {"x-source": "sftp"}}
    trigger = home.call("POST", "/trigger", body)["triggerId"]
    yield
    (letter,) = home.until(lambda: home.items("/dead-letter"), "a dead letter")
    yield
    home.call("POST", f"/dead-letter/{letter['id']}/replay")
    home.until(lambda: home.get(f"/trigger/{trigger}")["status"] == "DONE", "the delivery")
    assert home.notes.today("subscriber")[0]["given"] == ["a.csv", "sftp"]
    home.notes.assert_carried_on("subscriber")


@case
def a_managers_instance_goes_on(home):
    def send(stage):
        body = {"type": "News", "data": {"order": "1", "stage": stage}, "idempotencyKey": stage}
        return home.call("POST", "/manager/order/handle", body)["triggerId"]

    def reaches(stage):
        home.until(lambda: home.get(instance)["state"]["stage"] == stage, f"the stage {stage}")

    instance, trigger = "/manager/order/instance/1", send("placed")
    yield
    home.until(lambda: home.notes.released("charge"), "the action's first attempt")
    (placed,) = home.items(f"{instance}/events")
    yield
    reaches("paid")
    assert send("placed") == trigger
    send("shipped")
    reaches("shipped")
    assert home.get(instance)["views"] == {"stages": ["placed", "paid", "shipped"]}
    assert home.get(instance)["pending"] == []
    assert placed.items() <= home.items(f"{instance}/events")[0].items()
    home.notes.assert_carried_on("charge")


@case
def crontabs_keep_their_schedule_and_their_pause(home):
    def declared():
        return [each for each in home.as_tenant("default").items("/crontab") if each["declared"]]

    def fired_since_the_upgrade():
        done = home.items("/trigger", crontabId=saved, status="DONE")
        return [t for t in done if datetime.fromisoformat(t["createdAt"]) > home.upgraded_at]

    payload = {"processDefName": "piece", "args": {"job": "minutely", "number": 1}}
    body = {"name": "minutely", "cronExpression": "* * * * *", "payload": payload}
    saved = home.call("POST", "/crontab", body)["id"]
    yield
    home.until(lambda: home.get(f"/crontab/{saved}")["synced"], "the schedule")
    (yearly,) = home.until(declared, "the declared crontab")
    paused = yearly | {"enabled": False, "version": None}
    home.as_tenant("default").call("PUT", f"/crontab/{yearly['id']}", paused)
    yield
    trigger, *_ = home.until(fired_since_the_upgrade, "a firing")
    (run,) = home.items("/process", triggerId=trigger["id"])
    assert home.output(run["id"]) == 1
    assert home.get(f"/process/{run['id']}/trace")["crontab"]["id"] == saved
    assert [(each["id"], each["enabled"]) for each in declared()] == [(yearly["id"], False)]


@case
def nothing_is_left_dead(home):
    yield
    yield
    home.until(lambda: not home.items("/dead-letter"), "the replayed letter to go")
    assert home.as_tenant("_system").items("/dead-letter") == []


def upgraded(home):
    """Each case, stopped just after the upgrade."""
    cases = {steps: steps(home) for steps in CASES}
    for _ in "start", "wait":
        for steps in cases.values():
            next(steps)
    home.upgrade()
    return cases


@pytest.fixture(scope="module")
def database(release, tmp_path_factory):
    with ExitStack() as exits:
        yield upgraded(Database(tmp_path_factory.mktemp("database"), release, exits))


@pytest.fixture(scope="module")
def stack(release, tmp_path_factory):
    with ministack(tmp_path_factory.mktemp("ministack")) as emulator:
        emulator.bootstrap()
        yield upgraded(Stack(tmp_path_factory.mktemp("stack"), release, emulator))


# The homes take turns, so that both wait for their crontab's minute at once.
@pytest.mark.parametrize("home", ["database", "stack"])
@pytest.mark.parametrize("steps", CASES, ids=lambda steps: steps.__name__)
def test_after_an_upgrade(steps, home, request):
    with pytest.raises(StopIteration):
        next(request.getfixturevalue(home)[steps])
