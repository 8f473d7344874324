"""Advice that would be wrong for the other files of a call, or for a redrive, says so."""

import pytest

from fanfold import PermanentError
from fanfold.sources import csv_chunks, jsonl_chunks, list_objects


@pytest.mark.parametrize(
    ("chunks", "data", "advice"),
    [
        (csv_chunks, b"name,n\nM\xfcller,1\n", "only the files that have it"),
        (csv_chunks, b"a,b\n1,2\n3,4\nTotal\n", "start a new run"),
        (jsonl_chunks, b'{"a": 1}\n5\n', "start a new run"),
    ],
)
def test_an_option_is_advised_with_its_reach(tmp_path, chunks, data, advice):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(PermanentError, match=advice):
        [list(chunk.rows()) for chunk in chunks(tmp_path / "file")]


@pytest.mark.parametrize("match", ["*.{csv,gz}", ["*.csv", "*.gz"]])
def test_several_patterns_are_refused_and_do_not_list_nothing(tmp_path, match):
    with pytest.raises(PermanentError, match="once for each"):
        list(list_objects(tmp_path, match=match))
