"""Paths and S3: listing, reading by range, and objects that change."""

import gzip
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from fanfold import PermanentError
from fanfold.sources import csv_chunks, list_objects
from fanfold.sources.objects import Snapshot

TABLE = b"a,b\n1,2\n3,4\n5,6\n"


class Disk:
    def __init__(self, write, root):
        self.put = lambda name, data: str(write(data, name))
        self.remove = lambda name: (root / name).unlink()
        self.make_folder = lambda name: (root / name).mkdir()
        self.root = str(root)


class S3:
    root = "s3://lake"

    def __init__(self, bucket):
        self.bucket = bucket

    def put(self, name, data):
        self.bucket.put_object(Key=name, Body=data)
        return f"{self.root}/{name}"

    def make_folder(self, name):
        self.put(f"{name}/", b"")

    def remove(self, name):
        self.bucket.Object(name).delete()


@pytest.fixture(params=["disk", "s3"])
def home(request, write, tmp_path):
    return S3(request.getfixturevalue("bucket")) if request.param == "s3" else Disk(write, tmp_path)


def test_a_listing_is_sorted_filtered_and_resumes_anywhere(home, attempt):
    names = ["in/a-1.csv", "in/a.csv", "in/a/b.csv", "in/a/c.txt", "in/a0/é #?%20.csv"]
    urls = [home.put(name, TABLE) for name in names]
    home.put("in-old/z.csv", TABLE)
    folder = f"{home.root}/in"

    first = attempt()
    assert list(list_objects(folder, ctx=first)) == urls
    for done, cursor in enumerate(first.checkpoints, 1):
        assert list(list_objects(folder + "/", ctx=attempt(cursor))) == urls[done:]
    assert list(list_objects(folder, match="*.txt")) == [urls[3]]
    assert list(list_objects(urls[1])) == [urls[1]]
    assert len(list(csv_chunks(list_objects(folder)))) == 5


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_byte_is_fetched_once_by_the_splitter_and_at_most_once_more(home, pack, monkeypatch):
    noise = random.Random(1)
    cells = [noise.randbytes(500).hex() for _ in range(2000)]
    data = pack("\n".join(["a", *cells]).encode())
    url = home.put("data", data)
    fetched, read = [], Snapshot.read

    def counted(self, start, end):
        fetched.append(end - start)
        return read(self, start, end)

    monkeypatch.setattr(Snapshot, "read", counted)
    assert [row["a"] for chunk in csv_chunks(url, 200_000) for row in chunk.rows()] == cells
    assert sum(fetched) < len(data) * (2 if pack is bytes else 1) + 100


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_object_that_changes_is_an_error(home, attempt, pack):
    url = home.put("data", pack(TABLE))
    first = attempt()
    chunk, *_ = csv_chunks(url, 1, ctx=first)

    home.put("data", pack(TABLE + b"7,8\n"))
    with pytest.raises(PermanentError, match="data changed"):
        list(chunk.rows())
    with pytest.raises(PermanentError, match="data changed"):
        list(csv_chunks(url, 1, ctx=attempt(first.checkpoints[0])))

    home.remove("data")
    with pytest.raises(PermanentError, match="removed"):
        list(chunk.rows())


def test_an_object_that_changes_while_it_is_split_is_an_error(home):
    chunks = csv_chunks(home.put("data", TABLE * 50_000), 1000)
    next(chunks)
    home.put("data", TABLE)
    with pytest.raises(PermanentError, match="changed"):
        list(chunks)


