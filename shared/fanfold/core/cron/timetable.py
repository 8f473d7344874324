"""When an expression fires in a time zone, and what Scheduler is given to do the same."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import count, groupby
from zoneinfo import ZoneInfo

from fanfold.core.cron import dialects
from fanfold.core.cron.dialects import Rate
from fanfold.core.cron.rules import Rule, describe
from fanfold.core.refusals import Invalid

_MAX_LENGTH = 256  # of a Scheduler expression


@dataclass(frozen=True)
class Timetable:
    timezone: str
    rules: tuple[Rule, ...] = ()
    rate: Rate | None = None

    @property
    def expressions(self) -> tuple[str, ...]:
        """Scheduler expressions that together fire at these times. Two may share a time."""
        if self.rate:
            return (f"rate({self.rate.period})",)
        return tuple(rule.expression for rule in self.rules)

    @property
    def words(self) -> str:
        if self.rate:
            return f"Every {self.rate.period.removeprefix('1 ')}"
        return describe(self.rules)

    def times(self, after: float, start: float = 0) -> Iterator[datetime]:
        """Every firing past `after`, in order and in UTC. A rate first fires at `start`."""
        if self.rate:
            period = self.rate.seconds
            first = max(0, int((after - start) // period) + 1)
            yield from (datetime.fromtimestamp(start + n * period, UTC) for n in count(first))
            return
        zone = ZoneInfo(self.timezone)
        wall_after = datetime.fromtimestamp(after, zone).replace(tzinfo=None, fold=0)
        for wall, _ in groupby(heapq.merge(*(rule.times(wall_after) for rule in self.rules))):
            # Scheduler's daylight-saving rules. A repeated time fires at its first occurrence,
            # which is `fold=0`. A time in a gap does not survive the round trip, and is skipped.
            time = wall.replace(tzinfo=zone).astimezone(UTC)
            if time.timestamp() > after and time.astimezone(zone).replace(tzinfo=None) == wall:
                yield time


def parse(expression: str, timezone: str = "UTC", *, now: float = 0) -> Timetable:
    """Raises `Invalid`, with the reason, unless Scheduler can run this and it fires past `now`."""
    if timezone not in _zones():
        raise Invalid(
            f"The time zone {timezone[:64]!r} is unknown; use an IANA name such as 'Europe/Paris'."
        )
    if len(expression) > _MAX_LENGTH or not expression.isascii():
        raise Invalid(f"A cron expression is at most {_MAX_LENGTH} ASCII characters.")
    try:
        return _timetable(expression, timezone, now)
    except Invalid as reason:
        raise Invalid(f"The cron expression {expression!r} is refused: {reason}.") from None


def _timetable(expression: str, timezone: str, now: float) -> Timetable:
    read = dialects.read(expression)
    if isinstance(read, Rate):
        return Timetable(timezone, rate=read)
    # In `0 0 30 2 MON` only the Mondays exist, and the other half needs no schedule.
    rules = tuple(rule for rule in read if next(rule.times(datetime.min), None))
    if not rules:
        raise Invalid("it never fires, because no such date exists")
    timetable = Timetable(timezone, rules)
    if any(len(translation) > _MAX_LENGTH for translation in timetable.expressions):
        raise Invalid(f"written for EventBridge Scheduler it is over {_MAX_LENGTH} characters")
    if not next(timetable.times(now), None):
        if next(Timetable("UTC", rules).times(now + 86_400), None):
            raise Invalid(f"it never fires, because daylight saving in {timezone} skips its times")
        raise Invalid("it never fires again, because its last time has passed")
    return timetable


@cache
def _zones() -> frozenset[str]:
    """IANA's names only. `ZoneInfo` also opens `localtime`, which means nothing to Scheduler."""
    from importlib.resources import files

    return frozenset(files("tzdata").joinpath("zones").read_text("ascii").split()) - {"Factory"}
