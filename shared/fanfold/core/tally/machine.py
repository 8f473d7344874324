"""The state machine of one child in its page's tally. A test holds `rules` to it."""

from enum import Enum

from fanfold.core.tally.state import Tally

Stage = Enum("Stage", "WAITING QUEUED RUNNING WAITING_SOLO STARTED SUCCEEDED FAILED DROPPED")

# A move's cause is a result that the tally hears, or a "redrive". After any of those, a child may
# move once more: for a "free slot", or because the page is "closed".
TABLE: dict[Stage, dict[str, tuple[Stage, ...]]] = {
    Stage.WAITING: {
        "free slot": (Stage.QUEUED, Stage.STARTED),
        "closed": (Stage.DROPPED,),
        **dict.fromkeys(("Withdraw", "redrive"), (Stage.WAITING_SOLO,)),
    },
    Stage.QUEUED: {
        "ClaimRange": (Stage.RUNNING,),
        "closed": (Stage.DROPPED,),
        **dict.fromkeys(("BreakRange", "Withdraw", "redrive"), (Stage.WAITING_SOLO,)),
    },
    Stage.RUNNING: {
        "RangeEnded": (Stage.SUCCEEDED, Stage.FAILED, Stage.STARTED, Stage.WAITING),
        **dict.fromkeys(("BreakRange", "Withdraw", "redrive"), (Stage.WAITING_SOLO,)),
    },
    Stage.WAITING_SOLO: {
        "ChildEnded": (Stage.SUCCEEDED, Stage.FAILED),
        **dict.fromkeys(("free slot", "closed"), (Stage.STARTED,)),
    },
    Stage.STARTED: {
        "ChildEnded": (Stage.SUCCEEDED, Stage.FAILED),
        "redrive": (Stage.WAITING_SOLO,),
    },
    Stage.SUCCEEDED: {},
    Stage.FAILED: {"redrive": (Stage.WAITING, Stage.WAITING_SOLO)},
    Stage.DROPPED: {"redrive": (Stage.WAITING, Stage.WAITING_SOLO)},
}


def stage_of(tally: Tally, place: int) -> Stage:
    for each in tally.ranges.values():
        if place in each.places:
            return Stage.RUNNING if each.token else Stage.QUEUED
    if place in tally.waiting:
        return Stage.WAITING_SOLO if place in tally.solo else Stage.WAITING
    if place in tally.started:
        return Stage.STARTED
    if place in tally.dropped:
        return Stage.DROPPED
    return Stage.FAILED if place in tally.failed else Stage.SUCCEEDED


def diagram() -> str:
    """The table in Mermaid's notation, for the docs."""
    lines = ["stateDiagram-v2", "    [*] --> WAITING", "    [*] --> WAITING_SOLO: needs a row"]
    for stage, row in TABLE.items():
        for target in Stage:
            if causes := [cause for cause, targets in row.items() if target in targets]:
                lines.append(f"    {stage.name} --> {target.name}: {', '.join(causes)}")
    return "\n".join(lines)
