"""Generated annotations and values: each arrives equal or is refused, and none changes unseen."""

from dataclasses import field, fields, is_dataclass, make_dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum, StrEnum
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Union
from uuid import UUID

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    RootModel,
    create_model,
    model_validator,
)
from typing_extensions import TypedDict

from fanfold import App, testing
from fanfold.core.refusals import Invalid
from fanfold.engine.runs import commands

NUMBERS = count()
NAMES = ["amount", "dry_run", "note"]


class Kind(NamedTuple):
    """An annotation, and values that fit it. A `safe` one has no excuse to be refused."""

    annotation: Any
    values: st.SearchStrategy
    safe: bool = True
    hashable: bool = False


class Colour(Enum):
    RED = "red"
    ONE = 1


class Paint(StrEnum):
    RED = "red"


class Sparse(TypedDict, total=False):
    note: str


TEXTS = st.sampled_from(["", "007", "red", "null", "1.5", "true", "2027-01-04", "é\0"])
SCALARS = st.sampled_from(
    [
        Kind(kind, values, hashable=True)
        for kind, values in [
            (int, st.sampled_from([0, 1, -7, 10**30])),
            (float, st.floats(allow_nan=False, allow_infinity=False)),
            (bool, st.booleans()),
            (str, TEXTS),
            (bytes, TEXTS.map(str.encode)),
            (Decimal, st.decimals(allow_nan=False, allow_infinity=False)),
            (date, st.dates()),
            (datetime, st.datetimes(timezones=st.sampled_from([None, UTC]))),
            (timedelta, st.timedeltas(timedelta(-9_999), timedelta(9_999))),
            (UUID, st.uuids()),
            (Path, st.sampled_from([Path("a/b"), Path("007")])),
            (Colour, st.sampled_from(Colour)),
            (Paint, st.sampled_from(Paint)),
            (Literal["a", 1], st.sampled_from(["a", 1])),
        ]
    ]
)


def union(members):
    values = st.one_of(*(each.values for each in members))
    hashable = all(each.hashable for each in members)
    return Kind(Union[*(each.annotation for each in members)], values, False, hashable)


def optional(kind):
    return kind._replace(annotation=kind.annotation | None, values=st.none() | kind.values)


@st.composite
def containers(draw, kinds):
    item, other = draw(kinds), draw(kinds)
    some = st.lists(item.values, max_size=3)
    made = [
        Kind(list[item.annotation], some, item.safe),
        Kind(tuple[item.annotation, ...], some.map(tuple), item.safe, item.hashable),
        Kind(
            tuple[item.annotation, other.annotation],
            st.tuples(item.values, other.values),
            item.safe and other.safe,
            item.hashable and other.hashable,
        ),
        Kind(dict[str, item.annotation], st.dictionaries(TEXTS, item.values), item.safe),
        Kind(root := RootModel[list[item.annotation]], some.map(root.model_construct), item.safe),
    ]
    if item.hashable:
        mappings = st.dictionaries(item.values, other.values, max_size=3)
        made += [
            Kind(frozenset[item.annotation], some.map(frozenset), item.safe, True),
            Kind(set[item.annotation], some.map(set), item.safe),
            Kind(dict[item.annotation, other.annotation], mappings, False),
        ]
    return draw(st.sampled_from(made))


def unchanged(value):
    return value


# How a model's field is declared, and whether that leaves it sure to arrive.
FIELD_OPTIONS = [
    (lambda name: [], True),
    (lambda name: [Field(alias=name.title())], True),
    (lambda name: [Field(serialization_alias=name.title())], True),
    (lambda name: [Field(validation_alias=AliasChoices("x" + name, AliasPath("in", name)))], True),
    (lambda name: [Field(validation_alias="x" + name, serialization_alias="y" + name)], True),
    (lambda name: [AfterValidator(unchanged)], True),
    (lambda name: [BeforeValidator(unchanged)], False),
    (lambda name: [Field(exclude=True)], False),
    (lambda name: [AfterValidator(lambda v: v * 2 if type(v) in (int, str, list) else v)], False),
    (lambda name: [PlainSerializer(lambda v: v[:1] if isinstance(v, str | list) else v)], False),
]
VALIDATORS = [{}, {"look": model_validator(mode="after")(unchanged)}]


