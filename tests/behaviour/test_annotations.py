"""What an annotation makes of a value: it arrives equal, or is refused with its remedy."""

import subprocess
import sys
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, Optional
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    RootModel,
    field_validator,
    model_validator,
)
from typing_extensions import TypeAliasType, TypedDict

from fanfold import App, testing
from tests.behaviour.jobs import codes


@dataclass
class Credit:
    amount: int


@dataclass
class Debit:
    amount: int


@dataclass
class Refund:
    amount: int
    note: str = ""


class Tagged(BaseModel):
    kind: Literal["tagged"] = "tagged"
    amount: int


class Other(BaseModel):
    kind: Literal["other"] = "other"
    amount: int


class Purge(BaseModel):
    dry_run: bool = Field(False, serialization_alias="dryRun")


class StrictPurge(Purge):
    model_config = ConfigDict(extra="forbid")


class Job(BaseModel):
    dry_run: bool = False
    steps: list["Job"] = []


class Watched(Job):
    @model_validator(mode="before")
    @classmethod
    def look(cls, given):
        return given


class Translating(Job):
    @model_validator(mode="before")
    @classmethod
    def translate(cls, given):
        return {**given, "dry_run": given.get("dryRun", False)}


class Options(TypedDict, total=False):
    dry_run: bool


@dataclass
class Counted:
    seen: int = field(default=0, init=False)


@dataclass
class Derived:
    side: int
    area: int = field(init=False)

    def __post_init__(self):
        self.area = self.side**2


class Cents(BaseModel):
    price: int

    @field_validator("price")
    @classmethod
    def to_cents(cls, price):
        return price * 100


class Taxed(BaseModel):
    price: int

    @model_validator(mode="after")
    def add_tax(self):
        self.price += 1
        return self


class Hidden(BaseModel):
    token: str = Field("", exclude=True)
    _hits: int = PrivateAttr(0)


class Stamp(BaseModel):
    when: date | str
    at: datetime | None = None


class Frozen(BaseModel, frozen=True):
    n: int


class Sub(Job):
    more: int = 0


def changed(value, **fields):
    for name, new in fields.items():
        setattr(value, name, new)
    return value


def send(make, annotation, value):
    """Gives what a child received, and the run."""
    app, received = App("send"), []
    root, leaf = app.process("root"), app.process("leaf")
    root.splitter(lambda: [leaf.child(value)])

    @leaf.executor
    def take(given: annotation):
        received.append(given)

    return received, make(app).run("root")


def gather(make, annotation, values, read=lambda outputs: outputs):
    """Gives what an aggregator received, and the run. The leaf's type names no parent."""
    app, received = App("gather"), []
    root, leaf = app.process("root"), app.process("leaf")
    root.splitter(lambda: map(leaf.child, range(len(values))))
    leaf.executor(lambda i: values[i] if values[i] is not ValueError else int("x"))

    @root.aggregator
    def collect(outputs: annotation):
        received.append(read(outputs))

    return received, make(app).run("root")


here = testing.Harness.of


@pytest.mark.parametrize(
    "value",
    [Purge(dry_run=True), StrictPurge(dry_run=True), Derived(3), frozenset({Frozen(n=1)})],
    ids=ascii,
)
def test_a_value_arrives_equal(home, value):
    annotation = frozenset[Frozen] if isinstance(value, frozenset) else type(value)
    assert send(home, annotation, value)[0] == [value]
    assert gather(home, list[annotation], [value])[0] == [[value]]


