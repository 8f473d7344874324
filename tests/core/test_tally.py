from dataclasses import replace
from random import Random

from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from fanfold.core.places import Places
from fanfold.core.tally.machine import TABLE, Stage, diagram, stage_of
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


def test_a_page_gets_rows_only_when_two_ranges_in_a_row_promote_their_first_leaf():
    def promoting(tally, number):
        promoted = RangeEnded(number, "a", promoted=Places.of([number]))
        return hearing(tally, ClaimRange(number, "a", 0, 60), promoted)

    once = promoting(hearing(None, Lend(terms(100, 100))), 0)
    assert (list(once.solo), len(once.ranges[1].places)) == ([0], 99)

    twice = promoting(once, 1)
    sent = [action.place for action in MANAGER.pending(twice) if not action.quiet]
    assert (twice.ranges, sent) == ({}, list(range(2, 100)))


def test_a_page_that_is_short_of_slots_asks_each_time_that_its_endings_double():
    tally, asked = hearing(None, Lend(replace(terms(100, 10, Places.span(100)), step=100))), []
    for place in range(99):
        before, tally = tally, hearing(tally, ChildEnded(place, 0, None))
        asked += [place + 1] * (tally.report - before.report)
    assert asked == [10, 20, 40, 80]


def test_places_are_stored_as_integers_and_read_as_places():
    tally = hearing(None, Lend(terms(100, 1, solo=1 << 99)))
    codec = TypeAdapter(Tally)
    stored = codec.dump_json(tally, exclude_defaults=True)

    assert f'"solo":{2**99}'.encode() in stored
    assert b"started" not in stored
    read = codec.validate_json(stored)
    assert (read, list(read.solo), len(read.ranges[0].places)) == (tally, [99], 99)


def anything(rng, tally):
    """Something that the tally may hear, stale or not."""
    place, number = rng.randrange(tally.size), rng.choice([0, *tally.ranges])
    places = list(tally.ranges[number].places) if number in tally.ranges else []
    rng.shuffle(places)
    outcomes = [Places.of(places[n : n + rng.randrange(2)]) for n in range(3)]
    offer = terms(tally.size, rng.randint(1, 4), solo=1 << place)
    return rng.choice(
        [
            ClaimRange(number, rng.choice("aab"), rng.choice([0, 61]), 60),
            RangeEnded(number, "a", *outcomes, pace=rng.randrange(5)),
            BreakRange(number),
            ChildEnded(place, tally.epoch, rng.choice([None, 1])),
            Withdraw(place),
            Lend(replace(offer, epoch=tally.epoch + rng.randrange(2), closed=rng.random() < 0.3)),
        ]
    )


def moves(tally, event, place, to):
    """The ways in which the table lets `event` take a place to the stage `to`."""
    after = MANAGER.evolve(tally, event)
    start = stage_of(tally, place)
    cause = "redrive" if after.epoch > tally.epoch else type(event).__name__
    then = "closed" if after.closed else "free slot"
    for middle in (start, *TABLE[start].get(cause, ())):
        if to in (middle, *TABLE[middle].get(then, ())):
            steps = ((start, cause, middle), (middle, then, to))
            yield {step for step in steps if step[0] is not step[2]}


def test_the_rules_make_every_move_in_the_table_and_no_other():
    rng, seen = Random(0), set()
    for _ in range(400):
        tally = hearing(None, Lend(terms(6, rng.randint(1, 3), solo=1)))
        for _ in range(8):
            for event in MANAGER.ingest(anything(rng, tally), tally):
                after = MANAGER.evolve(tally, event)
                for place in range(tally.size):
                    ways = list(moves(tally, event, place, stage_of(after, place)))
                    assert ways, (place, event, tally, after)
                    seen |= min(ways, key=len)
                tally = after

    listed = {(at, why, to) for at in Stage for why, tos in TABLE[at].items() for to in tos}
    assert seen == listed
    drawn = [line.strip() for line in diagram().splitlines()]
    for at, why, to in listed:
        assert any(line.startswith(f"{at.name} --> {to.name}:") and why in line for line in drawn)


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
