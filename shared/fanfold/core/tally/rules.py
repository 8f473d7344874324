"""The process manager of a tally. `machine` lists the moves that these rules may make."""

from collections.abc import Iterator
from dataclasses import replace

from fanfold.core.manager import Action, ProcessManager
from fanfold.core.places import Places
from fanfold.core.queues import Transition
from fanfold.core.scheduling.ranges import doubtful_pace, range_size
from fanfold.core.scheduling.slots import asks_for_more, is_overcounted
from fanfold.core.tally.results import (
    Acknowledged,
    BreakRange,
    ChildEnded,
    ClaimRange,
    Lend,
    RangeEnded,
    ReportPage,
    RunRange,
    StartChild,
    StopChildren,
    TallyResult,
    Withdraw,
)
from fanfold.core.tally.state import Range, Tally


def ingest(result: TallyResult, tally: Tally | None) -> list[TallyResult]:
    if isinstance(result, Lend):
        return [result] if tally is None or result.terms.epoch >= tally.epoch else []
    if tally is None:
        return []
    match result:
        case ClaimRange(number, token, now):
            claimed = tally.ranges.get(number)
            if claimed and claimed.token:
                lost = claimed.token != token and claimed.until <= now
                return [BreakRange(number)] if lost else []
            counts = claimed is not None
        case RangeEnded(number, token):
            counts = number in tally.ranges and tally.ranges[number].token == token
        case BreakRange(number):
            counts = number in tally.ranges
        case ChildEnded(place, epoch, errors):
            # A success is kept across redrives. A failure from before one is about to run again.
            fresh = errors is None or epoch >= tally.epoch
            counts = fresh and place in tally.solo and place not in tally.ended
        case Withdraw(place):
            counts = place not in tally.solo | tally.ended
        case Acknowledged(report):
            counts = report > tally.acknowledged
    return [result] if counts else []


def evolve(tally: Tally | None, event: TallyResult) -> Tally | None:
    if isinstance(event, Lend):
        return _advance(_lend(tally, event.terms))
    assert tally is not None
    match event:
        case ClaimRange(number, token, _, until):
            claimed = Range(tally.ranges[number].places, token, until)
            return replace(tally, ranges={**tally.ranges, number: claimed})
        case RangeEnded():
            return _advance(_end_range(tally, event))
        case BreakRange(number):
            return _advance(_go_solo(tally, tally.ranges[number].places, without=number))
        case ChildEnded(place, _, errors):
            child = Places.of([place])
            tally = replace(
                tally,
                waiting=tally.waiting - child,
                started=tally.started - child,
                ended=tally.ended | child,
                failed=tally.failed if errors is None else {**tally.failed, place: errors},
            )
            return _advance(tally)
        case Withdraw(place):
            return _advance(_go_solo(tally, Places.of([place])))
        case Acknowledged(report):
            return replace(tally, acknowledged=report)


def pending(tally: Tally | None) -> Iterator[Action]:
    if tally is None:
        return
    if tally.report > tally.acknowledged:
        yield ReportPage(f"report:{tally.report}", Transition.JOINS)
    for number, (places, token, until) in tally.ranges.items():
        queue = tally.lane_of(next(iter(places))).queue if places else Transition.PAGES
        yield RunRange(f"range:{number}", queue, until, token != "", number=number)
    if not tally.closed:
        for lane in tally.lanes:
            for place in tally.started & lane.places:
                begun = place in tally.promoted
                yield StartChild(f"start:{tally.epoch}:{place}", lane.queue, 0, begun, place=place)
    elif tally.started:
        # A range that ends after the closing may leave one more solo, so the id counts ranges.
        yield StopChildren(f"stop:{tally.epoch}:{len(tally.ranges)}", Transition.CANCELS)


