"""Options that can have no effect are refused, and their neighbours that have one are not."""

import json
import re
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanfold import App
from fanfold.adapters.clock import SkippingClock
from fanfold.adapters.local.home import LocalHome
from fanfold.core.definitions import Definition
from fanfold.core.refusals import Invalid
from fanfold.managers import ProcessManager
from fanfold.sdk.inline import InlineRunner
from fanfold.testing import Harness

FOLLOWS = {"predecessorProcessType": "load", "predecessorWhen": "SUCCESS"}


def work(*given):
    return None


def job():
    app = App("job")
    app.process("load").splitter(work)
    app.process("part", parent="load").executor(work)
    app.process("approve", external=True)
    return app


def from_file(folder, **types):
    (folder / "defs.json").write_text(json.dumps({"processMap": types}))
    return App("job", definitions=folder / "defs.json")


@dataclass(frozen=True)
class Mail:
    to: str


def send(mail: Mail):
    return None


def manager(app):
    rules = ProcessManager(0, lambda result, state: [], lambda state, event: state, lambda _: [])
    return app.manager("desk", rules, instance=str)


def both_kinds(app):
    node = app.process("node", leaf=True, max_concurrency=2)
    node.splitter(work)
    node.executor(work)


MISTAKES = {
    "max_concurrency= counts .* parent 'load', or .* limit=": lambda app: app.process(
        "x", parent="load", max_concurrency=5
    ).executor(work),
    "max_failures= counts .* attempts=": lambda app: app.process("x", max_failures=0),
    "on its parent, or set leaf= to false": lambda app: app.process(
        "x", external=True, max_concurrency=5
    ),
    "'part' is a leaf, .* parent= of 'x'.* after=": lambda app: app.process("x", parent="part"),
    "remove pool=": lambda app: app.process("x", external=True, pool="big"),
    "no backoff=: set timeout=": lambda app: app.process(
        "x", external=True, attempts=3, backoff=60
    ),
    "set max_concurrency= on its parent": lambda app: app.process(
        "x", external=True, limit=app.limit("api", concurrency=1)
    ),
    "'x' has one attempt": lambda app: app.process("x", attempts=1, backoff=60),
    "Mail in 'desk' has one attempt": lambda app: manager(app).action(attempts=1, backoff=9)(send),
    "external, so its executor would never": lambda app: app["approve"].executor(work),
    "external, so its aggregator would never": lambda app: app["approve"].aggregator(work),
    "leaf, so its aggregator would never": lambda app: app.process("x", leaf=True).aggregator(work),
    "not a leaf, so its executor": lambda app: app.process("x", leaf=False).executor(work),
    "leaf, so its splitter would never": both_kinds,
    "'lod', which is not defined: write 'load'": lambda app: app.subscriber(
        "ProcessCompleted", process="lod"
    )(work),
    "write 'approve'": lambda app: app.subscriber("WorkRequested", process="aprove")(work),
    "write 'part'": lambda app: manager(app).completion("parts")(work),
    "'part', which is not external": lambda app: app.subscriber("WorkRequested", process="part")(
        work
    ),
    "'Arrived', which is about no process": lambda app: app.subscriber("Arrived", process="load")(
        work
    ),
    "'ProcessCreate', which is about no": lambda app: app.subscriber(
        "ProcessCreate", process="load"
    )(work),
    "write 'ProcessCompleted'": lambda app: app.subscriber("ProcessComplete")(work),
    "process of the subscriber work": lambda app: app.subscriber(
        "ProcessCompleted", process=["load", "part"]
    )(work),
    "needs its event": lambda app: app.subscriber(work),
    "event 'files/arrived' needs a name": lambda app: app.subscriber("files/arrived")(work),
    "limit 'a/b' needs a name": lambda app: app.limit("a/b", concurrency=1),
}


@pytest.mark.parametrize("said", MISTAKES)
def test_an_option_with_no_effect_is_refused_with_what_was_meant(said):
    def build():
        app = job()
        MISTAKES[said](app)
        app.manifest()

    with pytest.raises(Invalid, match=said):
        build()


