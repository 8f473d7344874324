"""Schedules on EventBridge Scheduler.

A firing goes to a queue rather than straight to a Lambda: Scheduler invokes asynchronously, so it
would never hear of a handler's error.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from fanfold.adapters.aws.clients import Clients
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.ports import Clock, Schedule

SCHEDULED_TIME = "<aws.scheduler.scheduled-time>"  # Scheduler fills it in, alike on every attempt
_OLDEST_START = 4 * 60.0  # Scheduler refuses a start more than five minutes ago
_UNIT_SECONDS = {"minute": 60, "hour": 3_600, "day": 86_400}


class Firing(NamedTuple):
    payload: str
    scheduled_time: datetime

    @staticmethod
    def decode(body: str, sent: float) -> "Firing":
        try:
            message = json.loads(body)
            if message["scheduledTime"] == SCHEDULED_TIME:
                # Emulators leave the placeholder as it is. They fire within the scheduled minute.
                return Firing(message["payload"], datetime.fromtimestamp(sent - sent % 60, UTC))
            return Firing(message["payload"], datetime.fromisoformat(message["scheduledTime"]))
        except (LookupError, TypeError, ValueError) as error:
            raise Unreadable(f"The message is not a firing: {error!r}.") from None


class SchedulerSchedules:
    def __init__(
        self, clients: Clients, group: str, queue_arn: str, role_arn: str, clock: Clock
    ) -> None:
        self._clients = clients
        self._group = group
        self._target = {"Arn": queue_arn, "RoleArn": role_arn}
        self._clock = clock

    def put(self, name: str, schedule: Schedule) -> None:
        # An update resets what it omits, so both calls take the whole schedule. The payload's "<"
        # is escaped, or Scheduler would fill in a placeholder that a user's text happened to hold.
        payload = json.dumps(schedule.payload).replace("<", "\\u003c")
        whole: dict[str, Any] = {
            "Name": name,
            "GroupName": self._group,
            "ScheduleExpression": schedule.expression,
            "ScheduleExpressionTimezone": schedule.timezone,
            "FlexibleTimeWindow": {"Mode": "OFF"},
            "State": "ENABLED",
            "Target": {
                **self._target,
                "Input": f'{{"scheduledTime": "{SCHEDULED_TIME}", "payload": {payload}}}',
            },
        }
        if (start := self._start(schedule)) is not None:
            whole["StartDate"] = datetime.fromtimestamp(start, UTC)
        scheduler = self._clients.scheduler
        try:
            scheduler.create_schedule(**whole)
        except scheduler.exceptions.ConflictException:
            scheduler.update_schedule(**whole)

    def _start(self, schedule: Schedule) -> float | None:
        """A start that Scheduler takes, and that keeps a rate's firings where they would fall."""
        now = self._clock.now()
        if schedule.start is None or schedule.start > now - _OLDEST_START:
            return schedule.start
        if not schedule.expression.startswith("rate("):
            return None
        count, unit = schedule.expression.removeprefix("rate(").removesuffix(")").split()
        return now + (schedule.start - now) % (int(count) * _UNIT_SECONDS[unit.removesuffix("s")])

    def delete(self, name: str) -> None:
        scheduler = self._clients.scheduler
        with suppress(scheduler.exceptions.ResourceNotFoundException):
            scheduler.delete_schedule(Name=name, GroupName=self._group)