REFUSED = [
    (Credit | Debit, Debit(5), "Credit and Debit have the same fields", "kind: Literal"),
    (Refund | Credit, Credit(5), "would arrive as Refund", "kind: Literal"),
    (dict[str | None, int], {None: 3}, "null key", "list of pairs"),
    (dict[str, dict], {"a": {1: 3}}, "a: {1: 3} would arrive as {'1': 3}", "type of key"),
    (dict[tuple[int, int], int], {(1, 2): 3}, "1,2.[key]", "list of pairs"),
    (dict[int | str, int], {1: 3, "1": 4}, "same as strings", "list of pairs"),
    (list[Counted], [changed(Counted(), seen=4)], "0.seen: 4 would arrive as 0", "init=False"),
    (Cents, Cents(price=2), "price: 200 would arrive as 20000", "leave a valid value as it is"),
    (Taxed, Taxed(price=2), "price: 3 would arrive as 4", "leave a valid value as it is"),
    (Hidden, Hidden(token="t"), "token: ", "exclude=True"),
    (Hidden, changed(Hidden(), _hits=2), "_hits: 2 would arrive as 0", "make it a field"),
    (Stamp, Stamp(when="2027-01-04"), "when: ", "members of a union"),
    (datetime, pd.Timestamp("2027-01-04 00:00:00.000000001"), "would arrive as", "JSON keeps"),
    (time, time(17, tzinfo=ZoneInfo("Europe/Paris")), "no offset", "send a datetime"),
    (Any, {"a": [np.float32("nan")]}, "a.0: nan", "use None"),
    (Any, {"at": pd.NaT}, "at: NaT", "use None"),
    (Any, {"grid": np.zeros(3)}, "grid: ", ".tolist()"),
    (Any, [pd.DataFrame({"a": [1]})], "0: ", 'to_dict("records")'),
    (Any, pd.Series([1]), "Series", ".tolist()"),
    (Any, np.datetime64(1, "ns"), "datetime64", "round it"),
]


@pytest.mark.parametrize(("annotation", "value", "cause", "remedy"), REFUSED)
def test_a_value_that_would_change_is_refused_with_its_field_and_remedy(
    annotation, value, cause, remedy
):
    received, run = send(here, annotation, value)
    aggregated, gathered = gather(here, list[annotation], [value])

    assert (received, aggregated) == ([], [[]])
    assert [(error.code, error.process_type) for error in gathered.errors] == [
        ("bad_output", "leaf")
    ]
    for error in run.errors[0], gathered.errors[0]:
        assert cause in error.message
        assert remedy in error.message


def test_a_change_is_refused_in_each_home(home):
    assert codes(send(home, Refund | Credit, Credit(5))[1].errors) == ["bad_output"]
    received, run = gather(home, Iterable[date | str], ["a", "2027-01-04"] * 2, list)
    assert (received, run.num_errors) == ([["a", "a"]], 2)


@pytest.mark.parametrize("receives", ["input", "output", "both"])
def test_a_change_on_the_way_to_a_successor_is_refused(receives):
    class Both(BaseModel):
        output: date | str

    app = App("following")
    root, leaf = app.process("root"), app.process("leaf")
    after = app.process("after", after=leaf, when="success", receives=receives)
    root.splitter(lambda: [leaf.child("2027-01-04")])
    leaf.executor(lambda: "2027-01-04")

    annotation = Both if receives == "both" else date | str

    @after.executor
    def follow(given: annotation):
        pass

    assert "executor follow" in testing.run(app, root).errors[0].message


