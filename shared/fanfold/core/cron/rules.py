"""A rule is what one Scheduler `cron(...)` can say. It knows wall-clock times, and no time zone."""

import calendar
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from cronsim import CronSim, CronSimError

from fanfold.core.cron.fields import YEAR

_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Rule:
    """Fields as Scheduler writes them. Exactly one of `days` and `weekdays` is `?`."""

    minutes: str
    hours: str
    days: str
    months: str
    weekdays: str
    years: frozenset[int]

    @property
    def expression(self) -> str:
        fields = self.minutes, self.hours, self.days, self.months, self.weekdays
        return f"cron({' '.join(fields)} {YEAR.write(self.years)})"

    @property
    def nearest(self) -> int | None:
        """The 15 of `15W`."""
        return int(self.days[:-1]) if re.fullmatch(r"\d+W", self.days) else None

    def unix_fields(self) -> list[str]:
        """The five fields as cronsim reads them. It has no `15W`, which gets `L` in its place."""
        weekdays = self.weekdays
        if weekdays[0].isdigit():  # `6L` or `3#2`; plain weekdays go by name
            weekdays = f"{int(weekdays[0]) - 1}{weekdays[1:]}"
        days = "L" if self.nearest else self.days
        fields = self.minutes, self.hours, days, self.months, weekdays
        return [field.replace("?", "*") for field in fields]

    def times(self, after: datetime) -> Iterator[datetime]:
        """Every matching time past the naive `after`, in order."""
        reached = after.year
        # cronsim has no years, so it starts afresh in each one that may hold a match.
        for year in sorted(self.years):
            if year < reached:
                continue
            try:
                walk = _Walk(self, max(after, datetime(year, 1, 1) - _SECOND))
            except CronSimError:  # 30 February
                return
            for time in walk:
                if time.year > year:
                    reached = time.year
                    break
                yield time
            else:
                return  # no such date in 50 years, so none ever


class _Walk(CronSim):
    """cronsim, with `15W` added."""

    def __init__(self, rule: Rule, after: datetime) -> None:
        super().__init__(" ".join(rule.unix_fields()), after)
        self._nearest = rule.nearest

    def match_dom(self, d: date) -> bool:
        if self._nearest is None:
            return super().match_dom(d)
        return d.day == _weekday_nearest(d.year, d.month, self._nearest)


def _weekday_nearest(year: int, month: int, day: int) -> int | None:
    """It never leaves the month: when the 1st is a Saturday, that is Monday the 3rd."""
    last = calendar.monthrange(year, month)[1]
    if day > last:
        return None
    match calendar.weekday(year, month, day):
        case calendar.SATURDAY:
            return day - 1 if day > 1 else day + 2
        case calendar.SUNDAY:
            return day + 1 if day < last else day - 2
    return day


def describe(rules: Sequence[Rule]) -> str:
    """An expression in English."""
    from cronsim.explain import explain

    first = rules[0]
    if len(rules) > 1 and rules[1].months != first.months:
        other = describe(rules[1:])
        return f"{describe(rules[:1])}, and {other[0].lower()}{other[1:]}"
    # A second rule holds the days of the week.
    words = explain(" ".join([*first.unix_fields()[:4], rules[-1].unix_fields()[4]]))
    if first.nearest:
        words = words.replace("the last day", f"the weekday nearest the {first.nearest}th day")
    # cronsim writes "21th".
    words = re.sub(r"(?<!1)([123])th\b", lambda m: m[1] + ("st", "nd", "rd")[int(m[1]) - 1], words)
    years = YEAR.write(first.years)
    if "/" in years:
        start, step = years.split("/")
        return f"{words}, every {step} years from {start}"
    if years != "*":
        return f"{words}, in {years.replace('-', ' through ').replace(',', ', ')}"
    return words
