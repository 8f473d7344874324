"""Chunks must add up to the standard library's reading of the whole file."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanfold import PermanentError
from fanfold.sources import csv_chunks, jsonl_chunks

quick = settings(max_examples=150, derandomize=True, database=None, deadline=None)

awkward = st.text('a1é😀 ,;\t"\r\n\u2028\x85', max_size=6)
sizes = st.integers(1, 60)
line_ends = st.sampled_from(["\n", "\r\n", "\r"])
storage = st.tuples(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("properties") / "data"

    def store(text, encoding="utf-8", packed=False):
        data = text.encode(encoding)
        path.write_bytes(gzip.compress(data) if packed else data)
        return path

    return store


def rows_of(chunks):
    return [row for chunk in chunks for row in chunk.rows()]


@quick
@given(
    st.lists(st.tuples(awkward, awkward, awkward)),
    st.sampled_from(",;\t"),
    line_ends,
    storage,
    sizes,
)
def test_any_table_is_read_back_and_resumes_anywhere(
    store, attempt, table, delimiter, end, storage, size
):
    def written(row):
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter).writerow(row)
        return line.getvalue().removesuffix("\r\n")

    text = end.join(map(written, ["abc", *table]))
    expected = list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter))
    path = store(text, *storage)

    def split(ctx):
        return list(csv_chunks(path, size, encoding=storage[0], keep_empty=True, ctx=ctx))

    first = attempt()
    chunks = split(first)
    assert rows_of(chunks) == expected
    for done, cursor in enumerate(first.checkpoints[:4], 1):
        assert split(attempt(cursor)) == chunks[done:]


@settings(quick, max_examples=400)
@given(st.text('a,"\r\n', max_size=40), sizes)
def test_any_jumble_of_quotes_is_read_or_refused_as_a_whole_file_is(store, body, size):
    chunks = csv_chunks(store("x,y\n" + body), size, delimiter=",", ragged="fit")
    try:
        rows = list(csv.reader(io.StringIO(body, newline=""), strict=True))
    except csv.Error:
        with pytest.raises(PermanentError, match="a quoted cell"):
            rows_of(chunks)
    else:
        kept = [row for row in rows if any(row if len(row) == 2 else map(str.strip, row))]
        assert rows_of(chunks) == [{"x": row[0], "y": [*row, ""][1]} for row in kept]


@quick
@given(
    st.lists(st.tuples(*[st.text('aN,"\\\r\n', max_size=5)] * 2)),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_NONE]),
    sizes,
)
def test_any_escaped_table_is_read_back(store, table, quoting, size):
    text = io.StringIO()
    csv.writer(text, escapechar="\\", doublequote=False, quoting=quoting).writerows(["ab", *table])
    chunks = csv_chunks(store(text.getvalue()), size, escape="\\", keep_empty=True)
    assert rows_of(chunks) == [{"a": a, "b": b} for a, b in table]


like_json = st.lists(st.sampled_from(["}{", *'a{}[]":, \\']), max_size=4).map("".join)


def objects_of(values):
    return st.dictionaries(like_json, values, max_size=3)


values = st.recursive(
    like_json, lambda inner: st.lists(inner, max_size=3) | objects_of(inner), max_leaves=4
)


@quick
@given(st.lists(objects_of(values), max_size=6), st.sampled_from([",:", (", ", ": ")]), sizes)
def test_any_objects_end_to_end_are_read_back_and_resume(store, attempt, rows, separators, size):
    path = store("".join(json.dumps(row, separators=separators) for row in rows))
    first = attempt()
    chunks = list(jsonl_chunks(path, size, ctx=first))
    assert rows_of(chunks) == rows
    for done, cursor in enumerate(first.checkpoints[:2], 1):
        assert list(jsonl_chunks(path, size, ctx=attempt(cursor))) == chunks[done:]


@quick
@given(st.lists(st.dictionaries(awkward, awkward | st.integers())), line_ends, storage, sizes)
def test_any_json_lines_are_read_back(store, rows, end, storage, size):
    path = store(end.join(json.dumps(row, ensure_ascii=False) for row in rows), *storage)
    assert rows_of(jsonl_chunks(path, size, encoding=storage[0])) == rows
