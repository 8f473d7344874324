"""The client's calls about processes."""

import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

from fanfold.client.calls import Calls, fields, text_of
from fanfold.client.pages import Pages
from fanfold.client.transport import segment
from fanfold.core.ids import digest
from fanfold.core.process.machine import Event, State
from fanfold.models.requests import SubProcess
from fanfold.models.summaries import Causes, ChildMap, Trace
from fanfold.models.views import ErrorView, ProcessView

Subject = ProcessView | str  # a process, or its id

_BATCH = 1_000  # children to a report; each `childId` is a write, and the gateway waits only 30 s
_BATCH_BYTES = 1024 * 1024


def _path(process: Subject, rest: str = "") -> str:
    return f"/process/{segment(process if isinstance(process, str) else process.id)}{rest}"


class ProcessCalls:
    _calls: Calls

    def start(
        self,
        process_type: str,
        args: Any = None,
        *,
        description: str | None = None,
        trigger_id: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> ProcessView:
        """Starts a new run. Its workers get `headers`, whose names start with `x-`."""
        for name in headers or ():
            if not name.lower().startswith("x-"):
                raise ValueError(f"The header {name!r} would not be carried: only x- names are.")
        body = fields(process_def_name=process_type, description=description, trigger_id=trigger_id)
        answer = self._calls.post_value("/process", body, "args", args, headers=headers)
        return ProcessView.model_validate(answer)

    def process(self, process: Subject, *, whole: bool = True) -> ProcessView:
        """The process as it is now. Unless `whole`, a large input or output stays a link."""
        view = self._calls.get(ProcessView, _path(process))
        return self._calls.whole(view, "input", "output") if whole else view

    def input(self, process: Subject) -> Any:
        return self._calls.value(_path(process, "/input"))

    def output(self, process: Subject) -> Any:
        return self._calls.value(_path(process, "/output"))

    def wait(
        self, process: Subject, timeout: float | timedelta | None = None, *, whole: bool = True
    ) -> ProcessView:
        """The process once it has ended, with errors or without. Raises `TimeoutError`."""
        seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
        deadline, pause = time.monotonic() + (float("inf") if seconds is None else seconds), 0.02
        while not (view := self.process(process, whole=False)).state.ended:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"After {seconds:g} s, {view.id} is still {view.state}.")
            time.sleep(min(pause, left))
            pause = min(pause * 1.5, 2.0)
        return self._calls.whole(view, "input", "output") if whole else view

    def processes(
        self,
        *,
        process_type: str | None = None,
        state: State | str | None = None,
        trigger_id: str | None = None,
        predecessor_id: str | None = None,
        parent_id: str | None = None,
    ) -> Pages[ProcessView]:
        """Runs, newest first. In any list a large value stays a link."""
        return self._calls.pages(
            ProcessView,
            "/process",
            process_type=process_type,
            state=state,
            trigger_id=trigger_id,
            predecessor_id=predecessor_id,
            parent_id=parent_id,
        )

    def children(
        self,
        process: Subject,
        *,
        state: State | str | None = None,
        key: str | None = None,
        process_type: str | None = None,
    ) -> Pages[ProcessView]:
        """Its children, in the order of the split."""
        path = _path(process, "/children")
        return self._calls.pages(ProcessView, path, state=state, key=key, process_type=process_type)

    def errors(self, process: Subject) -> Pages[ErrorView]:
        """Every error at or below the process."""
        return self._calls.pages(ErrorView, _path(process, "/errors"))

    def causes(self, process: Subject, cursor: str | None = None) -> Causes:
        """Its errors, grouped by cause."""
        return self._calls.get(Causes, _path(process, "/causes"), cursor=cursor)

    def child_map(
        self,
        process: Subject,
        *,
        buckets: int | None = None,
        first_page: int | None = None,
        last_page: int | None = None,
    ) -> ChildMap:
        """All its children by state, in at most `buckets` parts."""
        path = _path(process, "/map")
        return self._calls.get(
            ChildMap, path, buckets=buckets, first_page=first_page, last_page=last_page
        )

    def trace(self, process: Subject) -> Trace:
        """Its crontab, trigger, ancestors, predecessors and successors."""
        return self._calls.get(Trace, _path(process, "/trace"))

    def cancel(self, process: Subject) -> ProcessView:
        answer = self._calls.send("POST", _path(process, "/cancel"), repeatable=True)
        return ProcessView.model_validate(answer)

    def redrive(self, process: Subject) -> ProcessView:
        """Runs the failed and cancelled part of an ended run again."""
        return ProcessView.model_validate(self._calls.send("POST", _path(process, "/redrive")))

    def report(
        self,
        process: Subject,
        event: Event | str,
        *,
        token: str | None = None,
        output: Any = None,
        sub_processes: Iterable[SubProcess | Mapping[str, Any]] = (),
        errors: Sequence[str] = (),
        exception_message: str | None = None,
        stack_trace: str | None = None,
        percent_complete: float | None = None,
        idempotency_key: str | None = None,
    ) -> ProcessView:
        """Reports as an external worker. A split too long for one request is sent in parts."""
        calls, key = self._calls, idempotency_key or secrets.token_hex(16)
        children = [SubProcess.model_validate(child) for child in sub_processes]
        if children and event not in (Event.SPLIT_PART, Event.SPLIT_DONE):
            raise ValueError(f"The event {event} takes no sub_processes.")
        body = fields(
            token=token,
            errors=[errors] if isinstance(errors, str) else list(errors),
            exception_message=exception_message,
            stack_trace=stack_trace,
            percent_complete=percent_complete,
        )

        def patch(event: str, key: str, batch: list[SubProcess], output: Any = None) -> Any:
            path, headers = _path(process, f"/{segment(event)}"), {"idempotency-key": key}

            def send() -> Any:
                told = [_told(child) | calls.carried("args", child.args) for child in batch]
                whole = body | {"subProcesses": told} | calls.carried("output", output)
                return calls.send("PATCH", path, whole, headers=headers, repeatable=True)

            return calls.fitting(send)

        *earlier, last = _batches(children)
        for number, batch in enumerate(earlier):
            patch(Event.SPLIT_PART, digest(key, number), batch)
        return ProcessView.model_validate(patch(event, key, last, output))


def _told(child: SubProcess) -> dict[str, Any]:
    return fields(**{**dict(child), "args": None})


def _batches(children: list[SubProcess]) -> Iterator[list[SubProcess]]:
    """Cut by the children alone, so that a report repeated with its key is cut the same way."""
    batch: list[SubProcess] = []
    size = 0
    for child in children:
        weight = len(text_of([_told(child), text_of(child.args)]))
        if batch and (size + weight > _BATCH_BYTES or len(batch) == _BATCH):
            yield batch
            batch, size = [], 0
        batch.append(child)
        size += weight
    yield batch
