"""The S3 calls that sources make. boto3 is imported on the first of them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from fanfold.sdk.errors import PermanentError
from fanfold.sources.errors import missing, not_a_file

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

SCHEME = "s3://"

_GONE = {"404", "NoSuchKey", "NoSuchBucket"}
_CHANGED = {"412", "PreconditionFailed", "InvalidRange"}
_DENIED = {"403", "AccessDenied"}


def _client() -> "S3Client":
    # A client must not cross a fork, nor outlive the endpoint and credentials it was made for.
    settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    return _client_for(os.getpid(), settings)


@lru_cache(maxsize=1)
def _client_for(pid: int, settings: frozenset[tuple[str, str]]) -> "S3Client":
    import boto3

    # A session of its own, because boto3's default one is not safe across threads.
    return boto3.Session().client("s3")


def _parts(url: str) -> tuple[str, str]:
    # Not urlsplit: `?`, `#` and `%` are ordinary characters in a key.
    bucket, _, key = url.removeprefix(SCHEME).partition("/")
    return bucket, key


@contextmanager
def _explained(url: str) -> Iterator[None]:
    """Makes permanent what no retry would cure. Throttling and time-outs pass through."""
    from botocore.exceptions import ClientError, ParamValidationError

    try:
        yield
    except ParamValidationError as error:
        raise PermanentError(f"{url} is not of the form s3://bucket/key.") from error
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code")
        if code in _GONE:
            raise missing(url) from error
        if code in _DENIED:
            raise PermanentError(
                f"Access to {url} is denied. Grant it with bucket.grant_read(pool)."
            ) from error
        if code == "InvalidObjectState":
            raise PermanentError(f"{url} is archived. Restore it first.") from error
        raise


def describe(url: str) -> tuple[str, int]:
    """The object's ETag and size."""
    bucket, key = _parts(url)
    if not key or key.endswith("/"):
        raise not_a_file(url)
    client = _client()
    with _explained(url):
        try:
            head = client.head_object(Bucket=bucket, Key=key)
        except client.exceptions.ClientError as error:
            if error.response.get("Error", {}).get("Code") in _GONE and _is_folder(bucket, key):
                raise not_a_file(url) from error
            raise
    return head["ETag"], head["ContentLength"]


def read(url: str, etag: str, start: int, end: int) -> bytes | None:
    """The bytes from `start` up to `end`, or None if the object no longer has that ETag."""
    bucket, key = _parts(url)
    client = _client()
    with _explained(url):
        try:
            answer = client.get_object(
                Bucket=bucket, Key=key, IfMatch=etag, Range=f"bytes={start}-{end - 1}"
            )
        except client.exceptions.ClientError as error:
            if error.response.get("Error", {}).get("Code") in _GONE | _CHANGED:
                return None
            raise
        return answer["Body"].read()


def listing(url: str, after: str, enters: Callable[[str], bool]) -> Iterator[str] | None:
    """The objects in the folder `url`, else the one at `url`, or None if there is neither.

    They sort after `after`. `enters` says by its name whether to look in a folder.
    """
    bucket, key = _parts(url)
    name = key.removesuffix("/")
    with _explained(url):
        if not key or _is_folder(bucket, name):
            return _objects(url, f"{name}/" if key else "", after, enters)
        if _first_key(bucket, key) == key:
            return iter([url] if url > after else [])
    return None


def _first_key(bucket: str, prefix: str) -> str | None:
    # S3 may give an empty page that is not the last, as it does among many delete markers.
    paginator = _client().get_paginator("list_objects_v2")
    pages = paginator.paginate(Bucket=bucket, Prefix=prefix, PaginationConfig={"PageSize": 1})
    return next((entry["Key"] for page in pages for entry in page.get("Contents", [])), None)


def _is_folder(bucket: str, name: str) -> bool:
    """Whether there are keys in it, or a marker: the console's `name/`, or Hadoop's."""
    marker = f"{name}_$folder$"
    return _first_key(bucket, f"{name}/") is not None or _first_key(bucket, marker) == marker


def _objects(url: str, prefix: str, after: str, enters: Callable[[str], bool]) -> Iterator[str]:
    bucket, _ = _parts(url)
    paginator = _client().get_paginator("list_objects_v2")
    if after:
        pages = paginator.paginate(Bucket=bucket, Prefix=prefix, StartAfter=_parts(after)[1])
    else:
        pages = paginator.paginate(Bucket=bucket, Prefix=prefix)
    with _explained(url):
        for page in pages:
            for entry in page.get("Contents", []):
                *folders, name = entry["Key"].removeprefix(prefix).split("/")
                is_marker = not name or name.endswith("_$folder$")
                if not is_marker and all(map(enters, folders)):
                    yield f"{SCHEME}{bucket}/{entry['Key']}"