@st.composite
def records(draw, kinds):
    members = draw(st.dictionaries(st.sampled_from(NAMES), kinds, min_size=1))
    name, safe = f"Record{next(NUMBERS)}", all(each.safe for each in members.values())
    parts = st.fixed_dictionaries({key: each.values for key, each in members.items()})
    annotations = {key: each.annotation for key, each in members.items()}
    match draw(st.sampled_from(["model", "model", "dataclass", "dataclass", "tuple", "dict"])):
        case "tuple":
            cls = NamedTuple(name, annotations.items())
            return Kind(cls, parts.map(lambda given: cls(**given)), safe)
        case "dict":
            cls = TypedDict(name, {key: NotRequired[each] for key, each in annotations.items()})
            return Kind(cls, parts, safe)
        case "dataclass":
            unread = draw(st.sampled_from([None, None, *members]))
            declared = [
                (key, each, field(default=None, init=key != unread))
                for key, each in annotations.items()
            ]
            cls = make_dataclass(name, declared)
            return Kind(cls, parts.map(lambda given: filled(cls(), given)), safe and not unread)
    declared = {}
    for key, annotation in annotations.items():
        options, harmless = draw(st.sampled_from(FIELD_OPTIONS))
        declared[key] = (Annotated[annotation, Field(), *options(key)], None)
        safe = safe and harmless
    cls = create_model(
        name,
        __config__=ConfigDict(extra=draw(st.sampled_from(["ignore", "forbid"]))),
        __validators__=draw(st.sampled_from(VALIDATORS)),
        **declared,
    )
    return Kind(cls, parts.map(lambda given: filled(cls(), given)), safe)


def filled(record, given):
    for name, value in given.items():
        setattr(record, name, value)
    return record


KINDS = st.recursive(
    SCALARS,
    lambda kinds: st.one_of(
        records(kinds),
        containers(kinds),
        kinds.map(optional),
        st.lists(kinds, min_size=2, max_size=3).map(union),
        st.lists(records(SCALARS), min_size=2, max_size=2).map(union),
    ),
    max_leaves=4,
)
CASES = KINDS.flatmap(lambda kind: st.tuples(st.just(kind), kind.values))
THOROUGH = settings(max_examples=400, suppress_health_check=list(HealthCheck))


def classes_in(value):
    """Equality alone would take one named tuple, or one text enum, for another."""
    if isinstance(value, BaseModel):
        parts = list(vars(value).values())
    elif is_dataclass(value):
        parts = [getattr(value, each.name) for each in fields(value)]
    elif isinstance(value, dict):
        parts = [value[key] for key in sorted(value, key=str)]
    else:
        parts = value if isinstance(value, list | tuple) else []
    return type(value), [classes_in(each) for each in parts]


def relay(annotation, value):
    """Sends a value as a child's input, and as an output to an aggregator and a successor."""
    app, arrived = App("relay"), []
    root = app.process("root")
    taker, giver = app.process("taker", parent=root), app.process("giver", parent=root)
    after = app.process("after", after=giver, when="success", receives="output")
    sender = app.process("sender", parent=root)

    def take(given: annotation):
        arrived.append(given)

    def collect(outputs: list[annotation]):
        arrived.extend(outputs)

    gatherer = app.process("gatherer", parent=root)
    root.splitter(lambda: [sender.child(), gatherer.child()])
    sender.splitter(lambda: [taker.child(value)])
    gatherer.splitter(lambda: [giver.child()])
    giver.executor(lambda: value)
    taker.executor(take)
    after.executor(take)
    gatherer.aggregator(collect)
    with testing.Harness.of(app) as local:
        run = local.run(root)
        local.advance(1)
        return arrived, run.errors + [e for each in local.runs() for e in each.errors]


@THOROUGH
@given(CASES)
@example((Kind(date | str, None, False), "2027-01-04"))
@example((Kind(Sparse | dict[str, int], None, False), {"": 0}))
@example((Kind(dict[int | str, int], None, False), {1: 1}))
@example((Kind(dict[int | str | None, int], None, False), {1: 1}))
def test_a_value_arrives_equal_or_is_refused(case):
    kind, value = case
    arrived, errors = relay(kind.annotation, value)

    assert arrived == [value] * len(arrived), kind.annotation
    assert all(classes_in(each) == classes_in(value) for each in arrived)
    assert {error.code for error in errors} <= {"bad_input", "bad_output"}
    assert len(arrived) == 3 or errors
    assert not (kind.safe and errors)


JSON = st.recursive(
    st.none() | st.booleans() | st.sampled_from([0, 1, 5.0, 1.5, "a", "5"]) | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from([*NAMES, "Amount", "dryRun", "xnote", "1"]), inner)
    ),
    max_leaves=4,
)


@THOROUGH
@given(CASES, JSON)
def test_a_submission_refuses_nothing_that_the_worker_would_take(case, other):
    kind, value = case
    app = App("taking")
    root, leaf = app.process("root"), app.process("leaf")
    root.splitter(lambda given: [leaf.child(given)])

    @leaf.executor
    def take(given: kind.annotation):
        pass

    with testing.Harness.of(app) as local:
        written = local.run(root, other).input, *written_by_a_worker(value)
        for plain in written:
            try:
                commands.start(local.engine, "default", "leaf", plain, check="lenient")
            except Invalid:
                assert local.run(root, plain).errors, (kind.annotation, plain)


def written_by_a_worker(value):
    app = App("writing")
    app.process("write").executor(lambda: value)
    run = testing.run(app, "write")
    return [] if run.errors else [run.output]
