"""Chunks and cursors as the first release stored them, for a folder that also held `_SUCCESS`."""

import json
from pathlib import Path

import pytest

from fanfold.sdk.values.encoder import encode
from fanfold.sources import CsvChunk, JsonlChunk, csv_chunks, jsonl_chunks, list_objects

STORED = json.loads(Path(__file__).with_name("stored_chunks.json").read_text())
FORMATS = {"csv": (CsvChunk, csv_chunks), "jsonl": (JsonlChunk, jsonl_chunks)}


@pytest.mark.parametrize("stored", STORED, ids=lambda stored: stored["text"])
def test_a_run_under_way_reads_the_same_rows_and_resumes(bucket, attempt, stored):
    bucket.put_object(Key="_SUCCESS", Body=b"")
    bucket.put_object(Key="data", Body=stored["text"].encode(stored["encoding"]))
    kind, source = FORMATS[stored["format"]]

    def split(cursor):
        chunks = source(list_objects("s3://lake"), 6, ctx=attempt(cursor), **stored["options"])
        return [encode(chunk, "A chunk") for chunk in chunks]

    chunks = map(kind.model_validate_json, stored["chunks"])
    assert [row for chunk in chunks for row in chunk.rows()] == stored["rows"]
    # The engine compares a retry's children with the stored ones as text.
    assert split(None) == stored["chunks"]
    assert split(stored["cursor"]) == stored["chunks"][1:]
