"""Real `cdk deploy`s, driven by the API and the command line, with each Lambda held to its role.

The tests share one ministack and its stacks, and so one file. What must wait for a minute or a
lease is begun by the first fixtures, and looked at by the last tests.
"""

import json
import shutil
import signal
import sysconfig
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.cli.shell import Shell, assert_refused
from tests.dashboard.screen import launched, opened
from tests.ministack.app import trials as app
from tests.ministack.emulator import ACCOUNT, ROOT, eventually

TRIALS, WORDCOUNT = ("--env", "trials"), ("--env", "emulator")
APP = "app/trials.py"
WORKER = ("worker", APP, "--pool", "hours")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the app, and the repository's cdk.json with one more environment."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "app").mkdir()
    shutil.copy(app.__file__, folder / APP)
    settings = json.loads((ROOT / "cdk.json").read_text())
    settings["app"] = f'python3 "{ROOT / "infra" / "app.py"}"'
    settings["context"]["environments"]["trials"] = {
        "emulator": True,
        "retainData": False,
        "settings": {"lease": 20, "heartbeat": 4, "sweepInterval": 10},
        "pools": {"hours": {"longRunning": True, "environment": {"QUALITY": "high"}}},
    }
    (folder / "cdk.json").write_text(json.dumps(settings))
    return folder


@pytest.fixture(scope="module")
def trials(emulator, project):
    return emulator.deploy(APP, env="trials", cwd=project)


@pytest.fixture(scope="module")
def wordcount(emulator):
    return emulator.deploy("examples/wordcount.py")


@pytest.fixture(scope="module")
def fanfold(emulator, project):
    with Shell(project, environment=emulator.environment()) as shell:
        yield shell


@pytest.fixture(scope="module", autouse=True)
def smoke(trials, fanfold):
    return fanfold.spawn("smoke", "item", "--args", 1, "--tenant", "smoke", *TRIALS)


@pytest.fixture(scope="module", autouse=True)
def crontab(trials):
    payload = {"processDefName": "item", "args": 1}
    body = {"name": "minutely", "cronExpression": "* * * * *", "payload": payload}
    return trials.call("POST", "/crontab", body)


@pytest.fixture(scope="module", autouse=True)
def orphan(trials, fanfold, project):
    """A long leaf whose worker was killed."""
    run = trials.start("render", str(project / "rendered"))
    worker = fanfold.spawn(*WORKER, *TRIALS)
    worker.says("Rendering")
    worker.stop(signal.SIGKILL)
    return run


def sweep(deployed):
    """Now, rather than when its minute comes."""
    sweeper = deployed.resource("Lambda::Function", "Sweeper")
    assert "FunctionError" not in deployed.emulator.client("lambda").invoke(FunctionName=sweeper)


def logged(deployed):
    """The JSON lines of the stack's Lambdas."""
    pages = deployed.emulator.client("logs").get_paginator("filter_log_events")
    events = pages.paginate(logGroupName=deployed.resource("Logs::LogGroup", "Work"))
    lines = (line for each in events.search("events[].message") for line in each.splitlines())
    return [json.loads(line) for line in lines if line.startswith("{")]


def test_an_unsigned_request_is_refused(trials):
    assert trials.request("GET", "/process", signed=False).status == 403


def test_a_crash_and_a_hang_fail_only_their_own_leaves(trials):
    run = trials.ended(trials.start("batch", 40))
    children = trials.call("GET", f"/process/{run['id']}/children?limit=100")["items"]
    failed = {each["input"]: each for each in children if each["state"] != "PROCESSED"}

    assert (run["numErrors"], run["output"]) == (2, sum(range(40)) - app.CRASHES - app.HANGS)
    assert failed.keys() == {app.CRASHES, app.HANGS}
    assert "exited with status 3" in failed[app.CRASHES]["errors"][0]["message"]
    assert "5 s" in failed[app.HANGS]["errors"][0]["message"]
    assert [each["attempt"] for each in children if each["input"] not in failed] == [1] * 38


def test_a_large_value_passes_through_a_redrive_and_a_successor(trials):
    run = trials.ended(trials.start("double", "x" * 1_000_000))
    assert run["state"] == "PROCESSED_WITH_ERRORS"

    trials.call("PUT", "/definition/double", {"config": {"mended": True}})
    trials.call("POST", f"/process/{run['id']}/redrive")

    listing = f"/process?predecessorId={run['id']}"
    (successor,) = eventually(lambda: trials.call("GET", listing)["items"], "the successor")
    assert trials.ended(successor["id"])["output"] == 2_000_000
    assert "X-Amz-Signature" in trials.ended(run["id"])["outputUrl"]


def test_wordcount_agrees_with_an_independent_count(wordcount):
    folder = Path(sysconfig.get_path("stdlib"), "json")
    words = sum(len(file.read_bytes().split()) for file in folder.rglob("*.py"))
    run = wordcount.ended(wordcount.start("folder", str(folder)))
    assert (run["state"], run["output"]) == ("PROCESSED", words)


