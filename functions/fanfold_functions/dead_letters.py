"""Keeps each message that reaches the dead-letter queue as a row, where it can be listed."""

from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from fanfold.adapters.aws.queues import REASON
from fanfold.engine.crontabs.firings import bury_firing
from fanfold.engine.outbox.poison_messages import bury
from fanfold.engine.store.errors import Unreadable
from fanfold_functions.batches import process
from fanfold_functions.firings import firing_of
from fanfold_functions.instance import Event, Handler, Instance

_NEVER_HANDLED = (
    "SQS gave up on the message: its Lambda kept crashing, timing out, being throttled or "
    "failing to start. The cause is in that Lambda's logs."
)


@Handler
def handler(event: Event, instance: Instance) -> object:
    def keep(record: SQSRecord) -> None:
        given = record.message_attributes[REASON]
        reason = (given and given.string_value) or _NEVER_HANDLED
        try:
            bury_firing(instance.engine, *firing_of(record), reason)
        except Unreadable:  # any other message
            bury(instance.engine, record.body, reason)

    return process(event, instance, keep)
