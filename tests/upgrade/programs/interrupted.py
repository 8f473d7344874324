"""An app whose work cannot end until Fanfold is upgraded under it. It uses only released names.

Workers write what they were given to a file in the folder `$NOTES`. A file there, `upgraded`, names
the copy of Fanfold that may finish the work.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import fanfold
from fanfold import App, Context, PermanentError, RetryAfter, WorkRequest
from fanfold.managers import Delay, ProcessManager, View

# This file is the same before and after, so only Fanfold's own text tells the two apart.
COPY = hashlib.sha256(Path(fanfold.__file__).read_bytes()).hexdigest()
# An attempt that the upgrade kills is counted, and a busy machine may lose more.
PATIENT = {"attempts": 10, "backoff": 0.1}

app = App("interrupted")


def note(name: str, context: Context, **more: object) -> None:
    line = {"name": name, "copy": COPY, "id": context.process_id, "key": context.idempotency_key}
    with Path(os.environ["NOTES"], "notes.jsonl").open("a") as notes:
        notes.write(json.dumps(line | more) + "\n")


def is_upgraded() -> bool:
    sign = Path(os.environ["NOTES"], "upgraded")
    return sign.exists() and sign.read_text() == COPY


def come_back_upgraded() -> None:
    if not is_upgraded():
        raise RetryAfter(3)


def run_until_upgraded() -> None:
    while not Path(os.environ["NOTES"], "upgraded").exists():
        time.sleep(0.2)
    come_back_upgraded()  # if this attempt outlived the upgrade


@dataclass
class Piece:
    job: str
    number: int
    does: str = "end"  # or "run" until the upgrade, or "fail" until it is mended
    day: date = date(2027, 1, 31)
    price: Decimal = Decimal("1.10")


piece = app.process("piece", config={"mended": False}, **PATIENT)
app.limit("one", concurrency=1)
limited = app.process("limited", limit="one", **PATIENT)


@piece.executor
@limited.executor
def work(given: Piece, context: Context) -> int:
    note(f"{given.job} {given.number}", context)
    if given.does == "run":
        run_until_upgraded()
    if given.does == "fail" and not context.config["mended"]:
        raise PermanentError("Not mended yet.")
    return given.number


@dataclass
class Job:
    name: str
    width: int
    of: str = "piece"
    running: tuple[int, ...] = ()
    failing: tuple[int, ...] = ()
    split_stops_at: int | None = None
    checkpoints: bool = False


job = app.process("job", **PATIENT)
narrow = app.process("narrow", max_concurrency=1, **PATIENT)
tree = app.process("tree", **PATIENT)


@job.splitter
@narrow.splitter
def pieces(given: Job, context: Context):
    first = (context.cursor or 0) if given.checkpoints else 0
    note(f"{given.name} splitter", context, first=first)
    does = dict.fromkeys(given.running, "run") | dict.fromkeys(given.failing, "fail")
    for number in range(first, given.width):
        if number == given.split_stops_at:
            run_until_upgraded()
        yield app[given.of].child(Piece(given.name, number, does.get(number, "end")), key=number)
        if given.checkpoints:
            context.checkpoint(number + 1)


@tree.splitter
def branches(jobs: list[Job]):
    return [job.child(each, key=each.name) for each in jobs]


@job.aggregator
@narrow.aggregator
@tree.aggregator
def gather(outputs: Iterable[object]) -> list[object]:
    return list(outputs)


flaky = app.process("flaky", **PATIENT)


@flaky.executor
def fail_once(_: None, context: Context) -> str:
    note("flaky", context)
    if context.attempt == 1:
        raise ConnectionError("The line is busy.")
    come_back_upgraded()
    return "connected"


large = app.process("large", **PATIENT)
half = app.process("half", parent=large, **PATIENT)


@large.splitter
def halves(text: str):
    return [half.child(text[: len(text) // 2]), half.child(text[len(text) // 2 :])]


@half.executor
def shout(text: str) -> str:
    if text.startswith("late"):
        come_back_upgraded()
    return text.upper()


@large.aggregator
def fingerprint(texts: Iterable[str], whole: str) -> list[str]:
    return [hashlib.sha256(each.encode()).hexdigest() for each in ("".join(texts), whole)]


approval = app.process("approval", external=True)
survey = app.process("survey", external=True)
answer = app.process("answer", parent=survey, **PATIENT)
answer.executor(work)
payout = app.process("payout", after=approval, when="success", receives="both", **PATIENT)
payout.executor(lambda both: both)


@app.subscriber("WorkRequested", process=approval)
@app.subscriber("WorkRequested", process=survey)
def ask(request: WorkRequest, context: Context) -> None:
    note(f"{request.process_type} {request.worker}", context, token=request.token)


@app.subscriber("FileArrived")
def on_file(name: str, context: Context) -> None:
    note("subscriber", context, given=[name, context.headers["x-source"]])
    if not is_upgraded():
        raise PermanentError("Not yet.")


app.crontab("declared", "@yearly", piece, Piece("declared", 0))


@dataclass(frozen=True)
class News:
    order: str
    stage: str


@dataclass(frozen=True)
class Charge:
    order: str


def ingest(result: News, latest: News) -> list[News]:
    return [result]


def evolve(latest: News, event: News) -> News:
    return event


def pending(latest: News):
    if latest.stage == "placed":
        yield Charge(latest.order)
        yield Delay(timedelta(days=1), News(latest.order, "overdue"))


orders = app.manager(
    "order",
    ProcessManager(News("", "new"), ingest, evolve, pending),
    instance=lambda result: result.order,
    storage="events",
    views={"stages": View(lambda seen, event: [*seen, event.stage], [])},
)


@orders.action(**PATIENT)
def charge(action: Charge, context: Context) -> News:
    note("charge", context)
    come_back_upgraded()
    return News(action.order, "paid")
