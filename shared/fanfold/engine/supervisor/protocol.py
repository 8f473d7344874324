"""How the engine and a user's worker talk. The worker never touches a store, and may be killed."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from fanfold.core.failures import Code, Failure
from fanfold.core.instance import Datum, Fold, Proposal, Wish
from fanfold.core.process.machine import State


class Item(NamedTuple):
    id: str
    input: str  # a value; the worker asks for a blob's text when it needs it
    alias: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """Runs one worker on each item in turn, and stops early at an outcome that needs a retry."""

    role: Literal["splitter", "executor", "aggregator", "subscriber", "manager", "handler"]
    name: str  # the process type or the event
    items: list[Item]
    tenant: str
    run_id: str | None = None
    trigger_id: str | None = None
    trigger_time: float | None = None
    headers: dict[str, str] = field(default_factory=dict)
    config: str = "{}"
    attempt: int = 1
    last_attempt: bool = False
    stops_at_failure: bool = False  # of any kind, so that `max_failures` hears of it at once
    epoch: int = 0
    compared: bool = False  # an earlier attempt of this splitter made children
    # No item but the first starts after this. The worker looks only once it has told the last
    # outcome, so whoever reads after this time knows which item is running.
    start_by: float = float("inf")


class Done(NamedTuple):
    item: str  # its id, as in every outcome
    output: str
    at: float


class Failed(NamedTuple):
    item: str
    code: Code
    message: str
    stack_trace: str
    retry: bool
    at: float


class Wait(NamedTuple):
    item: str
    seconds: float


class Yielded(NamedTuple):
    type: str
    input: str
    key: str
    sets: tuple[str, ...] = ()  # those within the input, as JSON, if the call is `compared`


class Checkpointed(NamedTuple):
    cursor: str


class Progress(NamedTuple):
    percent: float


class Paused(NamedTuple):
    """The worker has stopped in a debugger, or left it. Its time-out waits meanwhile."""

    paused: bool


class Produced(NamedTuple):
    """A result for a manager. It counts if the attempt succeeds."""

    manager: str
    result: Datum


Outcome = Done | Failed | Wait
Signal = Outcome | Yielded | Checkpointed | Progress | Paused | Produced | Proposal


About = Literal[
    "text",  # of a value
    "cancelled",
    "predecessor",
    "parent",  # its type
    "cursor",  # a splitter that asks before its first child resumes from it
    "outputs",  # of a page's children, or `None` past the last page
    "children",  # likewise
    "successes",  # how many outputs there are
    "instance",  # of a manager, by its id
    "events",  # of that instance, past a number
]


class Question(NamedTuple):
    about: About
    argument: Any = None


class Standing(NamedTuple):
    """The answer about an `instance`, unless there is nothing left to decide."""

    fold: Fold | None
    history: int | None  # how many events can be folded again; `None` if only the state is kept
    wishes: tuple[Wish, ...]


class Sibling(NamedTuple):
    """One child, in the answer about a page's `children`."""

    id: str
    type: str
    key: str
    input: str
    state: State
    output: str
    errors: tuple[Failure, ...]
    cancelled: bool


class Channel(Protocol):
    """The worker's end."""

    def tell(self, signal: Signal) -> None: ...

    def ask(self, question: Question) -> Any: ...


class Watcher(Channel, Protocol):
    """The engine's end."""

    def tick(self) -> float | None:
        """Seconds until it wants the next tick at the latest, or `None` to kill the worker."""


class Runner(Protocol):
    def prepare(self) -> None:
        """Gets ready, so that start-up counts against no lease or time-out."""

    def run(self, call: Call, watcher: Watcher) -> str | None:
        """Returns how the worker's process died, if it did so by itself.

        The watcher hears all that was told before one tick by the time of the next. If it raises,
        the worker is killed and the exception passes on.
        """
