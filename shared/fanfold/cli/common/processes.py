"""A process in words: how far it is, how it ended and why it failed."""

from collections.abc import Callable
from datetime import UTC, datetime
from textwrap import indent

import click

from fanfold.cli.common.text import as_json, counted, duration, inert, line, print_json, when
from fanfold.core.process.machine import State
from fanfold.models.summaries import Cause, Causes
from fanfold.models.views import ProcessView

_CAUSES_SHOWN = 5
_STRETCHES = 20  # of errors, each up to 1,000, among which the commonest causes are sought


def name_of(process: ProcessView) -> str:
    key = f" {line(process.key, 80)}" if process.key else ""
    return f"{line(process.process_type)}{key} ({line(process.id)})"


def colour_of(process: ProcessView) -> str:
    if process.state.ended:
        return "green" if process.state is State.PROCESSED else "red"
    return "yellow" if process.num_errors else "cyan"


def status_of(process: ProcessView) -> int:
    return int(process.state is State.PROCESSED_WITH_ERRORS)


def elapsed(process: ProcessView) -> str:
    return duration(((process.ended_at or datetime.now(UTC)) - process.created_at).total_seconds())


def progress_of(process: ProcessView) -> str:
    """Such as `12/40 done, 1 error`. A `+` says that the split goes on."""
    parts = []
    if process.num_sub_processes:
        more = "" if process.split_completed or process.state.ended else "+"
        done = f"{process.num_completed_sub_processes:,}/{process.num_sub_processes:,}{more}"
        parts.append(f"{done} done")
    elif process.percent_complete and not process.state.ended:
        parts.append(f"{process.percent_complete:.0f}%")
    if process.num_errors:
        parts.append(counted(process.num_errors, "error"))
    if process.cancelled:
        parts.append("cancelled")
    return ", ".join(parts)


def waiting_of(process: ProcessView) -> str:
    if process.waiting is None:
        return ""
    until = when(process.waiting.until)
    cause = process.history[-1].error if process.history else None
    return {
        "queue": "waits for a free worker",
        "worker": f"is at work, on attempt {process.attempt}",
        "retry": f"runs again at {until}" + (f", after {line(cause)}" if cause else ""),
        "limit": "waits for its named limit",
        "report": f"waits for an external worker's report, until {until}",
        "children": "waits for its children",
        "stopping": "is stopping",
    }[process.waiting.reason]


def ending_of(process: ProcessView) -> str:
    progress = progress_of(process)
    ending = f"{name_of(process)} ended {process.state} in {elapsed(process)}"
    return f"{ending}: {progress}." if progress else f"{ending}."


def value_of(value: object, url: str | None) -> str:
    """An input or output, cut to a few lines."""
    return "(too large to show here)" if url else line(as_json(value), 600)


def gathered(read: Callable[[str | None], Causes]) -> Causes:
    """The causes of several stretches of errors. The first may hold only one branch of a tree."""
    stretches = [read(None)]
    while stretches[-1].next and len(stretches) < _STRETCHES:
        stretches.append(read(stretches[-1].next))
    merged: dict[tuple[str, str, str], Cause] = {}
    for cause in (cause for stretch in stretches for cause in stretch.items):
        key = cause.process_type, cause.code, cause.pattern
        if known := merged.get(key):
            ids = [*known.process_ids, *cause.process_ids]
            merged[key] = known.model_copy(
                update={"count": known.count + cause.count, "process_ids": ids}
            )
        else:
            merged[key] = cause
    return Causes(
        items=sorted(merged.values(), key=lambda cause: -cause.count),
        next=stretches[-1].next,
        examined=sum(stretch.examined for stretch in stretches),
        num_errors=stretches[-1].num_errors,
    )


def failures_of(causes: Causes, find: Callable[[str], ProcessView]) -> str:
    """One example of each of the commonest causes: the process, its input and its traceback."""
    shown = causes.items[:_CAUSES_SHOWN]
    blocks = [_failure(cause, find(cause.example.process_id)) for cause in shown]
    if (left := causes.num_errors - sum(cause.count for cause in shown)) > 0:
        kind = "not compared with these" if causes.next else "with other causes"
        blocks.append(f"… and {counted(left, 'more error')}, {kind}.")
    return "\n\n".join(blocks)


def _failure(cause: Cause, failed: ProcessView) -> str:
    error = cause.example
    tries = f" after {failed.attempt} attempts" if failed.attempt > 1 else ""
    lines = [
        f"input: {value_of(failed.input, failed.input_url)}",
        f"error: {inert(error.message)} [{line(error.code)}]",
        inert(error.stack_trace).rstrip(),
    ]
    if others := cause.process_ids[1:4]:
        some = ", ".join(map(line, others)) + ", …" * (cause.count - 1 > len(others))
        lines.append(f"{cause.count - 1:,} more like it: {some}")
    heading = click.style(f"{name_of(failed)} failed{tries}", fg="red", bold=True)
    return f"{heading}\n{indent(chr(10).join(filter(None, lines)), '  ')}"


def print_result(process: ProcessView, as_json: bool) -> None:
    """A failed process may have an output too, since an aggregator runs over what succeeded."""
    if as_json:
        print_json(process)
    elif process.state is State.PROCESSED or process.output is not None:
        print_json(process.output)
