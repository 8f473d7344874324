"""Reads of a wide run: what they cost, and what the overviews say."""

from collections import Counter
from dataclasses import replace
from unittest.mock import Mock, patch

import pytest

from fanfold.engine.engine import Engine
from fanfold.engine.queries import overview
from tests.api.sites import local_site

WIDE = 100_000
FAILING = [7, 50_000, 50_001, 99_998]
STATES = ("succeeded", "failed", "cancelled", "running", "waiting")


@pytest.fixture(scope="module")
def site():
    with local_site() as site:
        yield site


@pytest.fixture(scope="module")
def narrow(site):
    return site.start("fan", {"size": 100, "failing": [7, 8, 9]})


@pytest.fixture(scope="module")
def wide(site):
    return site.start("fan", {"size": WIDE, "failing": FAILING})


def requests_for(site, path):
    """As DynamoDB would take them: a batch read holds a hundred keys."""
    warm = site.home.engine
    rows = Mock(wraps=warm.ports.rows)
    cold = Engine(replace(warm.ports, rows=rows), warm.manifest, warm.settings)
    with patch.object(site.home, "engine", cold):
        site.ok(f"GET {path}")
    return sum(
        -(-len(arguments[0]) // 100) if name == "get_many" else 1
        for name, arguments, _ in rows.method_calls
    )


def totals(child_map):
    return +Counter({s: sum(getattr(each, s) for each in child_map.buckets) for s in STATES})


@pytest.mark.parametrize(
    ("path", "most"),
    [
        ("/process/{}", 1),
        ("/process", 5),
        ("/process?parentId={}", 6),
        ("/process/{}/children?limit=1000", 25),
        ("/process/{}/children?state=PROCESSED_WITH_ERRORS", 12),
        ("/process/{}/children?state=EXECUTING", 1),
        ("/process/{}/children?key=99998", 15),
        ("/process/{}/errors", 12),
        ("/process/{}/causes", 13),
        ("/process/{}/map", 2),
        ("/process/{}/trace", 1),
    ],
)
def test_a_read_takes_few_requests_at_any_width(site, narrow, wide, path, most):
    assert requests_for(site, path.format(narrow.id)) <= most
    assert requests_for(site, path.format(wide.id)) <= most


def test_the_last_child_is_as_near_as_the_first(site, wide):
    (child,) = site.client.children(wide, key="99998")
    assert requests_for(site, f"/process/{child.id}") <= 6


def test_the_map_of_a_narrow_run_has_a_bucket_for_each_child(site, narrow):
    buckets = site.client.child_map(narrow).buckets
    assert [each.succeeded for each in buckets] == [n not in (7, 8, 9) for n in range(100)]
    assert site.client.children(narrow).page(1, buckets[8].cursor).items[0].key == "8"


def test_the_map_of_a_wide_run_leads_to_its_failures(site, wide):
    whole = site.client.child_map(wide, buckets=10)
    assert [each.failed for each in whole.buckets] == [1, 0, 0, 0, 0, 2, 0, 0, 0, 1]
    assert totals(whole) == {"succeeded": WIDE - 4, "failed": 4}
    assert all(each.exact for each in whole.buckets)

    middle = whole.buckets[5]
    failed = site.client.children(wide, state="PROCESSED_WITH_ERRORS").page(2, middle.cursor)
    assert [each.key for each in failed.items] == ["50000", "50001"]
    near = site.client.child_map(wide, first_page=middle.first_page, last_page=middle.first_page)
    assert [each.failed for each in near.buckets[:3]] == [1, 1, 0]


def test_a_map_with_too_much_to_read_is_a_sample_and_says_so(local, monkeypatch):
    monkeypatch.setattr(overview, "_TALLIES", 4)
    run = local.start("fan", {"size": 3_000, "failing": list(range(0, 1_500, 50))})
    first, second = local.client.child_map(run, buckets=2).buckets
    assert (first.failed, first.succeeded, first.exact) == (30, 1_470, False)
    assert (second.succeeded, second.exact) == (1_500, True)


@pytest.mark.parametrize("buckets", [2, 1_000])
def test_the_map_follows_a_run_through_a_cancel_and_a_redrive(local, buckets):
    client = local.client

    def counts():
        local.home.drain()
        return totals(client.child_map(run, buckets=buckets))

    client.update_definition("parcel", max_concurrency=3)
    run = local.start("parcel")
    client.report(run, "splitDone", sub_processes=[{"processType": "item"}] * 250)
    assert counts() == {"running": 3, "waiting": 247}
    first, second = client.children(run).page(2).items
    client.report(first, "doneSuccessfully")
    client.report(second, "doneWithErrors")
    assert counts() == {"succeeded": 1, "failed": 1, "running": 3, "waiting": 245}
    client.cancel(run)
    stopped = counts()
    assert (stopped["succeeded"], stopped["failed"] + stopped["cancelled"]) == (1, 249)
    client.redrive(run)
    assert counts() == {"succeeded": 1, "running": 3, "waiting": 246}


def test_errors_are_grouped_by_cause(site, wide):
    causes = site.client.causes(wide)
    assert (causes.examined, causes.num_errors, causes.next) == (4, 4, None)
    found = {cause.pattern: cause.count for cause in causes.items}
    assert found == {"Blade … is bent.": 2, "Blade … is missing.": 2}
    assert causes.items[0].example.message == "Blade 7 is bent."


def test_a_long_line_of_successors_is_cut_short_and_says_so(local):
    client, before = local.client, "archive"
    for number in range(25):
        before = client.create_definition(
            f"s{number}",
            predecessor_process_type=before,
            predecessor_args="INPUT",
            predecessor_when="ALWAYS",
        ).process_type
    first = local.start("echo")
    last = next(iter(client.processes()))
    assert last.process_type == "s24"
    for trace in (client.trace(first), client.trace(last)):
        assert (len(trace.predecessors + trace.successors), trace.truncated) == (20, True)
