"""Sends the actions that each write to the state table added."""

from fanfold.adapters.aws.stream import change_of, summary_of
from fanfold.engine.outbox.relay import relay
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.ports import Change
from fanfold_functions.instance import Event, Handler, Instance


@Handler
def handler(event: Event, instance: Instance) -> Event:
    # Not Powertools' processor, which takes a record at a time: ten messages cost as much as one.
    changes: dict[str, Change] = {}
    failed: list[str] = []
    for record in event["Records"]:
        number = record["dynamodb"]["SequenceNumber"]
        try:
            changes[number] = change_of(record, instance.clock.now())
        except Unreadable as unreadable:
            # Retrying it would only hold up its shard.
            if not instance.queues.set_aside(summary_of(record), str(unreadable)):
                failed.append(number)
    numbers = list(changes)
    failed += (numbers[at] for at in relay(list(changes.values()), instance.queues, instance.clock))
    return {"batchItemFailures": [{"itemIdentifier": number} for number in failed]}
