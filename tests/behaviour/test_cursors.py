"""A retried splitter gives each child once, whatever it does with its cursor."""

from dataclasses import dataclass

import pytest

from fanfold import App, Context
from tests.behaviour.jobs import codes, take_time
from tests.behaviour.test_splits import job_with


def numbers(context, start=0, child=lambda i: i, ahead=1):
    for i in range(start, 100):
        if (i, context.attempt) == (60, 1):
            raise OSError("dropped")
        yield child(i)
        context.checkpoint(i + ahead)


def never_reads(context):
    return numbers(context)


def reads_late(context):
    yield 0
    yield from numbers(context, context.cursor or 1)


def only_logs(context):
    context.log.debug("At %s", context.cursor)
    return numbers(context)


def repeats_a_header(context):
    start = context.cursor or 1
    yield 0
    yield from numbers(context, start)


def is_off_by_one(context):
    return numbers(context, context.cursor or 0, ahead=0)


def checkpoints_first(context):
    context.checkpoint(0)
    yield from numbers(context, context.cursor or 0)


def collects_first(context):
    yield from list(numbers(context, context.cursor or 0))


def returns_a_list(context):
    return list(numbers(context, context.cursor or 0))


@pytest.mark.parametrize(
    "split",
    [
        never_reads,
        reads_late,
        only_logs,
        repeats_a_header,
        is_off_by_one,
        checkpoints_first,
        collects_first,
        returns_a_list,
    ],
)
def test_each_child_is_made_once(home, split):
    app, ran = job_with(split)
    run = home(app).run("root")
    assert run.state == "PROCESSED"
    assert run.output == sorted(ran) == list(range(100))


@pytest.mark.parametrize("child", [lambda i: 7, lambda i: i % 10])
def test_children_that_are_alike_do_not_undo_a_checkpoint(home, child):
    starts = []

    def split(context):
        starts.append(context.cursor)
        return numbers(context, context.cursor or 0, child)

    assert home(job_with(split)[0]).run("root").output == [child(i) for i in range(100)]
    assert starts == [None, 60]


def test_an_ignored_cursor_among_children_that_are_alike_is_an_error(home):
    def split(context):
        context.log.debug("At %s", context.cursor)
        return numbers(context, child=lambda i: 7)

    (error,) = home(job_with(split)[0]).run("root").errors
    assert error.code == "split_changed"
    assert "context.cursor" in error.message


@pytest.mark.parametrize("reads", [False, True])
def test_a_time_out_is_free_only_for_a_splitter_that_resumes(home, reads):
    def split(context):
        if reads:
            context.log.debug("At %s", context.cursor)
        for i in range(12):
            take_time(harness, context, 20)
            yield i
            context.checkpoint(i + 1)

    harness = home(job_with(split, timeout=50, attempts=2)[0])
    run = harness.run("root")
    assert (codes(run.errors), run.num_sub_processes) == (["timeout"], 2)
    assert "context.cursor" in run.errors[0].message


def test_a_search_that_finds_nothing_for_a_while_outlasts_its_time_outs(home):
    def split(context):
        for i in range(context.cursor or 0, 8):
            take_time(harness, context, 20)
            yield from [i] * (i == 7)
            context.checkpoint(i + 1)

    harness = home(job_with(split, timeout=50, attempts=1)[0])
    assert harness.run("root").output == [7]


@dataclass
class Tagged:
    tags: object
    order: list


def retried(home, first, second):
    app = App("retried")
    root = app.process("root")
    leaf = app.process("leaf", parent=root)
    leaf.executor(lambda: None)

    @root.splitter
    def split(context: Context):
        yield leaf.child(first if context.attempt == 1 else second)
        if context.attempt == 1:
            raise OSError("dropped")

    return codes(home(app).run("root").errors)


@pytest.mark.parametrize(
    ("first", "second", "errors"),
    [
        ([{"a": 1, "b": 2}], [{"b": 2, "a": 1}], []),
        ({"a": "x" * 9000, "b": 2}, {"b": 2, "a": "x" * 9000}, []),
        # A set that was stored in another order.
        (Tagged([3, 1, 2], [5, 4]), Tagged({1, 2, 3}, [5, 4]), []),
        ([[4, 3], [2, 1]], {frozenset({1, 2}), frozenset({3, 4})}, []),
        (Tagged([3, 1, 2], [5, 4]), Tagged({1, 2, 3}, [4, 5]), ["split_changed"]),
        ([2, 1], [1, 2], ["split_changed"]),
        ([1.0, True], [True, 1.0], ["split_changed"]),
    ],
)
def test_only_the_order_of_keys_and_sets_may_change(home, first, second, errors):
    assert retried(home, first, second) == errors
