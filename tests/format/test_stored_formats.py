import json
from dataclasses import replace

import pytest

from fanfold.engine.outbox import sweeper
from fanfold.engine.queries import crontab_views, trigger_views
from fanfold.engine.store import keys
from fanfold.engine.store.migrations import STEPS
from fanfold.engine.store.ports import FORMAT, Index, Key, Row
from fanfold.engine.triggers import inbox
from fanfold.models.requests import TriggerRequest
from tests.format.sample import FOLDER, LARGE, app


def restore(harness, version, change=lambda row: row):
    ports = harness.engine.ports
    for line in (FOLDER / f"format-{version}.jsonl").read_text().splitlines():
        [(name, saved)] = json.loads(line).items()
        if name == "time":
            harness.home.clock.shift += saved - ports.clock.now()
        elif name == "blob":
            ports.blobs.put(saved[0], saved[1].encode())
        else:
            indexes = {Index(index): Key(*entry) for index, entry in saved["indexes"].items()}
            row = replace(
                Row(**saved), key=Key(*saved["key"]), indexes=indexes, outbox="", version=1
            )
            getattr(ports, name).put(change(row))
    sweeper.recover(harness.engine)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_what_each_format_stored_opens_and_finishes(fanfold, version):
    acme = fanfold(app(mended=True)).as_tenant("acme")
    restore(acme, version)
    finish(acme)


def test_every_older_format_has_its_steps():
    assert list(STEPS) == list(range(1, FORMAT))


def test_rows_are_upgraded_through_each_step_as_they_are_read(fanfold, monkeypatch):
    """Two formats are made up before the first, each with another name for a field."""

    def renaming(old, new):
        return lambda state: {new if key == old else key: state[key] for key in state}

    def downgraded(row):
        sent, state = json.loads(row.body)
        if row.kind in ("process", "page"):
            state = renaming("scope", "oldest")(state)
        return replace(row, body=json.dumps([sent, state]), format=-1)

    for number, names in {-1: ("oldest", "older"), 0: ("older", "scope")}.items():
        monkeypatch.setitem(STEPS, number, dict.fromkeys(["process", "page"], renaming(*names)))
    acme = fanfold(app(mended=True)).as_tenant("acme")
    restore(acme, 1, downgraded)
    run = finish(acme)

    assert acme.engine.ports.rows.get(keys.process("acme", run.id)).format == FORMAT


def finish(acme):
    outside, run = acme.runs()

    assert (run.description, run.num_sub_processes, run.num_errors) == ("under way", 12, 1)
    assert [error.message for error in acme.wait(run).errors] == ["broken"]
    whole = [0, 1, 2, 3, LARGE, *range(5, 12)]
    assert acme.wait(acme.redrive(run)).output == whole
    assert [each.output for each in acme.successors(run)] == [whole]
    assert acme.children(run, key="k3")[0].output == [3, 2]

    repeat = acme.report(outside, "splitPartiallyDone", subProcesses=[], idempotency_key="7")
    assert (repeat.num_sub_processes, acme.process("c8").output) == (2, [8, 2])
    acme.report(outside, "splitDone")
    assert acme.report(outside, "aggregationDone").state == "PROCESSED"

    [letter] = acme.dead_letters()
    acme.replay(letter)
    again = TriggerRequest(event_id="Ping", idempotency_key="ping")
    assert inbox.submit(acme.engine, "acme", again) == letter.subject
    assert trigger_views.get(acme.engine, "acme", letter.subject).status == "DONE"
    assert [each.name for each in crontab_views.listing(acme.engine, "acme").items] == ["yearly"]
    return run
