from datetime import UTC, datetime, timedelta

import pytest

from fanfold import App
from fanfold.core.crontab import Crontab
from fanfold.core.refusals import Conflict, Invalid, NotFound, TooLarge
from fanfold.engine.crontabs import declarations, edits, firings, overlap
from fanfold.engine.crontabs import rows as crontab_rows
from fanfold.engine.crontabs import schedules as crontab_schedules
from fanfold.engine.engine import Engine
from fanfold.engine.queries import crontab_views, trigger_views
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.runs import commands
from fanfold.engine.triggers import inbox as triggers
from fanfold.models.crontabs import CrontabRequest

# Far enough off that only the test fires it.
HOURLY = "cron(0 * * * ? 2150)"
DAILY = "cron(0 0 * * ? 2150)"


def hour(number):
    return datetime(2150, 1, 1, tzinfo=UTC) + timedelta(hours=number)


def reports():
    app = App("reports")
    app.process("report").executor(lambda region: region)
    return app


def request(expression=HOURLY, process="report", **fields):
    payload = {"processDefName": process, "args": "emea"}
    return CrontabRequest(
        **{"name": "nightly", "cron_expression": expression, "payload": payload, **fields}
    )


class Desk:
    """An operator's view of a home, with a tap on its real scheduler."""

    def __init__(self, fanfold, monkeypatch):
        self.fanfold, self.engine = fanfold, fanfold.engine
        self.held = {}
        self.before_call = lambda: None
        adapter = type(self.engine.ports.schedules)
        put, delete = adapter.put, adapter.delete

        def tapped_put(schedules, name, schedule):
            self.before_call()
            put(schedules, name, schedule)
            self.held[name] = schedule

        def tapped_delete(schedules, name):
            self.before_call()
            delete(schedules, name)
            self.held.pop(name, None)

        monkeypatch.setattr(adapter, "put", tapped_put)
        monkeypatch.setattr(adapter, "delete", tapped_delete)

    def __call__(self, operation, *arguments, tenant="default", **options):
        answer = operation(self.engine, tenant, *arguments, **options)
        self.fanfold.home.drain()
        return crontab_views.view(self.engine, answer) if isinstance(answer, Crontab) else answer

    @property
    def expressions(self):
        return sorted(schedule.expression for schedule in self.held.values())

    @property
    def payload(self):
        return next(iter(self.held.values())).payload

    def fire(self, time, payload=None):
        trigger_id = firings.fired(self.engine, payload or self.payload, time)
        self.fanfold.home.drain()
        return trigger_id

    def deploy(self, app):
        declarations.declare(Engine(self.engine.ports, app.manifest(), self.engine.settings))
        self.fanfold.home.drain()
        return {each.name: each for each in self(crontab_views.listing).items}


@pytest.fixture
def open_desk(home, monkeypatch):
    return lambda app, **options: Desk(home(app, **options), monkeypatch)


@pytest.fixture
def desk(open_desk):
    return open_desk(reports())


def outage():
    raise ConnectionError("Scheduler is down")


def test_a_repeated_firing_starts_one_run_that_leads_back_to_its_crontab(open_desk):
    desk = open_desk(reports(), twice=True)
    saved = desk(edits.create, request(headers={"X-Team": "ops"}), actor="ada", tenant="acme")
    assert saved.next_fire_times == [hour(n) for n in range(5)]
    assert (saved.version, saved.updated_by, saved.declared) == (1, "ada", False)

    trigger_id = desk.fire(hour(0))
    assert desk.fire(hour(0)) == trigger_id
    assert desk.fire(hour(1)) != trigger_id
    assert desk.fire(hour(0)) == trigger_id

    _, first = desk.fanfold.as_tenant("acme").runs()
    assert (first.output, first.trigger_id) == ("emea", trigger_id)
    trigger = desk(trigger_views.get, trigger_id, tenant="acme")
    assert (trigger.crontab_id, trigger.trigger_time) == (saved.id, hour(0))
    assert trigger.trigger_context["cronExpression"] == HOURLY
    assert trigger.headers == {"x-team": "ops"}


def test_the_home_fires_a_crontab_at_the_times_that_it_showed(desk):
    saved = desk(edits.create, request("rate(10 minutes)"))
    desk.fanfold.advance(25 * 60)
    fired = desk(trigger_views.listing, source_id=saved.id).items
    assert sorted(trigger.trigger_time for trigger in fired) == saved.next_fire_times[:2]
    assert len(desk.fanfold.runs()) == 2


def test_the_scheduler_follows_edits_pauses_and_deletion(desk):
    saved = desk(edits.create, request("0 9 1 * MON"))
    assert desk.expressions == ["cron(0 9 1 * ? *)", "cron(0 9 ? * MON *)"]
    assert len({schedule.payload for schedule in desk.held.values()}) == 1
    desk(edits.replace, saved.id, request(DAILY))
    assert desk.expressions == [DAILY]
    desk(edits.replace, saved.id, request(DAILY, enabled=False))
    assert desk.expressions == []
    desk(edits.replace, saved.id, request(DAILY))
    assert desk.expressions == [DAILY]
    desk(edits.delete, saved.id)
    assert desk.expressions == []
    assert desk(crontab_views.listing).items == []
    with pytest.raises(NotFound):
        desk(crontab_views.get, saved.id)


