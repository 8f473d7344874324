from fanfold.core.limit import MANAGER, Acquire, LimitState, NoShow


def test_a_permit_that_was_kept_for_a_waiter_who_does_not_come_goes_to_the_next():
    kept = LimitState(name="one", concurrency=1, expected=(120,), queued=True)
    assert [action.quiet for action in MANAGER.pending(kept)] == [True]

    freed, _ = MANAGER.step(kept, NoShow())
    assert freed.room(0) == 1
    assert [action.quiet for action in MANAGER.pending(freed)] == [False]


def test_nothing_stays_kept_for_a_woken_waiter_who_is_turned_away():
    booked = LimitState(name="rate", per_second=1, expected=(120,), next_start=10, queued=True)
    after, _ = MANAGER.step(booked, Acquire("late", now=0, until=120, woken=True))
    assert (after.holders, after.expected) == ({}, ())
