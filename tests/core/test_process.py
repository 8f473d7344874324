"""Given a process, when it hears something, then."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanfold.core.attempts import Claim, Fault, Policy
from fanfold.core.failures import Code, Failure
from fanfold.core.pages import Scope
from fanfold.core.process.family import Count
from fanfold.core.process.machine import Event, State
from fanfold.core.process.results import Begin, NewPages, PageCounted, Report, Stop, TakeSplit
from fanfold.core.process.rules import MANAGER, reportable
from fanfold.core.process.state import Process, Terms

BOOM = Failure(Code.EXCEPTION, "boom")


def hearing(process, *results):
    for result in results:
        process, _ = MANAGER.step(process, result)
    return process


def new(leaf=False, **terms):
    seed = Process(
        id="p",
        type="t",
        leaf=leaf,
        scope=Scope(tenant="t", run_id="p", deadline=1e9, expires=2 * 10**9),
        terms=Terms(snapshot="s", aggregates=True, **terms),
        input="null",
        created_at=0,
    )
    return hearing(None, Begin(seed, 0))


def working(process, token="w"):
    return hearing(process, Claim(token, 1, 60), TakeSplit(token, token))


def split(event, first, *sizes):
    return Report("w", event, 2, pages=NewPages("w", first, sizes, 10_000))


def ended(page, size, failed=0):
    return PageCounted(0, Count(page, size, 0, failed, failed), 3)


def actions(process):
    return [action.id.partition(":")[0] for action in MANAGER.pending(process)]


PART = split(Event.SPLIT_PART, 0, 2)
FAILED = Fault("w", BOOM, 2)


@pytest.mark.parametrize(
    ("leaf", "heard", "state"),
    [
        (True, [], "EXECUTING"),
        (True, [Report("w", Event.STATUS, 2, percent=5)], "EXECUTING"),
        (True, [Report("w", Event.DONE, 2)], "PROCESSED"),
        (True, [FAILED], "PROCESSED_WITH_ERRORS"),
        (True, [Report("stale", Event.DONE, 2)], "EXECUTING"),
        (True, [Report("w", Event.AGGREGATED, 2)], "EXECUTING"),
        (False, [], "SPLIT_PENDING"),
        (False, [split(Event.SPLIT_DONE, 0)], "AGGREGATION_PENDING"),
        (False, [FAILED], "PROCESSED_WITH_ERRORS"),
        (False, [PART], "SUB_PROCESSES_PENDING"),
        (False, [PART, ended(0, 2)], "SUB_PROCESSES_PENDING"),
        (False, [PART, ended(0, 2), split(Event.SPLIT_DONE, 1)], "AGGREGATION_PENDING"),
        (False, [PART, split(Event.SPLIT_DONE, 1)], "SUB_PROCESSES_PENDING"),
        (False, [PART, FAILED], "SUB_PROCESSES_PENDING"),
        (False, [PART, FAILED, ended(0, 2)], "PROCESSED_WITH_ERRORS"),
        (False, [PART, Stop(0, 2)], "SUB_PROCESSES_PENDING"),
        (False, [PART, Stop(0, 2), ended(0, 2)], "PROCESSED_WITH_ERRORS"),
    ],
)
def test_the_state_machine(leaf, heard, state):
    assert hearing(working(new(leaf)), *heard).state == state


@pytest.mark.parametrize(
    ("failed", "last", "state"),
    [
        (0, Report("a", Event.AGGREGATED, 5), "PROCESSED"),
        (1, Report("a", Event.AGGREGATED, 5), "PROCESSED_WITH_ERRORS"),
        (0, Fault("a", BOOM, 5), "PROCESSED_WITH_ERRORS"),
    ],
)
def test_aggregation_ends_with_errors_if_any_was_recorded(failed, last, state):
    parent = hearing(working(new()), split(Event.SPLIT_DONE, 0, 2), ended(0, 2, failed))
    assert hearing(working(parent, "a"), last).state == state


def test_a_status_update_starts_no_worker():
    before = working(new(leaf=True))
    after = hearing(before, Report("w", Event.STATUS, 2, percent=5))
    assert list(MANAGER.pending(after)) == list(MANAGER.pending(before))


def test_a_second_claim_waits_for_the_lease_and_then_fences_the_first_out():
    first = working(new(leaf=True))
    assert hearing(first, Claim("second", 59, 119)) == first

    second = hearing(first, Claim("second", 61, 121))
    assert second.work.attempt == 2
    assert hearing(second, Report("w", Event.DONE, 62, output="1")) == second


def test_a_lease_that_runs_out_on_the_last_attempt_fails_the_process():
    lost = hearing(working(new(leaf=True, policy=Policy(attempts=1))), Claim("next", 61, 121))
    assert (lost.state, lost.error.code, actions(lost)) == (
        "PROCESSED_WITH_ERRORS",
        "lost",
        ["announce"],
    )


def test_a_finished_split_takes_no_more_reports():
    assert reportable(hearing(working(new()), split(Event.SPLIT_DONE, 0, 2))) == []


def test_what_comes_from_before_a_redrive_is_ignored():
    failed = hearing(
        working(new()), split(Event.SPLIT_DONE, 0, 2), Stop(0, 2, BOOM), ended(0, 2, 2)
    )
    redriven = hearing(failed, Begin(replace(failed, epoch=1), 4))

    assert redriven.state == "SUB_PROCESSES_PENDING"
    assert hearing(redriven, ended(0, 2, 2), Stop(0, 5, BOOM)) == redriven


@given(
    sizes=st.lists(st.integers(1, 100), min_size=1, max_size=12),
    cap=st.none() | st.integers(1, 300),
    data=st.data(),
)
def test_pages_count_once_and_slots_are_never_overlent(sizes, cap, data):
    parent = hearing(working(new(max_concurrency=cap)), split(Event.SPLIT_DONE, 0, *sizes))
    needs, sent = dict(enumerate(sizes)), []
    while parent.state is State.SUB_PROCESSES_PENDING:
        running = sum(min(loan.lent, needs[page]) for page, loan in parent.family.open.items())
        assert 0 < running <= (cap or 10_000)
        page = data.draw(st.sampled_from(sorted(parent.family.open)))
        needs[page] = data.draw(st.integers(0, needs[page] - 1))
        sent.append(PageCounted(0, Count(page, sizes[page], needs[page]), 3))
        parent = hearing(parent, sent[-1], data.draw(st.sampled_from(sent)))

    assert (parent.state, parent.family.ended) == ("AGGREGATION_PENDING", sum(sizes))
    assert not any(needs.values())
