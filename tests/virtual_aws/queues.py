"""An SQS queue, with the mapping that feeds its Lambda."""

from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from math import inf

from tests.virtual_aws import figures
from tests.virtual_aws.faults import THROTTLED
from tests.virtual_aws.kernel import Violation


@dataclass
class Message:
    id: str
    body: str
    group: str | None  # its tenant
    sent: float
    receives: int = 0
    hidden_until: float = 0.0


class _Batch(list):
    """As a handler comes to each record, its host may touch only what that tenant owns."""

    def __init__(self, kernel, records):
        super().__init__(records)
        self._kernel = kernel

    def __iter__(self):
        for record in super().__iter__():
            self._kernel.host.tenant = record["attributes"]["MessageGroupId"]
            yield record


class Queue:
    """Tenants take turns. A free poller takes what waits at once, so quiet batches are small."""

    def __init__(self, region, function, mapping, properties, ceiling=None):
        self._region, self._kernel, self._network = region, region.kernel, region.network
        self._function = function
        self._arn, self._batch_size = mapping["EventSourceArn"], mapping["BatchSize"]
        self._visibility = properties["VisibilityTimeout"]
        self._most_receives = properties.get("RedrivePolicy", {}).get("maxReceiveCount", inf)
        self._url = ""
        configured = mapping.get("ScalingConfig", {}).get("MaximumConcurrency")
        self._ceiling = ceiling or configured or figures.MAPPING_CEILING
        self._allowed = min(figures.MAPPING_START, self._ceiling)
        self._ramping = False
        self._groups = {}
        self._hidden = {}
        self._ids = count()
        self._ages = []  # the metric: a time, and the oldest message's age
        self.name = self._arn.rpartition(":")[2]
        self.busy = self.peak = self.held = 0

    def send_message_batch(self, request):
        self._url, network = request["QueueUrl"], self._network
        answer, faults = {"Successful": [], "Failed": []}, network.faults
        for entry in request["Entries"]:
            body, delay = entry["MessageBody"], entry["DelaySeconds"]
            if delay > figures.LONGEST_DELAY:
                raise Violation(f"A message is delayed by {delay} s.")
            if network.refuses(body):
                answer["Failed"].append(
                    {"Id": entry["Id"], "SenderFault": False, "Code": THROTTLED}
                )
                continue
            answer["Successful"].append({"Id": entry["Id"]})
            for _ in range(network.copies() - network.strikes(faults.lose)):
                self.put(body, entry["MessageGroupId"], delay + network.delay())
        return answer

    def put(self, body, group, delay=0.0):
        self.held += 1
        self._show(Message(str(next(self._ids)), body, group, self._kernel.time), delay)

    def change_message_visibility(self, request):
        until = self._kernel.time + request["VisibilityTimeout"]
        self._hidden[request["ReceiptHandle"]].hidden_until = until
        return {}

    def get_queue_attributes(self, _):
        waiting = sum(map(len, self._groups.values()))
        return {"Attributes": {"ApproximateNumberOfMessages": str(waiting)}}

    def report_age(self):
        now = self._kernel.time
        if self.held:
            heads = [*(line[0] for line in self._groups.values()), *self._hidden.values()]
            self._ages.append((now, now - min((each.sent for each in heads), default=now)))

    def get_metric_statistics(self, request):
        first, last = request["StartTime"].timestamp(), self._kernel.time - figures.METRIC_LAG
        points = [
            {"Timestamp": datetime.fromtimestamp(at, UTC), "Maximum": age}
            for at, age in self._ages[-20:]
            if first <= at <= last
        ]
        return {"Datapoints": points}

    def _show(self, message, delay):
        def arrive():
            self._groups.setdefault(message.group, deque()).append(message)
            self._pump()

        self._kernel.later(delay + self._kernel.rng.uniform(*figures.QUEUE_TRANSIT), arrive)

    def _pump(self):
        while self._groups and self.busy < self._allowed:
            batch = []
            while self._groups and len(batch) < self._batch_size:
                line = self._groups.pop(group := next(iter(self._groups)))
                batch.append(line.popleft())
                if line:
                    self._groups[group] = line
            self.busy += 1
            self.peak = max(self.peak, self.busy)
            self._kernel.spawn(lambda batch=batch: self._deliver(batch))
        if self._groups and self._allowed < self._ceiling and not self._ramping:
            self._ramping = True
            self._kernel.later(1 / figures.MAPPING_RAMP, self._ramp)

    def _ramp(self):
        self._ramping = False
        self._allowed += bool(self._groups)
        self._pump()

    def _deliver(self, batch):
        batch = [message for message in batch if not self._gives_up_on(message)]
        if batch:
            self._invoke(batch)
        self.busy -= 1
        self._pump()

    def _gives_up_on(self, message):
        """A poisoned message has the end of one that kills its Lambda, without the hours."""
        poisoned = self._most_receives < inf and self._network.strikes(self._network.faults.poison)
        if not poisoned and message.receives < self._most_receives:
            return False
        self.held -= 1
        self._region.queues["dead_letters"].put(message.body, message.group)
        return True

    def _invoke(self, batch):
        request = {"QueueUrl": self._url}
        received = {"Messages": [{"Body": each.body} for each in batch]}
        self._region.saw("sqs", "ReceiveMessage", request, received)
        records = _Batch(self._kernel, map(self._record, batch))
        failed = self._function.failures(records, (message.id for message in batch))
        if len(failed) < len(batch):
            self._region.saw("sqs", "DeleteMessageBatch", request, {})
        for message in batch:
            del self._hidden[message.id]
            if message.id in failed:
                self._show(message, max(0.0, message.hidden_until - self._kernel.time))
            else:
                self.held -= 1

    def _record(self, message):
        message.receives += 1
        message.hidden_until = self._kernel.time + self._visibility
        self._hidden[message.id] = message
        return {
            "messageId": message.id,
            "receiptHandle": message.id,
            "body": message.body,
            "attributes": {
                "ApproximateReceiveCount": str(message.receives),
                "SentTimestamp": str(int(message.sent * 1_000)),
                "MessageGroupId": message.group,
            },
            "messageAttributes": {},
            "eventSource": "aws:sqs",
            "eventSourceARN": self._arn,
        }
