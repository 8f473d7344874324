from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest

from fanfold import App, Context, RetryAfter
from fanfold.engine.managers import deliveries, requests
from fanfold.engine.queries import manager_views
from fanfold.engine.triggers import rows
from fanfold.managers import Decider, Delay, Run, Saga
from fanfold.models.managers import HandleRequest
from tests.managers.desk import DESK, Add, Drop, Office, Want


def total(harness, office):
    return harness.state(office.desks, "a").total


@pytest.mark.parametrize("seconds", [30, 900, 901, 86_400])
def test_a_delay_fires_once_and_other_events_do_not_restart_it(fanfold, storage, seconds):
    office = Office(storage)
    harness = fanfold(office.app)
    harness.handle(office.desks, Want("a", f"wait {seconds}"))

    harness.advance(seconds - 20)
    harness.handle(office.desks, Add("a", (1,)))
    assert total(harness, office) == 1
    harness.advance(25)
    assert total(harness, office) == 1_001
    harness.poll(office.desks, "a")
    harness.advance(2 * seconds)
    assert total(harness, office) == 1_001


def test_a_delay_is_on_time_behind_one_that_has_long_been_waiting(fanfold):
    office = Office("state")
    harness = fanfold(office.app)
    harness.handle(office.desks, Want("a", "wait 10000000"))
    harness.advance(timedelta(days=1))

    harness.handle(office.desks, Want("a", "wait 1000"))
    for _ in range(18):
        harness.advance(60)

    assert total(harness, office) == 1_000


def test_a_delay_may_end_at_a_time(fanfold):
    noon = datetime.now(UTC) + timedelta(hours=2)
    office = Office("state", replace(DESK, pending=lambda desk: [Delay(noon, Add("a", (5,)))]))
    harness = fanfold(office.app)
    harness.handle(office.desks, Add("a", ()))  # no event, but the initial state has an action

    [action] = harness.instance(office.desks, "a").pending
    assert (action.status, action.due_at) == ("WAITING", noon)
    harness.advance(timedelta(hours=2, seconds=5))
    assert total(harness, office) == 5


@pytest.mark.parametrize("when", [datetime(2030, 1, 1), float("nan"), float("inf")])
def test_a_delay_refuses_a_time_that_is_not_one(when):
    with pytest.raises(ValueError, match="A Delay"):
        Delay(when, None)


def test_a_withdrawn_action_neither_fires_nor_is_tried_again(fanfold, storage):
    office = Office(storage)
    harness = fanfold(office.app)
    for result in (Want("a", "wait 60"), Want("a", "later")):
        harness.handle(office.desks, result)
    harness.poll(office.desks, "a")  # which leaves alone an action that is under way
    for result in (Drop("a", "wait 60"), Drop("a", "later")):
        harness.handle(office.desks, result)

    harness.advance(3_600)

    assert (total(harness, office), len(office.seen), harness.dead_letters()) == (0, 1, [])


def test_an_attempt_under_way_gives_its_result_though_its_action_is_withdrawn(fanfold):
    rules = replace(DESK, pending=lambda desk: [] if desk.total else [Mail("slow")])
    office = Office("state", rules)

    def deliver(trigger_id):
        stored = engine.shell.load(rows.TRIGGER, rows.key_of("default", trigger_id))
        deliveries.deliver(engine, stored, stored.state.work.turn, harness.home.runners[0])

    @office.desks.action
    def post(mail: Mail, context: Context):
        [action] = manager_views.instance(engine, "default", "desk", "a").pending
        withdrawal = HandleRequest(type="Add", data={"desk": "a", "amounts": [1]})
        deliver(requests.handle(engine, "default", "desk", withdrawal))
        deliver(action.trigger_id)  # as the sweeper would, if a renewal came late
        return None if context.cancelled else Add("a", (10,))

    harness = fanfold(office.app)
    engine = harness.engine
    harness.handle(office.desks, Add("a", ()))

    assert total(harness, office) == 11


def test_a_poll_revives_a_dead_action_and_its_old_letter_is_harmless(fanfold):
    office = Office("state")
    harness = fanfold(office.app)
    harness.handle(office.desks, Want("a", "refuse"))
    [letter] = harness.dead_letters()

    harness.poll(office.desks, "a")
    assert len(office.seen) == 2
    harness.replay(letter)
    assert len(office.seen) == 2