def test_two_environments_do_not_touch_each_other(trials, wordcount, crontab, orphan, tmp_path):
    own = wordcount.ended(wordcount.start("folder", str(tmp_path)))["id"]
    for deployed in trials, wordcount:
        deployed.call("POST", "/definition", {"processType": "twin", "config": {deployed.stack: 1}})

    for deployed in trials, wordcount:
        assert deployed.call("GET", "/definition/twin")["config"] == {deployed.stack: 1}
    assert trials.request("GET", f"/process/{own}").status == 404
    for path in f"/process/{orphan}", f"/crontab/{crontab['id']}", "/definition/double":
        assert (trials.request("GET", path).status, wordcount.request("GET", path).status) == (
            200,
            404,
        )
    assert {run["processType"] for run in wordcount.call("GET", "/process")["items"]} == {"folder"}


def test_an_operator_has_a_failure_explained_and_redrives_it(wordcount, fanfold):
    folder = fanfold.folder / "texts"
    args = ("--args", json.dumps(str(folder)))
    failed = fanfold("start", "folder", *args, "--watch", "--json", *WORDCOUNT)
    assert failed.returncode == 1, failed.stderr
    run = json.loads(failed.stdout)["id"]
    assert run in fanfold.ok("list", "--failed", *WORDCOUNT)
    assert f"{folder} is not a folder" in fanfold("show", run, *WORDCOUNT).stdout
    folder.mkdir()
    (folder / "a.py").write_text("one two three")
    assert fanfold.ok("redrive", run, "--watch", *WORDCOUNT) == "3\n"


def test_the_other_commands_reach_it_by_env_stack_and_url(wordcount, fanfold):
    fanfold.ok("crontab", "create", "yearly", "@yearly", "--type", "folder", *WORDCOUNT)
    eventually(lambda: "yearly" in fanfold.ok("crontab", *WORDCOUNT), "the crontab to be listed")
    assert "chunk" in fanfold.ok("definition", "--stack", wordcount.stack)
    assert fanfold.json("dead-letter", "--url", wordcount.url)["items"] == []


def test_a_run_fails_is_mended_and_is_redriven_in_the_browser(wordcount, fanfold):
    folder = fanfold.folder / "late"
    dashboard = fanfold.spawn("dashboard", *WORDCOUNT)
    link = dashboard.says(r"http://\S+\?token=\S+")
    with launched() as browser, opened(browser, link.partition("/?")[0], "acme") as screen:
        screen.page.goto(link)
        screen.visit("runs/new", type="folder")
        screen.button("JSON").click()
        screen.field("JSON").fill(json.dumps(str(folder)))
        screen.button("Start").click()
        screen.is_at("folder", "Failed")
        expect(screen.main).to_contain_text(f"{folder} is not a folder")

        folder.mkdir()
        (folder / "a.py").write_text("word " * 4_711)
        screen.confirm("Redrive")
        screen.is_at("folder", "Succeeded")
        screen.link("Values").click()
        expect(screen.card("Output")).to_contain_text("4711")
        expect(screen.link("Logs")).to_be_visible()
    assert dashboard.stop(signal.SIGTERM) == 0


def test_a_wrong_environment_or_pool_names_its_remedy(emulator, wordcount, fanfold, tmp_path):
    assert_refused(fanfold("list", "--env", "prdo"), "dev, prod, emulator")
    assert_refused(fanfold("list", "--env", "prod"), "cdk deploy -c env=prod")
    assert_refused(fanfold("worker", APP, "--pool", "default", *TRIALS), "hours", "long_running")
    elsewhere = {"context": {"environments": {"emulator": {"account": "1" * 12}}}}
    (tmp_path / "cdk.json").write_text(json.dumps(elsewhere))
    shell = Shell(tmp_path, environment=emulator.environment())
    assert_refused(shell("list", *WORDCOUNT), ACCOUNT, "AWS_PROFILE")


def test_a_long_running_pool_finishes_its_leaf_after_a_kill_and_a_drain(trials, fanfold, orphan):
    second = fanfold.spawn(*WORKER, "--grace", 0, *TRIALS)
    eventually(lambda: sweep(trials) or "Rendering" in second.stderr, "the lease to run out")
    assert second.stop(signal.SIGTERM) == 0

    # The third is a container: it has the stack's output as its variables.
    (variables,) = (value for key, value in trials.outputs.items() if "Environment" in key)
    with Shell(fanfold.folder / "app", environment=fanfold.environment) as container:
        container.environment |= json.loads(variables)
        third = container.spawn("worker", "trials.py", "--pool", "hours", "--grace", 600)
        line = json.loads(third.says(r".*Rendering.*"))
        third.process.terminate()
        third.says("Draining")
        (fanfold.folder / "rendered").touch()
        assert third.process.wait() == 0

    assert (line["tenant"], line["run_id"], line["attempt"]) == ("default", orphan, 2)
    # The kill cost an attempt. Giving the leaf back cost none.
    assert trials.ended(orphan)["output"] == [2, "high"]


