import json
from importlib import import_module
from typing import get_type_hints

import pytest
from pydantic import BaseModel

from fanfold.api.server import serve
from fanfold.core.refusals import Invalid
from fanfold.engine.queries import crontab_views as stored
from fanfold.scaffold import generate
from fanfold.testing import run
from tests.scaffold.projects import (
    CRONTABS,
    DEFINITIONS,
    PROGRAMS,
    assert_tidy,
    call,
    commands,
    generate_from,
    imported,
)

FEED = {"folder": "inbox", "dry-run": False}


@pytest.fixture
def feeds(tmp_path):
    generate(tmp_path / "feeds", DEFINITIONS, CRONTABS)
    return tmp_path / "feeds"


def starting(**fields):
    return {"processDefName": "a"} | fields


def crontab(**fields):
    return {"name": "c", "cronExpression": "@daily", "payload": starting()} | fields


def test_an_unwritten_worker_fails_at_once_and_names_its_file(feeds):
    with imported(feeds) as (app, _):
        process = run(app, "manifest-check")

    file = "src/feeds_jobs/workers/manifest_check.py"
    assert process.errors[0].message == (
        f"The executor of 'manifest-check' is not implemented yet: write it in {file}."
    )
    assert process.attempt == 1
    assert (feeds / file).is_file()


def test_it_runs_once_its_workers_are_written_as_the_comments_suggest(feeds, fanfold):
    for file in (feeds / "src/feeds_jobs/workers").glob("[a-z]*.py"):
        text = file.read_text().replace("# yield", "yield").replace("child(...)", "child()")
        for old, new in {
            "path=...": "path='p'",
            "=...": "=1",
            'raise Unwritten("splitter"': "#",
            'raise Unwritten("aggregator"': "return list(outputs) #",
            'raise Unwritten("executor"': "return repr(args) #",
        }.items():
            text = text.replace(old, new)
        file.write_text(text)

    with imported(feeds) as (app, _):
        harness = fanfold(app)
        feed = harness.run("feed", FEED)
        successors = {each.process_type: each for each in harness.runs(predecessor_id=feed.id)}

        assert feed.output == [["ChunkInput(path='p', first_byte=1)"], "None"]
        assert harness.children(feed)[0].input == {"path": "p", "class": 1, "weight": 1.0}
        assert successors.keys() == {"approval", "notify"}
        assert successors["approval"].waiting.reason == "report"
        assert "input=FeedInput(folder='inbox', dry_run=False)" in successors["notify"].output


def test_a_failed_run_gives_its_successors_inputs_that_fit(feeds, fanfold):
    with imported(feeds) as (app, _):
        harness = fanfold(app)
        successors = harness.successors(harness.run("feed", FEED))

    codes = {each.process_type: each.errors[0].code for each in successors}
    assert codes == {"notify": "permanent", "retry feed": "permanent"}


@pytest.mark.parametrize(
    ("passed", "when", "own", "expected"),
    [
        ("INPUT", "ALWAYS", {}, lambda models: models.AInput),
        ("OUTPUT", "SUCCESS", {}, lambda models: models.AOutput),
        ("OUTPUT", "FAILURE", {}, lambda models: models.AOutput | None),
        ("OUTPUT", "SUCCESS", {"n": "int"}, lambda models: models.BInput),
        ("OUTPUT", "ALWAYS", {"n": "int"}, lambda models: models.BInput | None),
    ],
)
def test_a_successor_is_typed_by_what_it_receives(tmp_path, passed, when, own, expected):
    link = {"predecessorProcessType": "a", "predecessorArgs": passed, "predecessorWhen": when}
    types = {"b": link | {"inputFields": own}, "a": {"inputFields": {"id": "long"}}}
    project, _ = generate_from(tmp_path, types)

    with imported(project) as (_, models):
        worker = import_module("orders_jobs.workers.b").execute
        assert get_type_hints(worker)["args"] == expected(models)


def test_fields_come_from_the_top_and_from_inside_as_a_map_or_a_list(tmp_path):
    inside = [{"name": "n", "type": "Long"}, {"name": "ok", "type": "boolean"}]
    top = {"a": {"s": "String", "n": "int", "x": "double"}}
    project, _ = generate_from(tmp_path, {"a": {"inputFields": inside}}, inputFields=top)

    with imported(project) as (_, models):
        assert issubclass(models.AInput, BaseModel)
        kinds = {name: each.annotation for name, each in models.AInput.model_fields.items()}
    assert kinds == {"s": str, "n": int, "x": float, "ok": bool}


def test_a_deep_tree_may_be_listed_leaf_first(tmp_path):
    types = {f"level{n}": {"parentProcessType": f"level{n - 1}"} for n in range(30, 0, -1)}
    project, _ = generate_from(tmp_path, types | {"level0": {}, "childless": {"leaf": False}})

    with imported(project) as (app, _):
        workers = app.manifest().workers
    assert [name for name, roles in workers.items() if "executor" in roles] == ["level30"]
    assert_tidy(project)


def test_limits_pools_and_crontabs_are_set_up(feeds):
    with imported(feeds) as (app, _):
        manifest = app.manifest()
    environments = json.loads((feeds / "cdk.json").read_text())["context"]["environments"]

    assert manifest.limits.keys() == {"database"}
    assert manifest.workers["approval"] == ()
    assert [tuple(dict(each).values()) for each in manifest.crontabs] == [
        ("nightly", "0 30 2 * * ?", "feed", FEED, "default", "Europe/Paris", "SKIP"),
        ("weekly", "0 6 * * MON", "rebuild", None, "acme", "UTC", "ALLOW"),
    ]
    for each in ("dev", "prod", "emulator"):
        pools = {"default": {}, "import": {}, "slow": {"longRunning": True}}
        assert environments[each]["pools"] == pools