@pytest.mark.parametrize("name", ["lod", "laod", "loads", "loaf", "Load", "LOAD ", "lo-ad"])
def test_a_predecessor_that_is_a_slip_from_a_defined_type_is_refused(name):
    app = job()
    app.process("publish", after=name, when="success")
    with pytest.raises(Invalid, match=f"after= {name!r}, .* write 'load'"):
        app.manifest()


@pytest.mark.parametrize(
    ("defined", "elsewhere"),
    [
        ("import", "export"),
        ("load", "unload"),
        ("load", "load2"),
        ("stage1", "stage2"),
        ("stage_a", "stage_b"),
        ("stageA", "stageB"),
        ("nightly_load_eu", "nightly_load_us"),
        ("etl", "elt"),
    ],
)
def test_a_type_whose_work_is_done_elsewhere_need_not_be_defined(fanfold, defined, elsewhere):
    app, heard = App("job"), []
    app.process(defined).executor(work)
    app.process("publish", after=elsewhere, when="success").executor(lambda: "live")
    app.subscriber("ProcessCompleted", process=elsewhere)(lambda: heard.append(1))
    harness = fanfold(app)

    harness.trigger("ProcessCompleted", {"processType": elsewhere})

    assert ([run.output for run in harness.runs()], heard) == (["live"], [1])


def test_declaring_it_external_settles_a_name_that_only_looks_misspelt(fanfold):
    app = job()
    app.process("lead", external=True)
    app.process("publish", after="lead", when="success").executor(lambda: "live")
    harness = fanfold(app)

    harness.trigger("ProcessCompleted", {"processType": "lead"})

    assert [run.output for run in harness.runs()] == ["live"]


def test_a_type_may_be_both_kinds_where_an_external_splitter_chooses(fanfold):
    app = App("job")
    app.process("outside", external=True, leaf=False)
    node = app.process("node", leaf=True, max_concurrency=2)
    node.executor(lambda: "whole")
    node.splitter(lambda: [node.child()])
    node.aggregator(lambda outputs: list(outputs))
    harness = fanfold(app)
    run = harness.start("outside")

    children = [{"processType": "node"}, {"processType": "node", "leaf": False}]
    harness.report(run, "splitDone", subProcesses=children)

    assert [child.output for child in harness.children(run)] == ["whole", ["whole"]]


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"predecessorProcessType": "load"}, 'needs predecessorWhen: "SUCCESS"'),
        (FOLLOWS | {"predecessorWhen": None}, "needs predecessorWhen"),
        ({"predecessorArgs": "BOTH"}, "predecessorArgs, which needs predecessorProcessType"),
        ({"predecessorWhen": "ALWAYS"}, "predecessorWhen, which needs predecessorProcessType"),
        (FOLLOWS | {"predecessorProcessType": "Load"}, "predecessorProcessType 'Load', .* 'load'"),
        ({"parentProcessType": "load", "maxConcurrency": 5}, "is a leaf, and maxConcurrency"),
        ({"parentProcessType": "load", "maxFailures": 5}, "is a leaf, and maxFailures"),
        ({"external": True, "pool": "big"}, "remove pool,"),
    ],
)
def test_a_mistake_in_a_file_is_named_as_the_file_spells_it(tmp_path, members, said):
    with pytest.raises(Invalid, match=said):
        from_file(tmp_path, load={}, x=members).manifest()


@pytest.mark.parametrize(
    ("key", "value", "meant"),
    [
        ("maxConcurency", "5", "maxConcurrency"),
        ("max_concurancy", 5, "maxConcurrency"),
        ("concurrency", 5, "maxConcurrency"),
        ("retries", 0, "attempts"),
        ("maxRetries", 5, "attempts"),
        ("after", "load", "predecessorProcessType"),
        ("when", "success", "predecessorWhen"),
        ("receives", "output", "predecessorArgs"),
        ("parent", "load", "parentProcessType"),
        ("timeoutMs", 500, "timeout"),
        ("isLeaf", False, "leaf"),
        ("leef", False, "leaf"),
        ("conifg", {"dry": True}, "config"),
    ],
)
def test_a_key_that_stands_for_a_real_one_is_refused(tmp_path, key, value, meant):
    with pytest.raises(Invalid, match=f"defs.json has the unknown key '{key}': write '{meant}'"):
        from_file(tmp_path, load={}, x={key: value})


