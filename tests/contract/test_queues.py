from fanfold.core.manager import Action
from fanfold.engine.store.messages import Message, outbox_of
from fanfold.engine.store.ports import MAX_DELAY, Envelope, Key, Row


def test_every_message_arrives_in_its_queue(world, ports):
    pages = [Envelope("pages", f"page {n}", "acme" if n % 2 else "naïve co") for n in range(25)]
    work = [Envelope("pool-default", str(n) * 400_000, "acme") for n in range(3)]
    assert ports.queues.send([*pages, *work]) == []
    assert ports.queues.send([]) == []
    assert sorted(world.received("pages")) == sorted(each.body for each in pages)
    assert sorted(world.received("pool-default")) == [each.body for each in work]


def test_a_delayed_message_never_comes_early(world, ports):
    ports.queues.send([Envelope("joins", "later", "acme", delay=MAX_DELAY)])
    world.home.clock.shift += MAX_DELAY - 120
    assert world.received("joins") == []
    assert ports.queues.backlog_age("joins") == 0
    world.home.clock.shift += 121
    assert world.received("joins") == ["later"]


def test_a_backlog_is_as_old_as_its_oldest_waiting_message(world, ports):
    assert ports.queues.backlog_age("joins") == 0
    ports.queues.send([Envelope("joins", "waiting", "acme")])
    assert ports.queues.backlog_age("joins") > 0
    world.home.clock.shift += 3_600
    world.home.tend()
    assert 3_600 <= ports.queues.backlog_age("joins") < 7_200
    world.received("joins")
    assert ports.queues.backlog_age("joins") == 0


def test_only_a_write_that_adds_actions_sends_messages(world, ports):
    key = Key("acme#p", "s")
    ports.rows.put(Row(key, "thing", "{}", 1, outbox=outbox_of("acme", "", [Action("a", "joins")])))
    ports.rows.put(Row(key, "thing", "{}", 2))
    ports.rows.put(Row(key, "thing", "{}", 3, outbox=outbox_of("acme", "", [Action("b", "joins")])))
    ports.rows.delete(key)
    world.relay()
    messages = sorted(map(Message.decode, world.received("joins")))
    assert messages == [Message("acme", key, "a"), Message("acme", key, "b")]
