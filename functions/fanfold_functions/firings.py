"""Submits a trigger for each firing of a crontab's schedule."""

from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from fanfold.adapters.aws.schedules import Firing
from fanfold.engine.crontabs.firings import fired
from fanfold_functions.batches import process
from fanfold_functions.instance import Event, Handler, Instance


def firing_of(record: SQSRecord) -> Firing:
    return Firing.decode(record.body, sent=int(record.attributes.sent_timestamp) / 1_000)


@Handler
def handler(event: Event, instance: Instance) -> object:
    def fire(record: SQSRecord) -> None:
        fired(instance.engine, *firing_of(record))

    return process(event, instance, fire)