def test_a_scheduler_failure_during_a_save_heals_without_help(desk):
    desk.before_call = outage
    saved = desk(edits.create, request())
    seen = desk(crontab_views.get, saved.id)
    assert not seen.synced
    assert "Scheduler is down" in seen.sync_error

    desk.fanfold.advance(300)
    assert [letter.subject for letter in desk.fanfold.dead_letters()] == [saved.id]

    desk.before_call = lambda: None
    desk.fanfold.advance(200)
    seen = desk(crontab_views.get, saved.id)
    assert (seen.synced, seen.sync_error, desk.expressions) == (True, None, [HOURLY])
    assert desk.fanfold.dead_letters() == []


def test_a_slow_sync_that_lands_after_a_newer_one_is_corrected(desk):
    engine = desk.engine
    saved = edits.create(engine, "default", request())

    def stall_while_another_sync_finishes():
        desk.before_call = lambda: None
        edits.replace(engine, "default", saved.id, request(DAILY))
        stored, _ = crontab_rows.find(engine, "default", saved.id)
        with pytest.MonkeyPatch.context() as later:
            later.setattr(engine.clock, "now", lambda: stored.state.work.at + 1)
            crontab_schedules.sync(engine, stored, stored.state.work.turn)
        overtaken.extend(desk.expressions)

    overtaken = []
    desk.before_call = stall_while_another_sync_finishes
    desk.fanfold.home.drain()
    assert overtaken == desk.expressions == [DAILY]


def test_a_stray_schedule_starts_nothing_and_is_put_right(desk):
    saved = desk(edits.create, request())
    stray, payload = dict(desk.held), desk.payload
    desk(edits.replace, saved.id, request(DAILY))
    desk.held.update(stray)
    assert desk.fire(hour(1), payload) is None
    assert desk.expressions == [DAILY]
    assert desk.fire(hour(24), payload)  # a time that the new expression has too

    desk(edits.delete, saved.id)
    desk.held.update(stray)
    assert desk.fire(hour(48), payload) is None
    assert desk.expressions == []
    assert len(desk.fanfold.runs()) == 1


@pytest.mark.parametrize("followed", ["feed", "file"])
def test_skip_waits_for_the_run_and_its_successors_without_the_index(
    open_desk, monkeypatch, followed
):
    app = App("feeds")
    feed = app.process("feed")
    file = app.process("file", parent=feed, leaf=True, external=True)
    feed.splitter(lambda region: [file.child(region)])
    app.process("publish", leaf=True, external=True, after=followed, when="always")
    desk = open_desk(app)
    fanfold = desk.fanfold
    saved = desk(edits.create, request(process="feed", overlap="SKIP"))
    monkeypatch.setattr(overlap, "_indexed", lambda *_: [])

    assert firings.fired(desk.engine, desk.payload, hour(0))
    assert desk.fire(hour(1)) is None  # the trigger was not delivered yet
    assert desk.fire(hour(2)) is None  # the run is under way

    (run,) = fanfold.runs()
    (child,) = fanfold.children(run)
    with monkeypatch.context() as held_up:
        held_up.setattr("fanfold.engine.runs.completions.start_successors", fail_for(followed))
        fanfold.report(child, "doneSuccessfully")
        assert fanfold.process(run).state.ended
        assert fanfold.runs(process_type="publish") == []
        assert desk.fire(hour(3)) is None  # the successor is still to be started
    while not (started := fanfold.runs(process_type="publish")):
        fanfold.advance(120)
    assert desk.fire(hour(4)) is None  # the successor is under way

    fanfold.report(started[0], "doneSuccessfully")
    assert desk.fire(hour(4)) is None
    assert desk.fire(hour(5))
    assert desk(crontab_views.get, saved.id).last_skipped_at == hour(4)


def fail_for(process_type):
    def start_successors(engine, pinned, cause, completion, *_, **__):
        if completion.process_type == process_type:
            raise ConnectionError("The table is throttled")

    return start_successors


def test_skip_sees_a_run_that_was_started_under_the_triggers_id(open_desk):
    app = reports()
    app.process("approval", leaf=True, external=True)
    desk = open_desk(app)
    desk(edits.create, request(overlap="SKIP"))
    approval = desk(commands.start, "approval", trigger_id=desk.fire(hour(0)))
    assert desk.fire(hour(1)) is None
    desk.fanfold.report(approval, "doneSuccessfully")
    assert desk.fire(hour(2))


def test_a_firing_that_failed_halfway_starts_its_run_when_it_comes_again(desk, monkeypatch):
    desk(edits.create, request(overlap="SKIP"))
    with monkeypatch.context() as broken:
        broken.setattr(triggers, "submit", lambda *_, **__: outage())
        with pytest.raises(ConnectionError):
            desk.fire(hour(0))
    assert desk.fire(hour(1)) is None
    assert desk.fire(hour(0))
    assert len(desk.fanfold.runs()) == 1