def test_a_rule_can_put_off_a_result_that_is_early(fanfold):
    def patient(result: Add | Want, desk):
        if isinstance(result, Add) and not desk.chores:
            raise RetryAfter(30)
        return DESK.ingest(result, desk)

    office = Office("state", replace(DESK, ingest=patient))
    harness = fanfold(office.app)
    harness.trigger("Deposit", {"desk": "a", "amount": 5})
    harness.advance(600)
    harness.handle(office.desks, Want("a", "linger"))
    harness.advance(30)

    assert (total(harness, office), harness.dead_letters()) == (5, [])


def test_a_run_of_an_undefined_type_comes_back_as_a_failure(fanfold):
    office = Office("state")
    harness = fanfold(office.app)
    harness.handle(office.desks, Want("a", "run undefined"))

    assert total(harness, office) == -1
    assert harness.runs()[0].errors[0].code == "missing_worker"


def test_actions_inherit_the_tenant_trigger_and_headers(fanfold):
    office = Office("state")
    office.desks.trigger("Wish")(lambda chore: Want("a", chore))
    harness = fanfold(office.app).as_tenant("acme")

    chore = harness.trigger("Wish", "sweep", headers={"x-colour": "red"})
    run = harness.trigger("Wish", "run double")

    [context] = office.seen
    assert (context.tenant, context.trigger_id) == ("acme", chore.id)
    assert context.headers["x-colour"] == "red"
    assert len(harness.runs(trigger_id=run.id)) == 1


def test_an_instance_outlives_every_retention(fanfold, storage):
    office = Office(storage)
    harness = fanfold(office.app, run_deadline=600, retention=600)
    for result in (Add("a", (1,)), Want("a", "linger"), Want("a", "wait 86400")):
        harness.handle(office.desks, result)

    harness.advance(86_410)
    harness.poll(office.desks, "a")

    assert (total(harness, office), len(office.seen)) == (1_001, 2)
    if storage == "events":
        harness.delete_snapshot(office.desks, "a")
        assert total(harness, office) == 1_001


@dataclass(frozen=True)
class Ring:
    times: int


@dataclass(frozen=True)
class Hush:
    pass


@dataclass(frozen=True)
class Mail:
    text: str


def decide(command: Ring | Hush, rung: int):
    return ["rang"] * command.times if isinstance(command, Ring) else ["hushed"]


def test_each_reaction_of_a_saga_is_done_once_even_if_equal_to_another(fanfold, storage):
    def react(event):
        return [Mail("ding"), Delay(60, Hush())] if event == "rang" else [Run("log")]

    bell = Decider(decide, lambda rung, event: rung + (1 if event == "rang" else 100), 0)
    app, keys = App("door"), []
    app.process("log").executor(lambda _: None)
    bells = app.manager("bell", bell.with_saga(Saga(react)), instance=lambda _: 7, storage=storage)
    bells.completion("log")(lambda done: None)

    @bells.action
    async def mail(action: Mail, context: Context):
        keys.append(context.idempotency_key)

    harness = fanfold(app)
    harness.handle(bells, Ring(2))
    harness.handle(bells, Ring(1))
    assert (len(keys), len(set(keys)), harness.state(bells, 7)) == (3, 3, 3)

    harness.advance(70)
    assert (harness.state(bells, 7), len(harness.runs())) == (303, 3)
    assert harness.instance(bells, 7).pending == []


def test_a_sagas_command_goes_back_to_its_decider(fanfold):
    bell = Decider(decide, lambda heard, event: [*heard, event], [])
    saga = Saga(lambda event: [Hush()] if event == "rang" else [])
    app = App("door")
    bells = app.manager("bell", bell.with_saga(saga), instance=lambda _: "front")
    alone = app.manager("alone", bell, instance=lambda _: "front")
    harness = fanfold(app)

    for manager in (bells, alone):
        harness.handle(manager, Ring(1))

    assert harness.state(bells, "front") == ["rang", "hushed"]
    assert harness.state(alone, "front") == ["rang"]