PARIS = datetime(2027, 10, 31, 2, 30, tzinfo=ZoneInfo("Europe/Paris"), fold=1)


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (Tagged | Other, Other(amount=5), Other(amount=5)),
        (Job, Sub(dry_run=True, more=3), Job(dry_run=True)),
        (datetime, PARIS, datetime(2027, 10, 31, 2, 30, tzinfo=timezone(timedelta(hours=1)))),
        (Any, (date(2027, 1, 4), {1: 2}), ["2027-01-04", {"1": 2}]),
        (dict[str, Any], {"a": (Decimal("1.5"), Credit(1))}, {"a": ["1.5", {"amount": 1}]}),
        (Sequence[date], (date(2027, 1, 4),), [date(2027, 1, 4)]),
        (list[int], {9, 8}, [8, 9]),
        (list[int], map(int, "12"), [1, 2]),
        (Stamp, {"when": "soon", "at": date(2027, 1, 4)}, Stamp(when="soon", at="2027-01-04")),
        (dict[int, int], {"1": 2}, {1: 2}),
        (Credit, Refund(5), Credit(5)),
        (Annotated[list[date], AfterValidator(sorted)], [date.max, date.min], [date.min, date.max]),
        (Annotated[Decimal, AfterValidator(round)], Decimal("1.2"), 1),
        (Translating, {"dryRun": True}, Translating(dryRun=True)),
        (Job, {"dry_run": True, "dryRun": False}, Job(dry_run=True)),
        (int, np.int64(7), 7),
        (Credit, Credit(np.uint8(7)), Credit(7)),
        (dict[int, bool], {np.int32(1): np.True_}, {1: True}),
        (list[float], [np.float32(0.5), np.float64(0.1), np.longdouble(2)], [0.5, 0.1, 2.0]),
        (date, np.datetime64("2027-01-04"), date(2027, 1, 4)),
        (datetime, np.datetime64("2027-01-04T01:02", "ns"), datetime(2027, 1, 4, 1, 2)),
        (timedelta, np.timedelta64(1_000, "ns"), timedelta(microseconds=1)),
        (Any, [np.str_("a"), np.int8(1)], ["a", 1]),
    ],
)
def test_what_an_annotation_asks_for_is_no_change(annotation, value, expected):
    received, run = send(here, annotation, value)
    assert (run.errors, received) == ([], [expected])


def test_numpys_scalars_work_in_each_home(home):
    assert gather(home, Iterable[int], list(np.arange(4)), sum)[0] == [6]


@pytest.mark.parametrize(
    ("annotation", "value", "where"),
    [
        (Job, {"dryRun": True}, "dryRun"),
        (Job, {"steps": [{"DRY-RUN": True}]}, "steps.0.DRY-RUN"),
        (Watched, {"dry run": True}, "dry run"),
        (Options | None, {"dryrun": True}, "dryrun"),
        (dict[str, Job | Credit], {"a": {"DryRun": True}}, "a.DryRun"),
    ],
)
def test_another_spelling_of_an_absent_field_is_refused(home, annotation, value, where):
    received, run = send(home, annotation, value)
    assert (received, codes(run.errors)) == ([], ["bad_input"])
    assert f"{where}: there is no such field; write it as dry_run" in run.errors[0].message


@pytest.mark.parametrize("value", [["\ud800", "5"], ["a", 2.0**53]])
def test_a_number_is_never_guessed(value):
    assert codes(send(here, tuple[str, int], value)[1].errors) == ["bad_input"]


@pytest.mark.parametrize(
    ("annotation", "value"), [(datetime, "20270131"), (Stamp, {"when": "soon", "at": "2027"})]
)
def test_digits_are_never_read_as_seconds_since_1970(annotation, value):
    received, run = send(here, annotation, value)
    assert received == []
    assert "write it as 2027-01-31" in run.errors[0].message


def test_a_successor_that_would_read_neither_input_nor_output_is_refused():
    app = App("publishing")
    load = app.process("load")
    load.executor(lambda: Job(dry_run=True))

    @app.process("publish", after=load, when="success").executor
    def publish(job: Job):
        pass

    with pytest.raises(ValueError, match="neither field: set receives="):
        here(app)


def test_children_that_a_generator_returns_are_not_dropped():
    app = App("dropping")
    root, leaf = app.process("root"), app.process("leaf")
    leaf.executor(lambda: 1)

    @root.splitter
    def split():
        yield leaf.child()
        return [leaf.child()]

    assert "yield from" in testing.run(app, root).errors[0].message


def test_an_async_workers_traceback_is_its_own():
    app = App("awaiting")

    @app.process("only", attempts=1).executor
    async def fail():
        raise KeyError("price")

    assert "event loop" not in testing.run(app, "only").errors[0].stack_trace


class Pair(NamedTuple):
    amount: Decimal
    code: str


