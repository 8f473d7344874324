"""Meters requests and their answers, as botocore shapes them."""

from collections.abc import Mapping
from typing import Any

from fanfold.adapters.aws.items import key_of
from fanfold.costs.meter import ABSENT, Footprint, Meter, footprint_of, size_of
from fanfold.costs.prices import Charge
from fanfold.engine.store.ports import Key

Shape = Mapping[str, Any]

_FAILED_CONDITION = "ConditionalCheckFailedException"
_ON_MESSAGES = ("DeleteMessage", "DeleteMessageBatch", "ChangeMessageVisibility")


class Boundary:
    """A request does not show the item that it replaces, so this must see a table from empty."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._items: dict[tuple[str, Key], Footprint] = {}
        self._fair_queues: set[str] = set()

    def saw(self, service: str, operation: str, request: Shape, answer: Shape) -> None:
        meter = self._meter
        match service, operation:
            case "dynamodb", _:
                self._table(operation, request, answer)
            case "sqs", _:
                self._queue(operation, request, answer)
            case "s3", "GetObject" | "HeadObject":
                meter.request(Charge.BLOB_READS)
            case "s3", "PutObject" | "CopyObject" | "ListObjectsV2":
                meter.request(Charge.BLOB_WRITES)
            case "events", "PutEvents":
                for entry in request["Entries"]:
                    meter.event(len(entry["Detail"].encode()))
            case "cloudwatch", "GetMetricStatistics":
                meter.request(Charge.METRIC_REQUESTS)
            case "cloudwatch", "PutMetricData" if request["Namespace"].startswith("AWS/"):
                pass  # an emulation, standing in for a service whose own metrics are free
            case _:
                meter.unpriced.add(f"{service}:{operation}")

    def _table(self, operation: str, request: Shape, answer: Shape) -> None:
        error = answer.get("Error", {}).get("Code")
        if error not in (None, _FAILED_CONDITION):
            return  # a request that is throttled or refused is free
        meter, consistent = self._meter, request.get("ConsistentRead", False)
        match operation:
            case "PutItem" | "DeleteItem":
                item = request.get("Item")
                at = request["TableName"], key_of(item or request["Key"])
                after = footprint_of(item)
                meter.write(self._items.get(at, ABSENT), after, landed=not error)
                if not error:
                    self._items[at] = after
            case "GetItem":
                meter.read([size_of(answer.get("Item"))], consistent=consistent)
            case "Query":
                meter.read([sum(map(size_of, answer["Items"]))], consistent=consistent)
            case "BatchGetItem":
                for table, asked in request["RequestItems"].items():
                    sizes = [size_of(item) for item in answer["Responses"].get(table, ())]
                    unread = answer.get("UnprocessedKeys", {}).get(table, {}).get("Keys", ())
                    sizes += [0] * (len(asked["Keys"]) - len(unread) - len(sizes))
                    meter.read(sizes, consistent=asked.get("ConsistentRead", False))
            case _:
                meter.unpriced.add(f"dynamodb:{operation}")

    def _queue(self, operation: str, request: Shape, answer: Shape) -> None:
        queue, size, fair = request.get("QueueUrl", ""), 0, False
        if operation in ("SendMessage", "SendMessageBatch"):
            messages = request.get("Entries", [request])
            size = sum(len(each["MessageBody"].encode()) for each in messages)
            if fair := any("MessageGroupId" in each for each in messages):
                self._fair_queues.add(queue)
        elif operation == "ReceiveMessage":
            size = sum(len(each["Body"].encode()) for each in answer.get("Messages", ()))
            fair = size > 0 and queue in self._fair_queues
        elif operation in _ON_MESSAGES:
            fair = queue in self._fair_queues
        self._meter.queue_request(size, fair=fair)