def test_a_crontab_fires_and_its_runs_trace_leads_back(trials, crontab):
    listing = f"/trigger?crontabId={crontab['id']}&status=DONE"
    trigger, *_ = eventually(lambda: trials.call("GET", listing)["items"], "a firing")
    trials.call("PUT", f"/crontab/{crontab['id']}", crontab | {"enabled": False, "version": None})
    (run,) = trials.call("GET", f"/process?triggerId={trigger['id']}")["items"]
    trace = trials.call("GET", f"/process/{run['id']}/trace")
    assert (trace["trigger"]["id"], trace["crontab"]["name"]) == (trigger["id"], "minutely")
    assert trials.ended(run["id"])["output"] == 1


def test_the_smoke_test_passes_and_leaves_no_crontab(trials, smoke):
    assert smoke.process.wait() == 0, smoke.stdout + smoke.stderr
    assert [line.split()[0] for line in smoke.stdout.splitlines()] == ["ok"] * 5
    assert trials.call("GET", "/tenants/smoke/crontab")["items"] == []


def test_the_lambdas_write_json_logs_and_metrics(trials):
    lines = logged(trials)
    failures = [line for line in lines if line.get("message") == "Process failed"]
    assert {line["code"] for line in failures} == {"crash", "timeout", "permanent"}
    assert all(line["tenant"] and line["run_id"] and line["process_id"] for line in failures)
    (worker,) = (line for line in lines if line.get("message") == "Doubling" and line["mended"])
    assert worker["run_id"] in {line["run_id"] for line in failures}
    assert {"RunsStarted", "LeafDuration"} <= {name for line in lines for name in line}
    assert "{runId}" in trials.call("GET", "/info")["logsUrl"]


def test_no_lambda_failed_or_was_denied_anything(emulator, trials):
    """Before a stack is updated, when ministack kills the workers that it replaces."""
    assert trials.call("GET", "/dead-letter")["items"] == []
    log = (emulator.folder / "ministack.log").read_text()
    failed = [line for line in log.splitlines() if "AccessDenied" in line or "errorType" in line]
    assert failed == []
    # ministack may answer nobody while it deploys a stack.
    lines = [line for line in logged(trials) if line.get("exception_name") != "ReadTimeoutError"]
    troubled = {line["name"] for line in lines if line.get("level", "INFO") != "INFO"}
    assert troubled == {"fanfold.events"}


def test_new_code_is_deployed_in_the_middle_of_a_run(emulator, trials, project):
    run = trials.start("release", str(project / "deployed"))

    def under_way():
        children = trials.call("GET", f"/process/{run}/children")["items"]
        waits = [each["waiting"] and each["waiting"]["reason"] for each in children]
        return waits == [None, "worker", "retry"]

    eventually(under_way, "one leaf to end, one to run and one to wait")
    code = project / APP
    code.write_text(code.read_text().replace("VERSION = 1", "VERSION = 2"))
    emulator.deploy(APP, env="trials", cwd=project)
    (project / "deployed").touch()

    def swept_to_its_end():
        sweep(trials)
        return trials.call("GET", f"/process/{run}")["endedAt"] or time.sleep(2)

    eventually(swept_to_its_end, "the run to end")
    ended = trials.ended(run)
    assert (ended["state"], ended["numSubProcesses"]) == ("PROCESSED", 3)
    # The attempt under way ends on the old code, unless its instance was stopped.
    assert ended["output"].pop("during") in (1, 2)
    assert ended["output"] == {"before": 1, "after": 2, "aggregator": 2}
    assert "AccessDenied" not in (emulator.folder / "ministack.log").read_text()
    assert trials.call("GET", "/dead-letter")["items"] == []


def test_the_order_example_ships_one_and_refunds_one(emulator, wordcount):
    """Last, because it takes the place of the word count's app."""
    deployed = emulator.deploy("examples/orders.py")
    for order_id, item in (("1", "book"), ("2", "piano")):
        checkout = {"order_id": order_id, "items": [item, "pen"], "cents": 900}
        deployed.call("POST", "/manager/order/handle", {"type": "Checkout", "data": checkout})
        payment = {"order_id": order_id, "reference": "card", "cents": 900}
        deployed.call("POST", "/trigger", {"eventId": "PaymentReceived", "payload": payment})

    def have_ended():
        orders = deployed.call("GET", "/manager/order/instance")["items"]
        stages = {each["id"]: each["state"] and each["state"]["stage"] for each in orders}
        return stages == {"1": "shipped", "2": "refunded"}

    eventually(have_ended, "both orders to end")
    deployed.call("DELETE", "/manager/order/instance/2/snapshot")
    eventually(have_ended, "the snapshot to be rebuilt")

    events = deployed.call("GET", "/manager/order/instance/1/events")["items"]
    types = [each["type"] for each in events]
    # Results have no order, and a payment that overtakes its checkout makes the order expected.
    early = ["Expected"] if types.index("Paid") < types.index("Placed") else []
    assert sorted(types) == [*early, "Paid", "Placed", "Reserved", "Shipped"]
    assert deployed.call("GET", "/dead-letter")["items"] == []
