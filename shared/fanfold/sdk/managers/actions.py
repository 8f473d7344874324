"""The two actions that need no handler."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from fanfold.sdk.errors import seconds_of
from fanfold.sdk.process_type import ProcessType

R_co = TypeVar("R_co", covariant=True)

_CENTURY = 36_500 * 86_400.0


@dataclass(frozen=True)
class Delay(Generic[R_co]):
    """Gives `result` back to the manager at a time, unless it is no longer pending by then.

    `when` is an aware datetime, or how long to wait from when the delay first became pending.
    """

    when: float | timedelta | datetime
    result: R_co

    def __post_init__(self) -> None:
        if isinstance(self.when, datetime):
            if self.when.tzinfo is None:
                raise ValueError(f"A Delay until {self.when} needs a time zone.")
        elif not abs(seconds_of(self.when)) <= _CENTURY:
            raise ValueError(f"A Delay must be within a century, not {self.when}.")


@dataclass(frozen=True)
class Run:
    """Starts a run. The manager's `completion` function for its type makes the result."""

    process: ProcessType | str
    args: Any = None
