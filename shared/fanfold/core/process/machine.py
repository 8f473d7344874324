"""The state machine of a process, whole."""

from enum import Enum, StrEnum
from typing import NamedTuple


class State(StrEnum):
    EXECUTING = "EXECUTING"
    SPLIT_PENDING = "SPLIT_PENDING"
    SUB_PROCESSES_PENDING = "SUB_PROCESSES_PENDING"
    AGGREGATION_PENDING = "AGGREGATION_PENDING"
    PROCESSED = "PROCESSED"
    PROCESSED_WITH_ERRORS = "PROCESSED_WITH_ERRORS"

    @property
    def ended(self) -> bool:
        return self in (State.PROCESSED, State.PROCESSED_WITH_ERRORS)


class Event(StrEnum):
    # Raised by workers.
    DONE = "doneSuccessfully"
    FAILED = "doneWithErrors"
    STATUS = "statusUpdate"
    SPLIT_PART = "splitPartiallyDone"
    SPLIT_DONE = "splitDone"
    SPLIT_FAILED = "splitDoneWithErrors"
    AGGREGATED = "aggregationDone"
    AGGREGATION_FAILED = "aggregationDoneWithErrors"
    # Raised by the engine alone.
    CHILDREN_DONE = "subProcessDoneSuccessfully"
    CHILDREN_FAILED = "subProcessDoneWithErrors"
    STOP = "stop"  # a cancel, the deadline, `max_failures` or a dead letter
    REDRIVE = "redrive"


ENGINE_EVENTS = frozenset({Event.CHILDREN_DONE, Event.CHILDREN_FAILED, Event.STOP, Event.REDRIVE})


class Choice(Enum):
    """A next state that depends on `Facts`."""

    START = "start"
    GUARD = "guard"
    VERDICT = "verdict"


class Facts(NamedTuple):
    leaf: bool
    has_children: bool
    split_completed: bool
    children_ended: bool  # all that were made so far
    halted: bool  # its split failed or it was stopped, so it will not aggregate
    has_errors: bool


TABLE: dict[State, dict[Event, State | Choice]] = {
    State.EXECUTING: {
        Event.STATUS: State.EXECUTING,
        Event.DONE: State.PROCESSED,
        Event.FAILED: State.PROCESSED_WITH_ERRORS,
        Event.STOP: State.PROCESSED_WITH_ERRORS,
    },
    State.SPLIT_PENDING: {
        Event.STATUS: State.SPLIT_PENDING,
        Event.SPLIT_PART: State.SUB_PROCESSES_PENDING,
        Event.SPLIT_DONE: Choice.GUARD,
        Event.SPLIT_FAILED: State.PROCESSED_WITH_ERRORS,
        Event.STOP: State.PROCESSED_WITH_ERRORS,
    },
    State.SUB_PROCESSES_PENDING: {
        Event.STATUS: State.SUB_PROCESSES_PENDING,
        Event.SPLIT_PART: State.SUB_PROCESSES_PENDING,
        Event.SPLIT_DONE: Choice.GUARD,
        Event.SPLIT_FAILED: Choice.GUARD,
        Event.CHILDREN_DONE: Choice.GUARD,
        Event.CHILDREN_FAILED: Choice.GUARD,
        Event.STOP: Choice.GUARD,
    },
    State.AGGREGATION_PENDING: {
        Event.STATUS: State.AGGREGATION_PENDING,
        Event.AGGREGATED: Choice.VERDICT,
        Event.AGGREGATION_FAILED: State.PROCESSED_WITH_ERRORS,
        Event.STOP: State.PROCESSED_WITH_ERRORS,
    },
    State.PROCESSED: {},
    State.PROCESSED_WITH_ERRORS: {
        Event.REDRIVE: Choice.START,
    },
}

# Each choice takes its first branch whose condition holds. A new process begins at START.
BRANCHES: dict[Choice, tuple[tuple[str, State | Choice], ...]] = {
    Choice.START: (
        ("leaf", State.EXECUTING),
        ("not yet split", State.SPLIT_PENDING),
        ("otherwise", Choice.GUARD),
    ),
    Choice.GUARD: (
        ("children ended, and halted", State.PROCESSED_WITH_ERRORS),
        ("children ended, and split completed", State.AGGREGATION_PENDING),
        ("otherwise", State.SUB_PROCESSES_PENDING),
    ),
    Choice.VERDICT: (
        ("errors recorded", State.PROCESSED_WITH_ERRORS),
        ("otherwise", State.PROCESSED),
    ),
}


def resolve(target: State | Choice, facts: Facts) -> State:
    holds = {
        "leaf": facts.leaf,
        "not yet split": not (facts.has_children or facts.split_completed),
        "children ended, and halted": facts.children_ended and facts.halted,
        "children ended, and split completed": facts.children_ended and facts.split_completed,
        "errors recorded": facts.has_errors,
        "otherwise": True,
    }
    while isinstance(target, Choice):
        target = next(branch for condition, branch in BRANCHES[target] if holds[condition])
    return target


def diagram() -> str:
    """The table in Mermaid's notation, for the docs."""
    lines = ["stateDiagram-v2"]
    lines += [f"    state {choice.name} <<choice>>" for choice in Choice]
    lines.append(f"    [*] --> {Choice.START.name}")
    for state, row in TABLE.items():
        for target in dict.fromkeys(row.values()):
            events = ", ".join(event for event in row if row[event] is target)
            lines.append(f"    {state} --> {target.name}: {events}")
    for choice, branches in BRANCHES.items():
        lines += [f"    {choice.name} --> {to.name}: {condition}" for condition, to in branches]
    return "\n".join(lines)
