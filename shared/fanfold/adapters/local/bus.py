"""A bus that keeps its latest events."""

import json
from collections import deque
from collections.abc import Callable
from typing import Any

from fanfold.engine.store.ports import MAX_EVENT_BYTES


class MemoryBus:
    def __init__(self) -> None:
        self.events: deque[tuple[str, Any]] = deque(maxlen=10_000)
        self.listeners: list[Callable[[str, Any], object]] = []

    def publish(self, event: str, detail: str) -> None:
        if len(detail.encode()) > MAX_EVENT_BYTES:
            raise ValueError(f"The event {event} is past {MAX_EVENT_BYTES:,} bytes.")
        plain = json.loads(detail)
        self.events.append((event, plain))
        for listener in self.listeners:
            listener(event, plain)
