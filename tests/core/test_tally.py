from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from fanfold.core.places import Places
from fanfold.core.tally.results import (
    BreakRange,
    ChildEnded,
    ClaimRange,
    Lend,
    RangeEnded,
    Withdraw,
)
from fanfold.core.tally.rules import MANAGER
from fanfold.core.tally.state import Lane, Tally


def hearing(tally, *results):
    for result in results:
        tally, _ = MANAGER.step(tally, result)
    return tally


def terms(size, lent, solo=0):
    lanes = (Lane("pool-default", Places.span(size)),)
    ids = {"tenant": "t", "run_id": "r", "parent_id": "r", "snapshot": "s"}
    return Tally(
        **ids,
        page=0,
        expires=1,
        size=size,
        lanes=lanes,
        lent=lent,
        solo=Places(solo),
        told_need=size,
    )


def test_a_page_of_leaves_starts_as_one_range_and_is_handed_back_by_pace():
    tally = hearing(None, Lend(terms(100, 100)), ClaimRange(0, "a", 0, 60))
    tally = hearing(tally, RangeEnded(0, "a", succeeded=Places.of(range(10)), pace=30))
    assert [list(each.places) for each in tally.ranges.values()] == [
        list(range(start, start + 30)) for start in (10, 40, 70)
    ]


def test_a_range_is_claimed_once_and_goes_solo_when_its_lease_runs_out():
    claimed = hearing(None, Lend(terms(5, 5)), ClaimRange(0, "a", 0, 60))
    assert hearing(claimed, ClaimRange(0, "b", 59, 119)) == claimed

    broken = hearing(claimed, ClaimRange(0, "b", 61, 121))
    assert (broken.ranges, broken.started) == ({}, 0b11111)
    assert hearing(broken, RangeEnded(0, "a", succeeded=Places.span(5))) == broken


def test_a_redrive_keeps_successes_and_ignores_old_failures():
    first = terms(2, 2, solo=0b11)
    tally = hearing(None, Lend(first), ChildEnded(0, 0, None), ChildEnded(1, 0, 1))
    tally = hearing(tally, Lend(replace(first, epoch=1)), ChildEnded(1, 0, 1), Lend(first))
    assert (tally.ended, tally.started, tally.failed) == (0b01, 0b10, {})


@given(size=st.integers(1, 12), lent=st.integers(1, 12), solo=st.integers(0), data=st.data())
def test_each_child_is_in_one_place_and_ends_once(size, lent, solo, data):
    everyone = Places.span(size)
    offer = terms(size, lent, solo & everyone)
    tally, heard = hearing(None, Lend(offer)), []
    while tally.need:
        ways = [ChildEnded(place, 0, None) for place in list(tally.started)]
        for number, each in tally.ranges.items():
            some = Places.of(list(each.places)[: data.draw(st.integers(1, size))])
            ended = RangeEnded(number, "a", succeeded=some, pace=data.draw(st.integers(1, size)))
            ways += [ended if each.token else ClaimRange(number, "a", 0, 60), BreakRange(number)]
        assert ways, "it hangs"
        meddling = [Withdraw(size // 2), Lend(replace(offer, closed=True))] * (len(heard) == 2)
        heard.append(data.draw(st.sampled_from(ways + meddling)))
        before, tally = tally, hearing(tally, heard[-1], data.draw(st.sampled_from(heard)))

        sets = [
            tally.waiting,
            tally.started,
            tally.ended,
            *(r.places for r in tally.ranges.values()),
        ]
        assert sum(sets) == everyone
        assert sum(each.bit_count() for each in sets) == size
        assert before.ended & ~tally.ended == 0
        assert tally.closed or len(tally.ranges) + tally.started.bit_count() <= lent

    assert (tally.told_need, tally.report > tally.acknowledged) == (0, True)
