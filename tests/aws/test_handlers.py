import json
import subprocess
import sys
from datetime import UTC, datetime
from unittest.mock import patch
from urllib.parse import parse_qs, urlsplit

import pytest

from fanfold import App
from fanfold.adapters.aws.blobs import S3Blobs
from fanfold.adapters.aws.deployment import Deployment
from fanfold.adapters.aws.queues import FIRINGS
from fanfold.adapters.aws.schedules import SCHEDULED_TIME, Firing
from fanfold.emulation import MotoHome
from fanfold.engine.store.ports import Envelope
from fanfold.testing import Harness
from fanfold_functions import worker
from fanfold_functions.instance import Instance
from tests.aws.gateway import SIGNED, gateway_event


@pytest.fixture
def app():
    app = App("echoes")
    app.process("echo").executor(lambda value: value)
    return app


@pytest.fixture
def home(app):
    with MotoHome(app) as home:
        yield home


def test_a_wrong_environment_is_named_without_showing_it(home):
    environment = dict(home.lambdas.instances["api"].environment, AWS_SESSION_TOKEN="private")
    del environment["FANFOLD_BUCKET"]
    environment["FANFOLD_SETTINGS"] = '{"lease": 0}'
    with pytest.raises(RuntimeError, match=r"FANFOLD_BUCKET.*FANFOLD_SETTINGS\.lease") as raised:
        Deployment.read(environment)
    assert "private" not in str(raised.value)


def test_tenants_take_turns_by_message_group(home):
    home.engine.ports.queues.send([Envelope("joins", "hello", "acme")])
    (joins,) = (queue for queue in home.lambdas.queues if queue.name.endswith("joins"))
    (record,) = joins.receive(home.clock.now())["Records"]
    assert record["attributes"]["MessageGroupId"] == "acme"


def test_a_link_to_a_blob_is_signed_for_its_region_and_expires(home):
    link = urlsplit(S3Blobs(home.clients, "blobs").url("acme/run/value"))
    assert (link.hostname, link.path) == ("blobs.s3.us-east-1.amazonaws.com", "/acme/run/value")
    assert parse_qs(link.query)["X-Amz-Expires"] == ["900"]


def test_a_firing_survives_a_failing_handler(app):
    app.crontab("hourly", "rate(1 hour)", "echo", "tick")
    with Harness(MotoHome(app)) as harness:
        harness.home.tend()  # the first sweep of a deployment declares its crontabs
        with patch("fanfold_functions.firings.fired", side_effect=OSError) as failing:
            harness.advance(3_700)
        assert failing.call_count > 1
        assert harness.runs() == []
        harness.advance(1_000)
        assert {run.output for run in harness.runs()} == {"tick"}


def test_a_firing_that_sqs_gave_up_on_is_its_tenants_dead_letter_and_can_be_replayed(app):
    app.crontab("hourly", "rate(1 hour)", "echo", "tick", tenant="acme")
    with Harness(MotoHome(app), "acme") as harness:
        home = harness.home
        url = home.engine.ports.queues.url(FIRINGS)
        attributes = home.clients.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])
        impatient = json.loads(attributes["Attributes"]["RedrivePolicy"]) | {"maxReceiveCount": 2}
        home.clients.sqs.set_queue_attributes(
            QueueUrl=url, Attributes={"RedrivePolicy": json.dumps(impatient)}
        )
        home.tend()
        with patch("fanfold_functions.firings.fired", side_effect=OSError):
            harness.advance(3_700)
        letters = harness.dead_letters()
        assert (len(letters) > 0, harness.runs()) == (True, [])

        for letter in letters:
            harness.replay(letter)
        assert [run.output for run in harness.runs()] == ["tick"] * len(letters)
        assert harness.dead_letters() == []


def test_a_firing_with_no_scheduled_time_counts_for_the_minute_it_was_sent_in():
    body = json.dumps({"scheduledTime": SCHEDULED_TIME, "payload": "{}"})
    assert Firing.decode(body, sent=179.5) == ("{}", datetime.fromtimestamp(120, UTC))


def test_a_worker_starts_with_its_pools_secrets(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(worker, "BUNDLE", tmp_path)
    (tmp_path / "job.py").write_text("import os, fanfold\napp = fanfold.App(os.environ['DSN'])")
    arn = home.clients.secretsmanager.create_secret(Name="db", SecretString="hunter2")["ARN"]
    pool = {"FANFOLD_APP": "job.py", "FANFOLD_SECRETS": json.dumps({"DSN": arn})}
    environment = home.lambdas.instances["api"].environment | pool | {"FANFOLD_POOL": "default"}
    runner = worker.runner(Instance(environment, home.clients, home.clock, home.engine.manifest))
    try:
        assert runner.describe()["name"] == "hunter2"
    finally:
        runner.close()


def test_a_worker_lambda_imports_only_what_it_needs():
    script = "import sys, fanfold_functions.worker; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    modules = set(loaded.stdout.split())
    assert "fanfold.engine.outbox.dispatch" in modules
    slow = {"aws_lambda_powertools.utilities.batch", "aws_lambda_powertools.event_handler"}
    assert not modules & {*slow, "fanfold.api", "fanfold.sdk", "sqlite3"}


def test_a_run_is_started_and_read_through_the_api_handler(home):
    body = {"processDefName": "echo", "args": 1.5}
    created = home.request(gateway_event("POST", "/tenants/acme/process", SIGNED, body))
    assert created["statusCode"] == 201
    home.drain()
    path = f"/process/{json.loads(created['body'])['id']}"
    own = home.request(gateway_event("GET", f"/tenants/acme{path}", SIGNED))
    assert json.loads(own["body"])["output"] == 1.5
    assert home.request(gateway_event("GET", f"/tenants/other{path}", SIGNED))["statusCode"] == 404


def test_the_api_reads_the_claims_that_its_deployment_names(home):
    home.lambdas.instances["api"].environment["FANFOLD_JWT_CLAIMS"] = '["org", "roles"]'
    token = {"jwt": {"claims": {"org": "acme", "roles": "[operate]"}}}
    created = home.request(gateway_event("POST", "/process", token, {"processDefName": "echo"}))
    assert json.loads(created["body"])["tenant"] == "acme"
    assert home.request(gateway_event("GET", "/process", {}))["statusCode"] == 401


@pytest.mark.parametrize(
    ("edit", "remedy"), [({"pool": "gpu"}, "construct's pools"), ({"timeout": 900}, "long-running")]
)
def test_an_edit_that_the_deployment_could_not_serve_is_refused(home, edit, remedy):
    api = home.lambdas.instances["api"]
    deployed = home.engine.manifest.model_copy(update={"pools": api.deployment.pools})
    instance = Instance(api.environment, home.clients, home.clock, deployed)
    event = gateway_event("PUT", "/definition/echo", SIGNED, edit)
    answer = home.lambdas.invoke("api", event, instance)
    assert (answer["statusCode"], remedy in answer["body"]) == (400, True)
