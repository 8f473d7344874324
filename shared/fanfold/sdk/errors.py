"""What a worker raises to steer its retries."""

import math
from datetime import timedelta

Duration = float | timedelta


def seconds_of(duration: Duration) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


class PermanentError(Exception):
    """Fails the process now, with no retry."""


class RetryAfter(Exception):
    """Runs the worker again after a wait, without using an attempt."""

    def __init__(self, seconds: float | timedelta) -> None:
        super().__init__(seconds)
        self.seconds = float(seconds_of(seconds))
        if not math.isfinite(self.seconds):
            raise ValueError(f"RetryAfter needs a finite wait, not {seconds}.")
        # A wait computed from a time may already be over, and no run lasts ten years.
        self.seconds = min(max(0.0, self.seconds), 3_650 * 86_400.0)