def test_a_rewrite_that_keeps_size_and_time_is_noticed(write):
    path = write(TABLE)
    before = path.stat()
    [chunk] = csv_chunks(path)
    write(TABLE.replace(b"3", b"9"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(PermanentError, match="changed"):
        list(chunk.rows())


def test_a_missing_object_or_a_folder_is_named(home):
    with pytest.raises(PermanentError, match=r"nothing\.csv does not exist"):
        list(csv_chunks(f"{home.root}/nothing.csv"))
    with pytest.raises(PermanentError, match="list_objects"):
        list(csv_chunks(home.root))
    home.put("in/a.csv", TABLE)
    with pytest.raises(PermanentError, match="in is a folder"):
        list(csv_chunks(f"{home.root}/in"))
    with pytest.raises(PermanentError, match="does not exist"):
        list(list_objects(f"{home.root}-missing"))


@pytest.mark.parametrize("name", ["sales/day=1", "sales/day=1/", "sale", "sales/day=10/a"])
def test_the_start_of_a_name_is_not_a_name(home, name):
    home.put("sales/day=10/a.csv", TABLE)
    with pytest.raises(PermanentError, match="does not exist"):
        list(list_objects(f"{home.root}/{name}"))
    assert list(list_objects(f"{home.root}/{name}", missing_ok=True)) == []


@pytest.mark.parametrize("missing_ok", [False, True])
def test_a_wildcard_is_refused_unless_it_is_in_the_name(home, missing_ok):
    url = home.put("in/a*.csv", TABLE)
    assert list(list_objects(url, missing_ok=missing_ok)) == [url]
    for pattern in ("in/*.csv", "*/", "i?"):
        with pytest.raises(PermanentError, match=r"Wildcards.*match="):
            list(list_objects(f"{home.root}/{pattern}", missing_ok=missing_ok))


def test_a_folder_with_nothing_to_list_is_empty(home):
    home.make_folder("empty")
    home.put("empty-not/a.txt", TABLE)
    assert list(list_objects(f"{home.root}/empty")) == []
    assert list(list_objects(home.root, match="*.csv")) == []
    with pytest.raises(PermanentError, match="own name"):
        list(list_objects(home.root, match="empty-not/*.txt"))


def test_markers_of_s3_folders_are_not_files(bucket):
    assert list(list_objects("s3://lake")) == []
    for key in ("logs/", "logs/a", "logs/b/", "logs/c_$folder$"):
        bucket.put_object(Key=key, Body=b"")
    assert list(list_objects("s3://lake", hidden=True)) == ["s3://lake/logs/a"]
    assert list(list_objects("s3://lake/logs/c")) == []
    with pytest.raises(PermanentError, match="does not exist"):
        list(list_objects("s3://no-such-lake/logs", missing_ok=True))


def test_hidden_files_and_side_files_are_left_out(home):
    own = ["_2027.csv", "_old/a.csv", "_started_2027.csv", "_temporary.csv", "a.csv", "~a.csv"]
    side = [
        *(
            "_temporary/0/a.csv",
            "x/.ipynb_checkpoints/a.csv",
            "__MACOSX/a.csv",
            "_delta_log/0.json",
        ),
        *("_SUCCESS", "_committed_42", ".a.csv.crc", "._a.csv", "~$a.csv", "a.csv~", "Thumbs.db"),
    ]
    urls = {name: home.put(f".cache/in/{name}", TABLE) for name in own + side}
    folder = f"{home.root}/.cache/in"
    assert list(list_objects(folder)) == [urls[name] for name in own]
    assert list(list_objects(folder, hidden=True)) == sorted(urls.values())
    # What is asked for by name is listed.
    assert list(list_objects(f"{folder}/_temporary")) == [urls["_temporary/0/a.csv"]]
    assert list(list_objects(urls["._a.csv"])) == [urls["._a.csv"]]
    assert list(list_objects(folder, match="_SUCCESS")) == [urls["_SUCCESS"]]


def test_a_linked_folder_is_listed_once(write, tmp_path, attempt):
    write(TABLE, "in/may/a.csv")
    write(TABLE, "archive/b.csv")
    links = {
        "in/latest": "in/may",
        "in/loop": "in",
        "in/up": ".",
        "in/old": "archive",
        "in/older": "archive",
        "archive/back": "in",
        "archive/again": "archive",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    first = attempt()
    urls = list(list_objects(tmp_path / "in", ctx=first))
    assert urls == [str(tmp_path / "in" / name) for name in ("may/a.csv", "old/b.csv")]
    assert list(list_objects(tmp_path / "in", ctx=attempt(first.checkpoints[-1]))) == []


def test_a_broken_link_to_a_wanted_file_is_an_error(tmp_path):
    (tmp_path / "a.csv").symlink_to(tmp_path / "unmounted" / "a.csv")
    assert list(list_objects(tmp_path, match="*.txt")) == []
    with pytest.raises(PermanentError, match=r"a\.csv is a link"):
        list(list_objects(tmp_path))


@pytest.mark.parametrize(
    ("url", "cause"), [("ftp://host/a.csv", "neither a path"), (Path("s3://lake/a"), "in a str")]
)
def test_other_urls_are_refused(url, cause):
    with pytest.raises(PermanentError, match=cause):
        list(csv_chunks(url))


def test_a_chunk_of_a_relative_path_is_read_from_any_folder(write, monkeypatch):
    monkeypatch.chdir(write(TABLE).parent)
    [chunk] = csv_chunks("data.csv")
    monkeypatch.chdir("..")
    assert len(list(chunk.rows())) == 3


def test_paths_need_no_boto3(write):
    script = (
        "import sys; from fanfold.sources import csv_chunks;"
        "list(next(csv_chunks(sys.argv[1])).rows()); assert 'botocore' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, write(TABLE)], check=True)
