"""What AWS does by the clock, and moto does not."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import takewhile

from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.scheduler.models import scheduler_backends

from fanfold.adapters.aws.clients import Clients
from fanfold.adapters.aws.schedules import SCHEDULED_TIME
from fanfold.core.cron import parse
from fanfold.emulation.mappings import QueueMapping
from fanfold.emulation.moto_server import LOCK, REGION


class Scheduler:
    def __init__(self, clients: Clients, group: str, now: float) -> None:
        self._sqs = clients.sqs
        self._group = scheduler_backends[DEFAULT_ACCOUNT_ID][REGION].get_schedule_group(group)
        self._fired_until = now

    def _firings(self, now: float) -> list[tuple[datetime, dict[str, str]]]:
        with LOCK:
            schedules = list(self._group.schedules.values())
        firings = []
        for each in schedules:
            timetable = parse(each.schedule_expression, each.schedule_expression_timezone)
            times = timetable.times(self._fired_until, float(each.start_date or 0))
            firings += [
                (at, each.target) for at in takewhile(lambda t: t.timestamp() <= now, times)
            ]
        return sorted(firings, key=lambda firing: firing[0])

    def next_due(self, before: float) -> float:
        return min((at.timestamp() for at, _ in self._firings(before)), default=before)

    def fire(self, now: float) -> None:
        firings, self._fired_until = self._firings(now), now
        for at, target in firings:
            queue = self._sqs.get_queue_url(QueueName=target["Arn"].rpartition(":")[2])
            body = target["Input"].replace(SCHEDULED_TIME, f"{at:%Y-%m-%dT%H:%M:%SZ}")
            self._sqs.send_message(QueueUrl=queue["QueueUrl"], MessageBody=body)


def report_backlogs(clients: Clients, queues: Iterable[QueueMapping], now: float) -> None:
    """The one metric of SQS that the sweeper reads."""
    for queue in queues:
        if (since := queue.next_due()) is not None and since <= now:
            clients.cloudwatch.put_metric_data(
                Namespace="AWS/SQS",
                MetricData=[
                    {
                        "MetricName": "ApproximateAgeOfOldestMessage",
                        "Dimensions": [{"Name": "QueueName", "Value": queue.name}],
                        "Timestamp": datetime.fromtimestamp(now - 1, UTC),
                        "Value": now - since,
                    }
                ],
            )
