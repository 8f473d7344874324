"""What a worker can learn about its attempt, and tell the engine."""

import json
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from fanfold.core.ids import idempotency_key
from fanfold.core.process.machine import State
from fanfold.engine.store.values import is_blob
from fanfold.engine.supervisor.protocol import Call, Channel, Checkpointed, Item, Progress, Question
from fanfold.sdk.errors import PermanentError
from fanfold.sdk.values.encoder import encode

if TYPE_CHECKING:
    from fanfold.models.views import Completion, ErrorView


def text_of(value: str, channel: Channel) -> str:
    return str(channel.ask(Question("text", value))) if is_blob(value) else value


def pages_of(channel: Channel, about: Any) -> Iterator[Any]:
    """What the engine has about each child, fetched a page at a time."""
    for page in count():
        if (answers := channel.ask(Question(about, page))) is None:
            return
        yield from answers


@dataclass(frozen=True)
class EndedChild:
    """One child, as its parent's aggregator sees it. Its input and output are plain JSON."""

    id: str
    type: str
    key: str | None
    input: Any
    state: State
    output: Any
    errors: "list[ErrorView]"
    cancelled: bool

    @property
    def process_type(self) -> str:
        return self.type

    @property
    def successful(self) -> bool:
        return self.state is State.PROCESSED


class Context:
    """A worker gets one through any parameter that is annotated `Context`."""

    def __init__(
        self, call: Call, item: Item, channel: Channel, is_streaming: Callable[[], bool]
    ) -> None:
        self._call = call
        self._item = item
        self._channel = channel
        self._is_streaming = is_streaming
        self.num_yielded = 0  # in a splitter: the children of this attempt so far

    @property
    def process_id(self) -> str:
        """Empty in a subscriber and in an action's handler, as is `run_id`."""
        return (self._item.alias or self._item.id) if self._call.run_id else ""

    @property
    def run_id(self) -> str:
        return self._call.run_id or ""

    @property
    def tenant(self) -> str:
        return self._call.tenant

    @property
    def trigger_id(self) -> str | None:
        return self._call.trigger_id

    @property
    def trigger_time(self) -> datetime | None:
        """For a crontab, the time for which the firing was scheduled."""
        seconds = self._call.trigger_time
        return None if seconds is None else datetime.fromtimestamp(seconds, UTC)

    @cached_property
    def headers(self) -> dict[str, str]:
        """The trigger's `x-` headers."""
        return dict(self._call.headers)

    @cached_property
    def config(self) -> dict[str, Any]:
        """A private copy of the definition's `config`."""
        return dict(json.loads(self._call.config))

    @property
    def attempt(self) -> int:
        """Counted from 1, and from 1 again after a redrive."""
        return self._call.attempt

    @property
    def idempotency_key(self) -> str:
        """A string that is the same on every attempt. A redrive changes only an aggregator's."""
        return idempotency_key(self._item.id, self._call.role, self._call.epoch)

    @cached_property
    def predecessor(self) -> "Completion | None":
        """The completion that started this run, if it is a successor."""
        from fanfold.models.views import Completion

        plain = json.loads(self._channel.ask(Question("predecessor")) or "null")
        return None if plain is None else Completion.model_validate(plain)

    @property
    def cancelled(self) -> bool:
        """True once this attempt no longer counts. The worker then has 5 seconds to stop."""
        return bool(self._channel.ask(Question("cancelled")))

    @cached_property
    def log(self) -> "logging.LoggerAdapter[logging.Logger]":
        """A logger whose records carry the tenant and the run, process and trigger ids."""
        ids = {
            "tenant": self.tenant,
            "run_id": self.run_id,
            "process_id": self.process_id,
            "trigger_id": self.trigger_id,
            "attempt": self.attempt,
        }
        return _Log(logging.getLogger("fanfold.worker"), ids)

    def progress(self, percent: float) -> None:
        """Shows as the process's `percentComplete`. At most one a second is saved."""
        if not 0 <= percent <= 100:
            raise ValueError(f"Progress is a percentage from 0 to 100, not {percent}.")
        self._channel.tell(Progress(float(percent)))

    @cached_property
    def cursor(self) -> Any:
        """In a splitter: the checkpoint to resume from, as plain JSON, or `None` at the start.

        Once a child is yielded the attempt has begun at the start, so a first read gives `None`.
        """
        if self._call.role != "splitter":
            return None
        return json.loads(self._channel.ask(Question("cursor")))

    def checkpoint(self, cursor: object) -> None:
        """In a splitter: says that every child yielded so far lies before `cursor`."""
        self._only_in("splitter", "checkpoint")
        checkpointed = Checkpointed(encode(cursor, "The checkpoint"))
        # The children in a list that is still being built would be lost behind it.
        if self._is_streaming():
            self._channel.tell(checkpointed)

    def children(self) -> Iterator[EndedChild]:
        """In an aggregator: every child, failed ones too, in the order of the split."""
        from fanfold.models.views import ErrorView

        self._only_in("aggregator", "children")
        return (
            EndedChild(
                id=child.id,
                type=child.type,
                key=child.key or None,
                input=json.loads(text_of(child.input, self._channel)),
                state=child.state,
                output=json.loads(text_of(child.output, self._channel)),
                errors=[ErrorView.of(error) for error in child.errors],
                cancelled=child.cancelled,
            )
            for child in pages_of(self._channel, "children")
        )

    def _only_in(self, role: str, method: str) -> None:
        if self._call.role != role:
            raise PermanentError(f"Context.{method}() is for {role}s, not for {self._call.role}s.")


class _Log(logging.LoggerAdapter[logging.Logger]):
    def process(self, msg: Any, kwargs: Any) -> tuple[Any, Any]:
        return msg, {**kwargs, "extra": {**kwargs.get("extra", {}), **(self.extra or {})}}
