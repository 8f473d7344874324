"""File sources in S3, read by splitters and executors in each home."""

import boto3
import pytest
from moto import mock_aws

from examples import nightly_feed
from fanfold import App, Context
from fanfold.sources import JsonlChunk, jsonl_chunks


@pytest.fixture
def start(home, monkeypatch):
    """`start(app, objects)` gives a `Harness`, with those objects in the bucket `shop`."""
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")

    def start(app, objects):
        harness = home(app)
        bucket = boto3.Session().resource("s3").create_bucket(Bucket="shop")
        for key, body in objects.items():
            bucket.put_object(Key=key, Body=body)
        return harness

    with mock_aws():
        yield start


def test_the_feed_counts_each_row_of_its_own_folder_once(start):
    objects = {
        "day=10/_2027.csv": b"sku,quantity\nnut,1,\nnut,2,\n",
        "day=10/excel.csv": "sep=;\r\nsku;quantity\r\nnut;4\r\n".encode("utf-16"),
        "day=10/pandas.csv": b",,sku,quantity,sku\n0,0,nut,8,x\n",
        "day=10/_temporary/0/copy.csv": b"sku,quantity\nnut,16\n",
    }
    harness = start(nightly_feed.app, objects)

    assert harness.run("feed", {"folder": "s3://shop/day=10"}).output == {"nut": 15}
    for folder in ("s3://shop/day=1", "s3://shop/day=10/*.csv"):
        [alert] = harness.successors(harness.run("feed", {"folder": folder}))
        assert (alert.process_type, "does not exist" in alert.output) == ("alert", True)


def test_a_firehose_file_is_split_and_resumed(start):
    app = App("events")
    whole = app.process("whole")
    part = app.process("part", parent=whole)
    whole.aggregator(lambda parts: list(parts))

    @whole.splitter
    def split(url: str, ctx: Context):
        for done, chunk in enumerate(jsonl_chunks(url, 14, ctx=ctx)):
            yield part.child(chunk)
            if ctx.attempt == 1 and done == 1:
                raise ConnectionError

    @part.executor
    def read(chunk: JsonlChunk):
        return [row["n"] for row in chunk.rows()]

    harness = start(app, {"events": b"".join(b'{"n":%d}' % n for n in range(6))})

    assert harness.run("whole", "s3://shop/events").output == [[0, 1], [2, 3], [4, 5]]