def test_the_readme_saves_a_crontab_that_code_cannot_declare(tmp_path, fanfold):
    wanted = crontab(
        name="-it's off",
        enabled=False,
        timezone="Asia/Tokyo",
        overlap="SKIP",
        headers={"x-team": "red = $blue"},
        tenant="acme",
        payload=starting(args=[1], description="Close the books"),
    )
    project, _ = generate_from(tmp_path, {"a": {}}, [wanted])

    with imported(project) as (app, _):
        engine = fanfold(app).engine
    with serve(lambda: engine, 0) as server:
        for words in commands(project, "Crontabs to save"):
            words[3:5] = "--url", server.url  # in place of the deployed environment
            call(PROGRAMS / words[0], *words[1:])

    (saved,) = stored.listing(engine, "acme").items
    assert saved.model_dump(mode="json").items() >= wanted.items()


NUMBER = {"inputFields": {"n": "int"}}
AFTER = {"predecessorProcessType": "a", "predecessorWhen": "ALWAYS"}


@pytest.mark.parametrize(
    ("types", "crontabs", "note"),
    [
        ({"a": {"limit": "db"}}, [], "The limit 'db'"),
        ({"a": {"timeout": 3600}}, [], "The pool 'default'"),
        ({"b": AFTER}, [], "'a', which is not defined here"),
        ({"a": {}, "b": AFTER | NUMBER}, [], "inputFields of 'b' are not used"),
        (
            {
                "a": {"inputFields": {"n": "string"}},
                "b": AFTER | NUMBER | {"predecessorArgs": "INPUT"},
            },
            [],
            "do not fit the input of 'b': check 'n'",
        ),
        ({"a": {}}, [crontab(headers={"x-team": "red"})], "'c' is disabled, has headers"),
        ({"a": {}}, [crontab(eventName="Tick", payload=1)], "sends another event"),
        ({"a": {}}, [crontab(payload=starting(description="Books"))], "or a description"),
        ({"a": {"owner": "b"}}, [], "'owner' of the process type 'a'"),
        ({"a": {}}, [crontab(owner="Ada")], "'owner' of the crontab 'c'"),
        ({"a": NUMBER}, [crontab(payload=starting(args={"n": 5.0}, n=6))], "'payload.n' of the"),
    ],
)
def test_what_would_surprise_later_is_noted(tmp_path, types, crontabs, note):
    project, (only,) = generate_from(tmp_path, types, crontabs)

    assert note in only
    assert_tidy(project)


@pytest.mark.parametrize(
    ("types", "crontabs", "cause"),
    [
        ({}, [], "defines no process type"),
        ({"a": {"parentProcessType": "b"}}, [], "parent 'b' .* is not defined"),
        ({"a": {"parentProcessType": "b"}, "b": AFTER}, [], "cycle"),
        ({"a": {"inputFields": {"day": "date"}}}, [], "'day' the type 'date'.* string, int"),
        ({"a": {"inputFields": {"": "int"}}}, [], "not usable text"),
        ({"a": {"inputFields": ["n"]}}, [], "inputFields of 'a' .* must be like"),
        ({"a": {}}, {"name": "c"}, "must be a JSON array"),
        ({"a": {}}, [crontab(), crontab()], "Crontab 2 .* second named 'c'"),
        ({"a": {}}, [crontab(cronExpression="* * * * * ?")], "Crontab 1 .* minute"),
        ({"a": {}}, [crontab(timezone="Mars/Olympus")], "Mars/Olympus"),
        ({"a": {}}, [crontab(enabled="no")], "enabled"),
        ({"a": {}}, [crontab(payload="a")], "payload must be an object"),
        ({"b": {}}, [crontab()], "no process type 'a'"),
        ({"a": {}, "b": {"predecessorProcessType": "a"}}, [], "needs predecessorWhen"),
        ({"a": {"leaf": True}, "b": {"parentProcessType": "a"}}, [], "'a' is a leaf, .* of 'b'"),
        ({"a": {"maxConcurrency": 5}}, [], "is a leaf, and maxConcurrency .* set leaf to false"),
        ({"a": {"parentProcesType": "b"}}, [], "'parentProcesType': write 'parentProcessType'"),
        ({"a": {"inputField": {"n": "int"}}}, [], "'inputField': write 'inputFields'"),
        ({"a": NUMBER}, [crontab()], "crontab 'c' do not fit the input of 'a': check 'n'"),
        ({"a": NUMBER}, [crontab(payload=starting(args={"n": 5.5}))], "check 'n'"),
        ({"a": {}}, [crontab(timezon="Asia/Tokyo")], "'timezon': write 'timezone'"),
        ({"a": {}}, [crontab(tennant="acme")], "'tennant': write 'tenant'"),
        ({"a": {}}, [crontab(disabled=True)], "'disabled': write 'enabled'"),
        ({"a": {}}, [crontab(args={"dry": True})], "'args': write 'payload'"),
        ({"a": {}}, [crontab(payload=starting(arg={"dry": True}))], "'arg': write 'args'"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_made(tmp_path, types, crontabs, cause):
    with pytest.raises(Invalid, match=cause):
        generate_from(tmp_path, types, crontabs)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ({"b": {"n": "int"}}, "inputFields for 'b', which is not in"),
        ({"a": {"n": "string"}}, "'n' two different types"),
        (["a"], "must map each process type"),
    ],
)
def test_fields_at_the_top_must_agree_with_the_definitions(tmp_path, top, cause):
    with pytest.raises(Invalid, match=cause):
        generate_from(tmp_path, {"a": NUMBER}, inputFields=top)
