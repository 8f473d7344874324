from datetime import timedelta

import pytest

from examples.nightly_feed import app


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox" / "north.csv").write_text("sku,quantity\nnut,2\nbolt,3\n")
    return tmp_path / "inbox"


def test_the_feed_runs_each_night_and_publishes(fanfold, inbox):
    (inbox / "south.csv").write_text("\ufeffsku;quantity\r\nnut;5\r\n")
    local = fanfold(app)
    local.start_crontabs()

    local.advance(timedelta(days=1))

    [feed] = local.runs(process_type="feed")
    [publish] = local.successors(feed)
    assert feed.output == {"nut": 7, "bolt": 3}
    assert (publish.process_type, publish.output) == ("publish", {"products": 2, "units": 10})
    assert publish.trigger_id == feed.trigger_id is not None


def test_a_bad_row_raises_the_alert_and_publishes_nothing(fanfold, inbox):
    (inbox / "south.csv").write_text("sku,quantity\nnut,many\n")
    local = fanfold(app)

    [alert] = local.successors(local.run("feed", {"folder": "inbox"}))

    assert alert.process_type == "alert"
    assert "'quantity': 'many'" in alert.output


@pytest.mark.parametrize("content", [None, "", "sku,quantity\n"])
def test_a_feed_with_no_products_raises_the_alert(fanfold, inbox, content):
    (inbox / "north.csv").unlink()
    if content is not None:
        (inbox / "south.csv").write_text(content)
    local = fanfold(app)

    [alert] = local.successors(local.run("feed", {"folder": "inbox"}))

    assert alert.process_type == "alert"
    assert "no CSV file with a product" in alert.output


def test_each_file_counts_once_however_windows_names_it(fanfold, inbox):
    (inbox / "SOUTH.CSV").write_text("sku,quantity\nnut,5\n")
    (inbox / "._north.csv").write_text("sku,quantity\nnut,2\n")

    assert fanfold(app).run("feed", {"folder": "inbox"}).output == {"nut": 7, "bolt": 3}