VALUES = FOLLOWS | {
    "leaf": True,
    "parentProcessType": "load",
    "predecessorArgs": "output",
    "config": {"a": 1},
    "external": True,
    "pool": "big",
    "attempts": 2,
    "backoff": 2,
    "timeout": 2.5,
    "maxConcurrency": 2,
    "maxFailures": 2,
    "limit": "api",
}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(key=st.sampled_from(sorted(VALUES)), place=st.integers(0, 30), slip=st.integers(0, 3))
def test_no_slip_of_one_letter_in_a_key_is_ignored(tmp_path_factory, key, place, slip):
    at = place % (len(key) - 1)
    before, one, two, after = key[:at], key[at], key[at + 1], key[at + 2 :]
    typed = before + [two, one + one + two, "z" + two, two + one][slip] + after
    if typed != key:
        with pytest.raises(Invalid, match=re.escape(f"{typed!r}: write {key!r}")):
            from_file(tmp_path_factory.getbasetemp(), x={typed: VALUES[key]})


def test_keys_of_the_users_own_are_ignored(tmp_path):
    own = {"lead": "Ada", "externalId": "J-7", "configUrl": "a.html", "x-timeout": 5, "retry": None}
    words = ["description", "owner", "name", "processType", "args", "comment", "team", "label"]
    app = from_file(tmp_path, x=own | dict.fromkeys(words, "text") | {"//attempts": 9})
    assert app["x"].definition == Definition()


@pytest.mark.parametrize(
    ("name", "fields", "said"),
    [
        ("part", {"max_concurrency": 5}, "maxConcurrency counts .* parent 'load'"),
        ("part", {"max_failures": 0}, "maxFailures counts"),
        ("part", {"leaf": False}, "executor would never run"),
        ("part", {"predecessor_args": "INPUT"}, "needs predecessorProcessType"),
        ("load", {"leaf": True}, "splitter would never run"),
        ("approve", {"pool": "big"}, "remove pool"),
        ("approve", {"parent_process_type": "part"}, "which is a leaf"),
        ("approve", FOLLOWS | {"predecessorProcessType": "lod"}, "write 'load'"),
    ],
)
def test_an_edit_is_held_to_the_same_rules(fanfold, name, fields, said):
    with pytest.raises(Invalid, match=said):
        fanfold(job()).configure(name, **fields)


@pytest.mark.parametrize(
    "fields", [{"predecessor_process_type": None}, {"external": True}, {"attempts": 1}]
)
def test_an_edit_may_leave_a_declared_option_with_nothing_to_do(fanfold, fields):
    app = job()
    app.process("x", after="load", when="success", pool="big", backoff=60).executor(work)
    harness = fanfold(app)

    harness.configure("x", **fields)

    assert dict(harness.engine.catalog.view("x")).items() >= fields.items()


def test_stored_definitions_that_break_the_rules_run_as_they_always_did():
    app = App("job")
    app.process("load", attempts=1).executor(lambda: 1 / 0)
    app.process("publish").executor(lambda: "live")
    stored = Definition.model_validate_json(
        '{"leaf": true, "predecessorProcessType": "load", "maxConcurrency": 5}'
    )
    manifest, clock = app.manifest(), SkippingClock()
    manifest.definitions["publish"] = stored

    with Harness(LocalHome(manifest, [InlineRunner(app, clock.now)], clock=clock)) as harness:
        harness.configure("load", config={"edited": True})
        assert [run.output for run in harness.successors(harness.run("load"))] == ["live"]
