"""Queues on SQS."""

import hashlib
import logging
import math
import re
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from fanfold.adapters.aws.clients import Clients, tries
from fanfold.engine.store.ports import MAX_DELAY, MAX_MESSAGE_BYTES, Clock, Envelope

# Two queues that only this home has.
DEAD_LETTERS = "dead-letters"
FIRINGS = "firings"
REASON = "reason"  # the attribute that says why a message was sent straight to the dead letters

_BATCH_MESSAGES = 10
_SENDERS = 8
_GROUP_ID = re.compile(r"[!-~]{1,128}")
# A queue that wakes from idleness can take this long to report its first metric.
_METRIC_LAG = 15 * 60.0

_log = logging.getLogger(__name__)


class SqsQueues:
    """A deployment's queues share a prefix, so one URL gives them all."""

    def __init__(
        self, clients: Clients, dead_letter_url: str, known: Collection[str], clock: Clock
    ) -> None:
        self._clients = clients
        self._prefix = dead_letter_url.removesuffix(DEAD_LETTERS)
        self._known = known
        self._clock = clock

    def url(self, queue: str) -> str:
        return self._prefix + queue

    def send(self, envelopes: Sequence[Envelope]) -> list[Envelope]:
        batches = list(_batches(envelopes))
        if len(batches) <= 1:
            return self._send_batch(batches[0]) if batches else []
        # One write can start hundreds of messages, and its shard waits until all are sent.
        with ThreadPoolExecutor(_SENDERS) as senders:
            return [each for unsent in senders.map(self._send_batch, batches) for each in unsent]

    def _send_batch(self, batch: list[Envelope]) -> list[Envelope]:
        queue = batch[0].queue
        if queue not in self._known:
            return self._set_aside_all(batch)
        left = {str(place): envelope for place, envelope in enumerate(batch)}
        for _ in tries(self._clock):
            try:
                answer = self._clients.sqs.send_message_batch(
                    QueueUrl=self.url(queue),
                    Entries=[_entry(name, envelope) for name, envelope in left.items()],
                )
            except self._clients.sqs.exceptions.QueueDoesNotExist:
                return self._set_aside_all(list(left.values()))
            except (BotoCoreError, ClientError) as error:  # botocore has already retried
                _log.warning("The queue %s took no message: %s", queue, error)
                break
            for sent in answer.get("Successful", ()):
                del left[sent["Id"]]
            if all(failed["SenderFault"] for failed in answer.get("Failed", ())):
                break
        return list(left.values())

    def _set_aside_all(self, batch: list[Envelope]) -> list[Envelope]:
        reason = f"This deployment has no queue named {batch[0].queue!r}."
        return [envelope for envelope in batch if not self.set_aside(envelope.body, reason)]

    def set_aside(self, body: str, reason: str) -> bool:
        """Sends `body` straight to the dead letters, and says whether that worked."""
        try:
            self._clients.sqs.send_message(
                QueueUrl=self.url(DEAD_LETTERS),
                MessageBody=body,
                MessageAttributes={REASON: {"DataType": "String", "StringValue": reason}},
            )
        except (BotoCoreError, ClientError) as error:
            _log.warning("The dead-letter queue took no message: %s", error)
            return False
        return True

    def show_again(self, queue_arn: str, receipt: str, seconds: float) -> None:
        """Makes a received message visible `seconds` from now."""
        url = f"{self._prefix.rpartition('/')[0]}/{queue_arn.rpartition(':')[2]}"
        self._clients.sqs.change_message_visibility(
            QueueUrl=url, ReceiptHandle=receipt, VisibilityTimeout=math.ceil(seconds)
        )

    def backlog_age(self, queue: str) -> float:
        if queue not in self._known:
            return 0.0
        answer = self._clients.sqs.get_queue_attributes(
            QueueUrl=self.url(queue), AttributeNames=["ApproximateNumberOfMessages"]
        )
        if answer["Attributes"]["ApproximateNumberOfMessages"] == "0":
            return 0.0
        now = self._clock.now()
        points = self._clients.cloudwatch.get_metric_statistics(
            Namespace="AWS/SQS",
            MetricName="ApproximateAgeOfOldestMessage",
            Dimensions=[{"Name": "QueueName", "Value": self.url(queue).rpartition("/")[2]}],
            StartTime=datetime.fromtimestamp(now - _METRIC_LAG, UTC),
            EndTime=datetime.fromtimestamp(now, UTC),
            Period=60,
            Statistics=["Maximum"],
        )["Datapoints"]
        # Both answers err on the old side, which only puts off a re-send. Too young an answer
        # would double a healthy backlog.
        if not points:
            return _METRIC_LAG
        latest = max(points, key=lambda point: point["Timestamp"])
        return latest["Maximum"] + max(0.0, now - latest["Timestamp"].timestamp())


def _batches(envelopes: Sequence[Envelope]) -> Iterator[list[Envelope]]:
    by_queue: dict[str, list[Envelope]] = {}
    for envelope in envelopes:
        by_queue.setdefault(envelope.queue, []).append(envelope)
    for waiting in by_queue.values():
        batch: list[Envelope] = []
        size = 0
        for envelope in waiting:
            full = len(batch) == _BATCH_MESSAGES or size + len(envelope.body) > MAX_MESSAGE_BYTES
            if batch and full:
                yield batch
                batch, size = [], 0
            batch.append(envelope)
            size += len(envelope.body)
        yield batch


def _entry(name: str, envelope: Envelope) -> Any:
    group = envelope.tenant
    if not _GROUP_ID.fullmatch(group):
        group = hashlib.sha256(group.encode(errors="replace")).hexdigest()
    return {
        "Id": name,
        "MessageBody": envelope.body,
        "MessageGroupId": group,
        # Rounded up: a message that came early would find its action not yet due.
        "DelaySeconds": math.ceil(min(envelope.delay, MAX_DELAY)),
    }
