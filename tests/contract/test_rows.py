from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from botocore.exceptions import ClientError

from fanfold.engine.store.ports import MAX_ROW_BYTES, Index, Key, Row, Stale

KEY = Key("acme#p", "s")


@pytest.fixture
def rows(ports):
    return ports.rows


def row(sort="s", partition=KEY.partition, body="{}", **fields):
    return Row(Key(partition, sort), "thing", body, **fields)


def sorts(found):
    return [each.key.sort for each in found]


def test_a_row_comes_back_as_it_went_in(rows):
    full = row(
        body='{"text": "naïve 𝄞 \\u0000"}',
        writer="0123456789",
        outbox='["acme","",[]]',
        indexes={index: Key(f"é#{index}", "001") for index in Index},
        expires=4_000_000_000,
        format=7,
    )
    for each in full, row("bare"):
        assert rows.get(each.key) is None
        rows.put(each)
        assert rows.get(each.key) == each


def test_a_write_replaces_the_whole_row(rows):
    rows.put(row(writer="a", expires=4_000_000_000, indexes={Index.DUE: Key("due", "1")}))
    rows.put(row(version=2))
    assert rows.get(KEY) == row(version=2)
    assert rows.indexed(Index.DUE, "due", before="~", limit=9, descending=False) == []


@pytest.mark.parametrize("version", [1, 2, 4])
def test_a_stale_write_changes_nothing_and_gets_the_current_row(rows, version):
    rows.put(row())
    rows.put(current := row(version=2, writer="winner"))
    with pytest.raises(Stale) as stale:
        rows.put(row(version=version, writer="loser"))
    assert stale.value.current == rows.get(KEY) == current


def test_a_deleted_row_cannot_be_updated_but_can_be_made_again(rows):
    rows.put(row())
    rows.delete(KEY)
    rows.delete(KEY)
    with pytest.raises(Stale) as stale:
        rows.put(row(version=2))
    assert stale.value.current is None
    rows.put(row())


def test_racing_writers_lose_no_update(rows):
    rows.put(row(body="0"))

    def add_one(_):
        seen = rows.get(KEY)
        while True:
            try:
                return rows.put(
                    replace(seen, body=str(int(seen.body) + 1), version=seen.version + 1)
                )
            except Stale as stale:
                seen = stale.current

    with ThreadPoolExecutor(6) as writers:
        list(writers.map(add_one, range(24)))
    assert rows.get(KEY).body == "24"


def test_the_two_tables_are_apart(ports):
    ports.definitions.put(row())
    assert (ports.rows.get(KEY), ports.definitions.get(KEY)) == (None, row())


def test_a_row_past_the_size_limit_is_refused(rows):
    rows.put(row("fits", body="x" * (MAX_ROW_BYTES - 10_000)))
    with pytest.raises((ValueError, ClientError)):
        rows.put(row(body="é" * (MAX_ROW_BYTES // 2)))
    assert rows.get(KEY) is None


def test_many_rows_are_read_past_one_batch(rows):
    stored = [row(f"{number:03}") for number in range(0, 230, 10)]
    for each in stored:
        rows.put(each)
    keys = [Key(KEY.partition, f"{number:03}") for number in range(230)]
    assert rows.get_many(keys + keys[:3]) == {each.key: each for each in stored}
    assert rows.get_many([]) == {}


@pytest.mark.parametrize(
    ("prefix", "after", "limit", "expected"),
    [
        ("", "", None, ["B", "a", "b", "b#1", "b#2", "b#é", "c"]),
        ("b#", "", None, ["b#1", "b#2", "b#é"]),
        ("b", "b", 2, ["b#1", "b#2"]),
        ("b#", "b#1", None, ["b#2", "b#é"]),
        ("b#", "b#15", None, ["b#2", "b#é"]),
        ("b#", "a", 1, ["b#1"]),
        ("b#", "c", None, []),
        ("", "b#é", None, ["c"]),
        ("", "", 0, []),
    ],
)
def test_a_query_is_in_order_and_within_its_bounds(rows, prefix, after, limit, expected):
    for sort in "c", "b#é", "b#2", "b#1", "b", "a", "B":
        rows.put(row(sort))
    rows.put(row("b#1", partition="acme#p2"))
    assert sorts(rows.query(KEY.partition, prefix, after=after, limit=limit)) == expected


def test_a_query_goes_on_past_a_megabyte(rows):
    for sort in "abcdefg":
        rows.put(row(sort, body="x" * 350_000))
    assert sorts(rows.query(KEY.partition)) == list("abcdefg")
    assert sorts(rows.query(KEY.partition, limit=5)) == list("abcde")


def test_an_index_holds_only_the_rows_that_entered_it(rows):
    for number in range(1, 6):
        rows.put(row(f"r{9 - number}", indexes={Index.LIST: Key("runs", str(number))}))
    rows.put(row("elsewhere", indexes={Index.LIST: Key("other", "1"), Index.DUE: Key("runs", "1")}))
    rows.put(row("nowhere"))

    def look(before, limit, descending):
        hits = rows.indexed(Index.LIST, "runs", before=before, limit=limit, descending=descending)
        return [(position, key.sort) for position, key in hits]

    assert look("4", 9, False) == [("1", "r8"), ("2", "r7"), ("3", "r6")]
    assert look("5", 2, True) == [("4", "r5"), ("3", "r6")]
    assert look("", 9, True) == []
