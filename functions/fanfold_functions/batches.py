"""A batch of SQS messages, in which each succeeds or comes again on its own."""

from collections.abc import Callable

from aws_lambda_powertools.utilities.batch import (
    BatchProcessor,
    EventType,
    process_partial_response,
)
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from fanfold.engine.outbox.dispatch import deliver
from fanfold_functions.instance import Event, Handler, Instance
from fanfold_functions.retries import backing_off, deliveries_of


def process(
    event: Event, instance: Instance, handle: Callable[[SQSRecord], object]
) -> PartialItemFailureResponse:
    def handle_or_retry(record: SQSRecord) -> None:
        with backing_off(record.raw_event, instance):
            handle(record)

    # A Lambda that raised would make its mapping back off, slowing every other tenant's messages.
    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
    return process_partial_response(event, handle_or_retry, processor)


@Handler
def transition(event: Event, instance: Instance) -> PartialItemFailureResponse:
    def take_step(record: SQSRecord) -> None:
        deliver(instance.engine, record.body, deliveries=deliveries_of(record.raw_event))

    return process(event, instance, take_step)