def test_firing_by_hand_works_while_paused_and_is_new_each_time(desk):
    saved = desk(edits.create, request(enabled=False))
    fired = [desk(firings.fire_now, saved.id) for _ in range(2)]
    assert sorted(run.trigger_id for run in desk.fanfold.runs()) == sorted(fired)
    assert desk(crontab_views.get, saved.id).last_trigger_id == fired[1]


def test_an_edit_cannot_overwrite_one_that_it_has_not_seen(desk):
    saved = desk(edits.create, request("rate(30 days)"))
    desk.fanfold.advance(61)
    for _ in range(2):
        edited = desk(edits.replace, saved.id, request("rate(30 days)", name="new"), 1, "bo")
    assert (edited.version, edited.updated_by) == (2, "bo")
    assert edited.next_fire_times == saved.next_fire_times  # a rate keeps its beat
    with pytest.raises(Conflict, match="now at version 2"):
        desk(edits.replace, saved.id, request(), 1)


def test_what_could_never_work_is_refused_and_not_stored(desk):
    for fields, refusal, reason in [
        ({"process": "missing"}, Invalid, "no process type 'missing'"),
        ({"payload": None}, Invalid, "not a ProcessCreate"),
        ({"headers": {"authorization": "x"}}, Invalid, "only x- names"),
        ({"headers": {"x-chenile-tenant-id": "acme"}}, Invalid, "another tenant"),
        ({"expression": "cron(0 0 1 1 ? 2020)"}, Invalid, "has passed"),
        ({"timezone": "Mars/Olympus"}, Invalid, "time zone"),
        ({"event_name": "Tick", "payload": "x" * 200_000}, TooLarge, "past the limit"),
    ]:
        with pytest.raises(refusal, match=reason):
            desk(edits.create, request(**fields))
    assert desk(crontab_views.listing).items == []


def test_the_largest_payload_fits_a_row(desk):
    payload = "\\" * (edits.MAX_PAYLOAD_BYTES // 2 - 1)
    saved = desk(edits.create, request(event_name="Tick", payload=payload))
    assert desk(crontab_views.get, saved.id).payload == payload


def test_a_tenant_pages_through_its_own_crontabs_only(desk):
    ids = [desk(edits.create, request(name=f"n{n}")).id for n in range(3)]
    first = desk(crontab_views.listing, Paging(2))
    rest = desk(crontab_views.listing, Paging(2, first.next))
    assert [each.id for each in first.items + rest.items] == ids[::-1]

    assert desk(crontab_views.listing, Paging(2, first.next), tenant="acme").items == []
    for operation in (crontab_views.get, edits.delete, firings.fire_now):
        with pytest.raises(NotFound):
            desk(operation, ids[0], tenant="acme")
    with pytest.raises(NotFound):
        desk(edits.replace, ids[0], request(), tenant="acme")


def declaring(**expressions):
    app = reports()
    for name, expression in expressions.items():
        app.crontab(name, expression, "report", "emea")
    return app


def test_declared_crontabs_follow_the_code_and_keep_a_pause(desk):
    desk(edits.create, request("cron(0 5 * * ? 2150)", name="by hand"))
    nightly = desk.deploy(declaring(nightly=HOURLY, other=DAILY))["nightly"]
    assert nightly.declared
    assert len(desk.held) == 3
    with pytest.raises(Conflict, match="declared in code"):
        desk(edits.replace, nightly.id, request(DAILY))
    with pytest.raises(Conflict, match="declared in code"):
        desk(edits.delete, nightly.id)
    desk(edits.replace, nightly.id, request(enabled=False))

    stored = desk.deploy(declaring(nightly=DAILY))
    assert set(stored) == {"by hand", "nightly"}
    assert (stored["nightly"].cron_expression, stored["nightly"].enabled) == (DAILY, False)
    assert desk.expressions == ["cron(0 5 * * ? 2150)"]

    assert set(desk.deploy(declaring())) == {"by hand"}
    assert desk.deploy(declaring(nightly=DAILY))["nightly"].enabled


def test_declaring_again_writes_nothing_and_an_interrupted_one_is_cleaned_up(desk, monkeypatch):
    rows = desk.engine.ports.rows
    put = rows.put

    def put_only_one_crontab(row):
        if row.kind == "crontab" and row.kind in written:
            outage()
        written.append(row.kind)
        put(row)

    written = []
    with monkeypatch.context() as broken:
        broken.setattr(rows, "put", put_only_one_crontab)
        with pytest.raises(ConnectionError):
            desk.deploy(declaring(a=HOURLY, b=HOURLY))
    assert set(desk.deploy(declaring(c=DAILY))) == {"c"}
    assert desk.expressions == [DAILY]

    monkeypatch.setattr(rows, "put", lambda row: outage())
    assert set(desk.deploy(declaring(c=DAILY))) == {"c"}
