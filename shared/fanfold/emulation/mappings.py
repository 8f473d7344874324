"""Lambda's event source mappings: they poll, shape events, and act on a handler's answer."""

import json
from collections.abc import Callable
from typing import Any

from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.events.models import EventPattern
from moto.sqs.models import sqs_backends

from fanfold.adapters.aws.clients import Clients
from fanfold.emulation.moto_server import LOCK, REGION

Event = dict[str, Any]
Invoke = Callable[[Event], Any]


def _failed(answer: Any) -> set[str]:
    return {failure["itemIdentifier"] for failure in answer["batchItemFailures"]}


class QueueMapping:
    def __init__(self, properties: dict[str, Any], clients: Clients) -> None:
        self._sqs = clients.sqs
        self._arn: str = properties["EventSourceArn"]
        self._batch_size: int = properties["BatchSize"]
        self.name = self._arn.rpartition(":")[2]
        self._url = self._sqs.get_queue_url(QueueName=self.name)["QueueUrl"]
        self._queue = sqs_backends[DEFAULT_ACCOUNT_ID][REGION].get_queue(self.name)

    def next_due(self) -> float | None:
        """When the first message can be received. Looking costs far less than an empty receive."""
        with LOCK:
            times = [
                max(each.sent_timestamp or 0, each.visible_at, each.delayed_until)
                for each in self._queue._messages
            ]
        return min(times) / 1_000 if times else None

    def receive(self, now: float) -> Event | None:
        due = self.next_due()
        if due is None or due > now:
            return None
        messages = self._sqs.receive_message(
            QueueUrl=self._url,
            MaxNumberOfMessages=self._batch_size,
            AttributeNames=["All"],
            MessageAttributeNames=["All"],
        ).get("Messages")
        return {"Records": [self._record(each) for each in messages]} if messages else None

    def _record(self, message: Any) -> dict[str, Any]:
        return {
            "messageId": message["MessageId"],
            "receiptHandle": message["ReceiptHandle"],
            "body": message["Body"],
            "attributes": message["Attributes"],
            "messageAttributes": {
                name: {"stringValue": each["StringValue"], "dataType": each["DataType"]}
                for name, each in message.get("MessageAttributes", {}).items()
            },
            "md5OfBody": message["MD5OfBody"],
            "eventSource": "aws:sqs",
            "eventSourceARN": self._arn,
            "awsRegion": REGION,
        }

    def deliver(self, event: Event, invoke: Invoke) -> None:
        failed = _failed(invoke(event))
        done: Any = [
            {"Id": record["messageId"], "ReceiptHandle": record["receiptHandle"]}
            for record in event["Records"]
            if record["messageId"] not in failed
        ]
        if done:
            self._sqs.delete_message_batch(QueueUrl=self._url, Entries=done)


class StreamMapping:
    def __init__(
        self, properties: dict[str, Any], clients: Clients, batch_size: int | None
    ) -> None:
        self._clients = clients
        self._streams = clients.client("dynamodbstreams")
        self._arn: str = properties["EventSourceArn"]
        self._batch_size: int = batch_size or properties["BatchSize"]
        self._retries: int = properties["MaximumRetryAttempts"]
        on_failure: str = properties["DestinationConfig"]["OnFailure"]["Destination"]
        self._bucket = on_failure.rpartition(":")[2]
        self._filters = [
            EventPattern.load(each["Pattern"]) for each in properties["FilterCriteria"]["Filters"]
        ]
        (shard,) = self._streams.describe_stream(StreamArn=self._arn)["StreamDescription"]["Shards"]
        self._iterator = self._streams.get_shard_iterator(
            StreamArn=self._arn,
            ShardId=shard["ShardId"],
            ShardIteratorType=properties["StartingPosition"],
        )["ShardIterator"]

    def pump(self, invoke: Invoke) -> bool:
        """Delivers what has been written since the last call, and says whether there was any."""
        answer = self._streams.get_records(ShardIterator=self._iterator)
        self._iterator = answer["NextShardIterator"]
        shaped = (self._record(each) for each in answer["Records"])
        records = [each for each in shaped if any(f.matches_event(each) for f in self._filters)]
        for first in range(0, len(records), self._batch_size):
            self._deliver(records[first : first + self._batch_size], invoke)
        return bool(answer["Records"])

    def _record(self, record: dict[str, Any]) -> Any:
        written = record["dynamodb"]["ApproximateCreationDateTime"]
        record["dynamodb"]["ApproximateCreationDateTime"] = int(written.timestamp())
        return {**record, "eventSourceARN": self._arn}

    def _deliver(self, records: list[Any], invoke: Invoke) -> None:
        """Replays from the first record that failed, and in the end gives the rest to S3."""
        for _ in range(1 + self._retries):
            failed = _failed(invoke({"Records": records}))
            if not failed:
                return
            first = min(map(int, failed))
            records = [each for each in records if int(each["dynamodb"]["SequenceNumber"]) >= first]
        self._clients.s3.put_object(
            Bucket=self._bucket,
            Key=f"aws/lambda/{records[0]['dynamodb']['SequenceNumber']}",
            Body=json.dumps({"payload": json.dumps({"Records": records})}),
        )
