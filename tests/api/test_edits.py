"""An edit of a definition or a crontab takes effect, and loses nobody else's."""

from unittest.mock import patch

import pytest
from click.testing import CliRunner

from fanfold import App, Client, Context
from fanfold.cli.crontab import crontab
from fanfold.cli.definition import definition
from fanfold.client import ApiError
from fanfold.core.manifest import Manifest
from fanfold.core.refusals import Invalid
from fanfold.testing import Harness
from tests.api.sites import deployed

ALIKE = [(0, False), (1, True), (1, 1.0), (True, 1), ([{"a": 0}], [{"a": False}])]


def job(**declared):
    app = App("job")
    app.process("other").executor(lambda _: None)

    @app.process("work", **declared).executor
    def work(_, context: Context) -> str:
        return repr(context.config)

    return app


def command(site, group, *words):
    return CliRunner().invoke(group, [*map(str, words), "--url", site.url, "--tenant", site.tenant])


@pytest.mark.parametrize(("old", "new"), ALIKE)
def test_a_config_that_python_calls_equal_is_an_override(old, new):
    with deployed(job(config={"v": old})) as (site, _):
        assert site.start("work").output == repr({"v": old})
        assert site.client.update_definition("work", config={"v": new}).overridden == ["config"]
        assert site.start("work").output == repr({"v": new})
        site.client.update_definition("work", attempts=5)
        assert site.start("work").output == repr({"v": new})
        assert site.client.update_definition("work", config={"v": old}).overridden == ["attempts"]


def test_each_change_of_type_is_stored_in_both_homes(site):
    client = site.client
    made = client.create_crontab("c", "@yearly", event_name="Booked")
    for value in (0, False, 0.0, 1, True, 1.0):
        client.update_definition("setting", config={"v": [value]})
        assert repr(site.start("setting").output["config"]) == repr({"v": [value]})
        assert repr(client.update_crontab(made.id, payload=[value]).payload) == repr([value])
    client.delete_definition("setting")


def test_a_stale_delete_erases_no_override(site):
    client = site.client
    seen = client.update_definition("echo", attempts=5)
    newer = client.update_definition("echo", timeout=9)
    site.refused(409, "DELETE /definition/echo", headers={"If-Match": f'"{seen.version}"'})
    site.refused(400, "DELETE /definition/echo", headers={"If-Match": "soon"})
    with pytest.raises(ApiError, match="version"):
        client.delete_definition(seen)
    for words in (["delete", "echo"], ["update", "echo", "attempts=1"]):
        assert "version" in command(site, definition, *words, "--if-match", seen.version).output
    assert client.definition("echo") == newer
    assert command(site, definition, "delete", "echo", "--if-match", newer.version).exit_code == 0
    assert client.definition("echo").overridden == []


def test_a_version_does_not_come_back_with_its_name(local):
    client = local.client
    first = client.create_definition("again", external=True)
    client.delete_definition(first)
    second = client.create_definition("again", external=True, attempts=2)
    with pytest.raises(ApiError, match="version"):
        client.delete_definition(first)
    with pytest.raises(ApiError, match="version"):
        client.update_definition(first, timeout=5)
    assert client.definition("again") == second


def test_a_stale_delete_or_pause_erases_no_edit_of_a_crontab(site):
    client = site.client
    seen = client.create_crontab("c", "@yearly", 1, event_name="Booked")
    newer = client.update_crontab(seen, payload=2)
    with pytest.raises(ApiError, match="version"):
        client.delete_crontab(seen)
    with pytest.raises(ApiError, match="version"):
        client.update_crontab(seen, enabled=False)
    assert client.crontab(seen.id).payload == 2
    client.delete_crontab(seen.id, version=newer.version)
    site.refused(404, f"GET /crontab/{seen.id}")


def test_an_edit_across_a_deployment_keeps_the_new_code():
    with deployed(job(attempts=2, config={"a": 0, "b": 1})) as (site, deploy):
        client = site.client
        seen = client.update_definition("work", backoff=7)
        whole = site.ok("GET /definition/work")
        deploy(job(attempts=5, config={"a": False, "b": 1}))

        assert "config, attempts" in site.refused(409, "PUT /definition/work", whole)
        with pytest.raises(ApiError, match="code has changed the config"):
            client.update_definition(seen, config=seen.config | {"b": 2})
        edited = client.update_definition(seen, timeout=9)
        assert sorted(edited.overridden) == ["backoff", "timeout"]
        assert (edited.attempts, repr(edited.config["a"])) == (5, "False")


def test_a_predecessor_needs_a_choice_of_when(site):
    client, name = site.client, f"after-{site.tenant}"
    link = {"predecessorProcessType": "dated"}
    for line, body in [
        ("POST /definition", link | {"processType": name, "external": True}),
        ("PUT /definition/approval", link),
    ]:
        assert "SUCCESS, FAILURE or ALWAYS" in site.refused(400, line, body)
    assert site.ok("PUT /definition/receipt", link)["predecessorWhen"] == "SUCCESS"
    client.delete_definition("receipt")

    client.create_definition(name, external=True, predecessor_when="ALWAYS", **link)
    edited = client.update_definition(name, attempts=2)
    assert (edited.external, edited.predecessor_process_type) == (True, "dated")
    assert client.update_definition(name, predecessor_when="FAILURE").predecessor_when == "FAILURE"
    client.update_definition(name, predecessor_process_type=None)
    with pytest.raises(ApiError, match="predecessorWhen"):
        client.update_definition(name, **link)
    client.delete_definition(name)


def test_an_override_that_would_be_refused_today_is_read_run_and_deleted():
    with deployed(job()) as (site, _):
        site.client.update_definition("work", config={"v": 1})
        with patch.object(Manifest, "refuse_unservable", side_effect=Invalid("No effect.")):
            assert site.start("work").output == "{'v': 1}"
            site.client.delete_definition(site.client.definition("work"))


def test_links_that_a_deployment_broke_are_deleted_one_by_one():
    before = job()
    before.process("parent", external=True, leaf=False)
    with deployed(before) as (site, deploy):
        for name in ("work", "other"):
            site.client.update_definition(name, parent_process_type="parent")
        deploy(job())
        for name in ("work", "other"):
            site.client.delete_definition(name)
        assert [each.overridden for each in site.client.definitions()] == [[], []]


def test_the_harness_keeps_earlier_overrides_and_refuses_a_misspelt_one():
    with Harness.of(job()) as harness:
        harness.configure("work", config={"v": 1})
        harness.configure("work", attempts=1)
        assert harness.run("work").output == "{'v': 1}"
        with pytest.raises(ValueError, match="attempts"):
            harness.configure("work", atempts=2)


def test_the_command_line_changes_what_is_given_of_a_crontab_and_no_more(local):
    def edited(*words):
        assert command(local, crontab, *words).exit_code == 0
        (found,) = Client(local.url).crontabs()
        return found

    headers = ["--header", "x-a=1", "--header", "x-b=2", "--header", "x-auth-token=3"]
    edited("create", "c", "@yearly", "--type", "echo", "--args", 7, *headers)
    assert edited("update", "c", "--header", "X-B=4").headers == {"x-a": "1", "x-b": "4"}
    assert edited("update", "c", "--header", "x-a=").headers == {"x-b": "4"}
    assert edited("update", "c", "--type", "setting").payload["args"] == 7
    assert edited("update", "c", "--args", "null").payload["args"] is None
    assert edited("update", "c", "--event", "Other", "--payload", "null").payload is None
