import gzip
import json
import tracemalloc

import pytest

from fanfold import PermanentError
from fanfold.sources import JsonlChunk, jsonl_chunks

CLEAN = '{"name": "Zoë\u2028"}\n{"n": 123456789012345678901234567890}\n{"x": [0.1, null]}\n'
ROWS = [{"name": "Zoë\u2028"}, {"n": 123456789012345678901234567890}, {"x": [0.1, None]}]

SAME_ROWS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "joined files with boms": CLEAN.replace("\n", "\n\ufeff"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n \t\n"),
    "no last newline": CLEAN.rstrip("\n"),
    "end to end": CLEAN.replace("\n", ""),
    "end to end, in gzip": gzip.compress(CLEAN.replace("\n", "").encode()),
    "spaces and boms between": CLEAN.replace("\n", " \ufeff"),
    "some end to end": CLEAN.replace("\n", "", 1),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
}


def read(path, size=10, **options):
    chunks = jsonl_chunks(path, size=size, **options)
    sent = (JsonlChunk.model_validate_json(each.model_dump_json(), strict=True) for each in chunks)
    return [row for chunk in sent for row in chunk.rows()]


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("form", SAME_ROWS)
def test_forms_give_the_rows_of_a_clean_file(write, form, size):
    assert read(write(SAME_ROWS[form]), size) == ROWS


def test_another_encoding_is_refused_until_it_is_named(write):
    path = write(CLEAN.encode("utf-16-le"))
    with pytest.raises(PermanentError, match=r"line 1: .*encoding="):
        read(path)
    assert read(path, encoding="utf-16-le") == ROWS


@pytest.mark.parametrize(
    ("line", "cause"),
    [('{"a": ', "not JSON"), ("[1]", "not a JSON object"), ("[" * 100_000, "too deep")],
    ids=["cut short", "array", "deep"],
)
def test_a_bad_line_is_named_and_can_be_skipped(write, line, cause):
    path = write(f"{CLEAN}\n{line}\n", "data.jsonl")
    with pytest.raises(PermanentError, match=rf"data.jsonl, line 5: .*{cause}.*skip_invalid="):
        read(path)
    assert read(path, skip_invalid=True) == ROWS


def test_a_file_of_one_long_line_is_cut_in_bounded_memory(write):
    record = b'{"text": "}{%s"}' % (b"x" * 985)
    path = write(gzip.compress(record * 20_000, 1))
    tracemalloc.start()
    try:
        chunks = jsonl_chunks(path, 100 * len(record), max_row_size=2000)
        counts = [sum(1 for _ in chunk.rows()) for chunk in chunks]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert counts == [100] * 200
    assert peak < 4_000_000


@pytest.mark.parametrize("size", [1, 20, 1000])
def test_damage_in_a_long_line_spares_the_objects_around_it(write, size):
    path = write('{"n":1}{"n":2,}{"n":3}{}{"n":4}{"n":')
    with pytest.raises(PermanentError, match="line 1: this is not JSON"):
        read(path, size)
    assert read(path, size, skip_invalid=True) == [{"n": 1}, {"n": 3}, {}, {"n": 4}]


@pytest.mark.parametrize("skip_invalid", [False, True])
@pytest.mark.parametrize("count", [2, 20_000])
@pytest.mark.parametrize(
    "dump",
    [
        json.dumps,
        lambda rows: json.dumps(rows, indent=1),
        lambda rows: json.dumps({"": rows}, indent=1),
    ],
    ids=["array", "indented array", "indented object"],
)
def test_other_json_is_refused_and_never_skipped(write, dump, count, skip_invalid):
    with pytest.raises(PermanentError, match="jq -c") as refusal:
        read(write(dump([{"n": n} for n in range(count)])), skip_invalid=skip_invalid)
    assert "skip_" not in str(refusal.value)


def test_a_title_can_be_skipped(write):
    path = write("Export\n" + CLEAN)
    with pytest.raises(PermanentError, match=r"line 1: .*skip_lines="):
        read(path)
    assert read(path, skip_lines=1) == ROWS