Amounts = TypeAliasType("Amounts", list[Decimal])
GIVEN = [Decimal("1.10"), "007"]
BOTH = [Decimal("1.10"), Decimal(7)]


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (tuple[Decimal, str], (Decimal("1.10"), "007")),
        (Pair, Pair(Decimal("1.10"), "007")),
        (tuple[Decimal, ...], tuple(BOTH)),
        (list[Decimal] | None, BOTH),
        (Optional[Sequence[Decimal]], BOTH),  # noqa: UP045
        (Annotated[list[Decimal], Field(min_length=2)], BOTH),
        (frozenset[Decimal], frozenset(BOTH)),
        (deque[Decimal], deque(BOTH)),
        (Collection[Decimal], BOTH),
        (Amounts, BOTH),
        (RootModel[list[Decimal]], RootModel[list[Decimal]](BOTH)),
    ],
)
def test_an_aggregator_gets_the_container_that_it_names(home, annotation, expected):
    [received], _ = gather(home, annotation, GIVEN)
    assert (type(received), received) == (type(expected), expected)


@pytest.mark.parametrize(
    "annotation", [Iterable[Decimal] | None, Annotated[Iterator[Decimal], "a note"]]
)
def test_an_aggregator_streams_through_any_wrapper(annotation):
    assert gather(here, annotation, GIVEN, list)[0] == [BOTH]


@pytest.mark.parametrize(
    "annotation", [tuple[Decimal], Annotated[list[Decimal], Field(min_length=3)], dict[str, int]]
)
def test_outputs_that_do_not_fit_the_container_are_refused(annotation):
    received, run = gather(here, annotation, GIVEN)
    assert (received, codes(run.errors)) == ([], ["bad_input"])


@pytest.mark.parametrize(("values", "length"), [([], 0), ([1, ValueError] * 2 + [1] * 101, 103)])
def test_outputs_have_the_length_of_the_successes(home, values, length):
    received, _ = gather(home, Iterable[int], values, lambda all_: (len(all_), bool(all_)))
    assert received == [(length, length > 0)]


def returning(annotation, value, role="executor"):
    app = App("returning")
    only = app.process("only")

    def work() -> annotation:
        return value

    if role == "aggregator":
        only.splitter(lambda _: [])
    getattr(only, role)(work)
    return app


@pytest.mark.parametrize("role", ["executor", "aggregator"])
@pytest.mark.parametrize(
    ("annotation", "value"),
    [(int, {"a": 1}), (int, None), (list[int], ["5"]), (None, 1), (Job, {"a": 1})],
)
def test_an_output_must_fit_the_return_annotation(home, role, annotation, value):
    run = home(returning(annotation, value, role)).run("only")
    assert codes(run.errors) == ["bad_output"]
    assert f"The output of the {role} work does not fit" in run.errors[0].message


@pytest.mark.parametrize(
    ("annotation", "value", "output"),
    [
        (float, 1, 1),
        (Credit, {"amount": 1}, {"amount": 1}),
        (Purge, Purge(dry_run=True), {"dryRun": True}),
        (np.int64, np.int64(1), 1),
        ("OnlyForTheTypeChecker", 1, 1),
        (Iterator[int], iter([1]), [1]),
    ],
)
def test_an_output_that_fits_is_written_as_it_is(annotation, value, output):
    run = testing.run(returning(annotation, value), "only")
    assert (run.errors, run.output) == ([], output)


def test_a_set_is_written_the_same_in_every_process():
    script = """
from pydantic import BaseModel
from fanfold import App, testing

class Tags(BaseModel):
    names: set[frozenset[str]]

app = App("sets")
app.process("only").executor(lambda: [Tags(names={frozenset("fed"), frozenset("cab")}), set("zyx")])
print(testing.run(app, "only").output)
"""
    for seed in "12":
        printed = subprocess.check_output(
            [sys.executable, "-c", script], env={"PYTHONHASHSEED": seed}, text=True
        )
        assert printed == "[{'names': [['a', 'b', 'c'], ['d', 'e', 'f']]}, ['x', 'y', 'z']]\n"
