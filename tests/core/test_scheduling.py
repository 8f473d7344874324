import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanfold.core.places import Places
from fanfold.core.scheduling import batching, ranges, slots
from fanfold.core.scheduling.slots import Ancestor, Loan

SETS = st.frozensets(st.integers(0, 99))


@given(SETS, SETS, st.integers(0, 99))
def test_places_behave_as_a_set(one, other, number):
    left, right = Places.of(one), Places.of(other)
    assert list(left | right) == sorted(one | other)
    assert list(left & right) == sorted(one & other)
    assert list(left - right) == sorted(one - other)
    assert list(left.first(number)) == sorted(one)[:number]
    assert (len(left), number in left, bool(left)) == (len(one), number in one, bool(one))


@pytest.mark.parametrize("reason", ["leaf", "external", "limited", "heard"])
def test_only_a_plain_leaf_goes_without_a_row(reason):
    plain = {"leaf": True, "external": False, "limited": False, "heard": False}
    assert not ranges.needs_row(**plain)
    assert ranges.needs_row(**plain | {reason: not plain[reason]})


@pytest.mark.parametrize(
    ("pace", "waiting", "lent", "size"),
    [(0, 100, 5, 100), (30, 90, 100, 30), (30, 90, 5, 18), (30, 90, 80, 15), (2, 90, 100, 1)],
)
def test_a_range_holds_a_second_of_work_or_its_part_of_what_is_left(pace, waiting, lent, size):
    assert ranges.range_size(pace, 100, waiting, lent) == size


@pytest.mark.parametrize(
    ("durations", "but_slowest", "pace"),
    [
        ([], False, 0),
        ([5], True, 0),
        ([5], False, 1),
        ([5, 0.001], True, 100),
        ([0.125, 5, 0.125], True, 8),
        ([1, 0.6], True, 1),
        ([0], False, 100),
    ],
)
def test_the_pace_is_that_of_the_typical_leaves(durations, but_slowest, pace):
    assert ranges.measured_pace(durations, but_slowest) == pace


@pytest.mark.parametrize(
    ("pace", "ended", "then"), [(0, 0, 1), (100, 0, 8), (8, 0, 1), (100, 3, 24), (5, 3, 5)]
)
def test_a_second_promotion_shortens_the_ranges(pace, ended, then):
    assert ranges.doubtful_pace(pace, ended) == then


def test_one_slow_leaf_is_an_exception_only_among_many_that_may_be_quick():
    assert ranges.expects_quick(100, seen_slow=False)
    assert not ranges.expects_quick(100, seen_slow=True)
    assert not ranges.expects_quick(3, seen_slow=False)


@given(st.integers(0, 100), st.floats(0.001, 900), st.integers(1, 100), st.booleans())
def test_no_leaf_passes_its_timeout_in_a_range(pace, timeout, size, patient):
    window = ranges.window(pace, timeout, size, patient)
    assert 0 < window.start_by < window.promote_at <= window.promote_first_at <= timeout


def test_a_range_starts_afresh_only_after_a_warm_up_that_it_waited_for():
    patient, hasty = (ranges.window(0, 60, 100, each) for each in (True, False))
    assert ranges.tries_again([3], patient)
    assert not ranges.tries_again([0.2, 0.2], patient)
    assert not ranges.tries_again([0.5], hasty)


@pytest.mark.parametrize(
    ("ancestors", "wanted", "share", "read"),
    [
        ([], 50, 10_000, 0),
        ([Ancestor(1_000, 10), Ancestor(10_000, 1)], 50, 100, 1),
        ([Ancestor(1, 1), Ancestor(1, 2), Ancestor(10_000, 5)], 5_000, 1_000, 3),
        ([Ancestor(1, 6_000), Ancestor(10_000, 1)], 50, 1, 1),
    ],
    ids=["a run", "enough", "stale", "nothing to gain"],
)
def test_a_share_that_falls_short_is_checked_further_up(ancestors, wanted, share, read):
    unread = iter(ancestors)
    assert slots.share(unread, wanted, 10_000) == share
    assert list(unread) == ancestors[read:]


def test_open_pages_are_topped_up_first_and_scraps_open_none_unless_the_user_set_the_limit():
    loans, unopened = {0: Loan(10, 60)}, [(1, 100), (2, 100)]
    filled = {0: Loan(60, 60), 1: Loan(100, 100)}
    assert slots.lend(loans, unopened, 170, exactly=False) == filled
    assert slots.lend(loans, unopened, 170, exactly=True) == filled | {2: Loan(10, 100)}


def test_neighbours_are_the_started_children_of_the_same_four():
    assert list(batching.neighbours(5, Places.of([3, 4, 5, 7, 8]))) == [4, 7]