def _lend(tally: Tally | None, terms: Tally) -> Tally:
    everyone = Places.span(terms.size)
    if tally is None:
        return replace(terms, waiting=everyone)
    if terms.epoch > tally.epoch:
        kept = tally.succeeded
        # Ranges are left over only if the parent gave up on this page; they may have made rows.
        left_over = Places.of(place for each in tally.ranges.values() for place in each.places)
        return replace(
            terms,
            solo=tally.solo | left_over | (terms.solo - kept),
            waiting=everyone - kept,
            ended=kept,
            next_range=tally.next_range,
            report=tally.report,
            acknowledged=tally.report,
        )
    if tally.need == 0 and tally.report == tally.acknowledged:
        # The parent still holds the page open, so it may have missed the end.
        return _tell(tally)
    return replace(tally, lent=max(tally.lent, terms.lent), closed=tally.closed or terms.closed)


def _end_range(tally: Tally, end: RangeEnded) -> Tally:
    places = tally.ranges[end.number].places
    ended, promoted = (end.succeeded | end.failed) & places, end.promoted & places
    pace = end.pace or tally.pace
    return replace(
        tally,
        ranges={number: each for number, each in tally.ranges.items() if number != end.number},
        ended=tally.ended | ended,
        failed={**tally.failed, **dict.fromkeys(end.failed & places, 1)},
        solo=tally.solo | promoted,
        promoted=tally.promoted | promoted,
        started=tally.started | promoted,
        waiting=tally.waiting | (places - ended - promoted),
        pace=doubtful_pace(pace, len(ended)) if promoted and tally.doubtful else pace,
        doubtful=bool(promoted),
    )


def _go_solo(tally: Tally, places: Places, without: int | None = None) -> Tally:
    ranges = {
        number: each._replace(places=each.places - places)
        for number, each in tally.ranges.items()
        if number != without and (each.token or each.places - places)
    }
    return replace(tally, ranges=ranges, solo=tally.solo | places, waiting=tally.waiting | places)


def _advance(tally: Tally) -> Tally:
    tally = _drop(tally) if tally.closed else _dispatch(tally)
    return _tell(tally) if _has_news(tally) else tally


def _has_news(tally: Tally) -> bool:
    """Whether to report to the parent, whose one row all its pages write."""
    told_held, told_ended = min(tally.lent, tally.told_need), tally.size - tally.told_need
    finished = tally.need == 0 and tally.told_need != 0
    failing = tally.reports_failures and len(tally.failed) != tally.told_failed
    has_spare_slots = told_held - tally.held >= tally.step
    overcounted = tally.splits and is_overcounted(tally.held, told_held)
    short_of_slots = bool(tally.waiting) and not tally.capped
    asks = short_of_slots and asks_for_more(tally.lent, len(tally.ended), told_ended)
    return finished or failing or has_spare_slots or overcounted or asks


def _tell(tally: Tally) -> Tally:
    told_failed = len(tally.failed)
    return replace(tally, told_need=tally.need, told_failed=told_failed, report=tally.report + 1)


def _drop(tally: Tally) -> Tally:
    """Ends what has not started. A claimed range ends by itself, and a solo must be stopped."""
    unclaimed = (place for each in tally.ranges.values() if not each.token for place in each.places)
    dropped = (tally.waiting - tally.solo) | Places.of(unclaimed)
    return replace(
        tally,
        ranges={number: each for number, each in tally.ranges.items() if each.token},
        waiting=Places(),
        started=tally.started | (tally.waiting & tally.solo),
        ended=tally.ended | dropped,
        dropped=tally.dropped | dropped,
    )


def _dispatch(tally: Tally) -> Tally:
    """Fills each free slot with a range or a solo child, in the order of the split."""
    waiting, started = tally.waiting, tally.started
    ranges, number = dict(tally.ranges), tally.next_range
    while waiting and len(ranges) + len(started) < tally.lent:
        place = next(iter(waiting))
        size = range_size(tally.pace, tally.size, len(waiting), tally.lent)
        if place in tally.solo or size == 1:
            taken = Places.span(1, start=place)
            started |= taken
        else:
            taken = ((waiting & tally.lane_of(place).places) - tally.solo).first(size)
            ranges[number] = Range(taken)
            number += 1
        waiting -= taken
    solo = tally.solo | started
    return replace(
        tally, waiting=waiting, solo=solo, started=started, ranges=ranges, next_range=number
    )


MANAGER = ProcessManager[TallyResult, Tally | None, TallyResult, Action](
    None, ingest, evolve, pending
)
