"""A ministack of the tests' own, and real `cdk` commands against it."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import boto3
import urllib3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

ROOT = Path(__file__).parents[2]
ACCOUNT = "000000000000"
REGION = "us-east-1"
KEY = "test"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
MEMORY = Path("/dev/shm")
ROOM_FOR_BUNDLES = 6 * 1024**3


def eventually(probe, what, seconds=180):
    """The first truthy answer of `probe`. The limit is only there to end a hang."""
    deadline = time.monotonic() + seconds
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.25)
    return answer


def _memory_can_hold_bundles():
    if not MEMORY.is_dir():
        return False
    mount = os.statvfs(MEMORY)
    return mount.f_bavail * mount.f_frsize > ROOM_FOR_BUNDLES and not mount.f_flag & os.ST_NOEXEC


@contextmanager
def ministack(folder):
    """Enforces each Lambda's role, which ministack does only over TLS."""
    # It unpacks a bundle for each instance of a Lambda, and answers nobody while an update
    # deletes them. On some disks that takes 10 s each.
    parent = MEMORY if _memory_can_hold_bundles() else folder
    with (
        TemporaryDirectory(prefix="ministack-", dir=parent, ignore_cleanup_errors=True) as scratch,
        _started(folder, Path(scratch)) as emulator,
    ):
        yield emulator


@contextmanager
def _started(folder, scratch):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    # Its Lambdas inherit this, so it holds nothing of the user's.
    environment = {
        "PATH": PATH,
        "HOME": str(folder),
        "TMPDIR": str(scratch),
        "GATEWAY_PORT": str(port),
        "BIND_HOST": "127.0.0.1",
        "MINISTACK_HOST": "127.0.0.1",
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "DOCKER_HOST": f"unix://{folder}/no-docker.sock",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AUTH": "true",
        "USE_SSL": "1",
    }
    with (folder / "ministack.log").open("w") as log:
        server = subprocess.Popen(
            [Path(sys.executable).with_name("ministack")],
            env=environment,
            cwd=folder,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    emulator = Ministack(folder, scratch, port)

    def listening():
        assert server.poll() is None, emulator.log()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listening, "ministack to start")
        yield emulator
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@dataclass
class Ministack:
    folder: Path
    scratch: Path
    port: int

    @property
    def endpoint(self):
        return f"https://127.0.0.1:{self.port}"

    @property
    def certificate(self):
        return str(self.scratch / "ministack-tls" / "server.crt")

    def log(self):
        return (self.folder / "ministack.log").read_text()[-20_000:]

    def environment(self):
        """For a command that is to use this ministack, and no other AWS."""
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "CDK_"))}
        return kept | {
            "PATH": PATH,
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": KEY,
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CA_BUNDLE": self.certificate,
            "NODE_EXTRA_CA_CERTS": self.certificate,
            "CDK_HOME": str(self.folder / "cdk-home"),
            "CDK_S3_FORCE_PATH_STYLE": "true",
            "CDK_DISABLE_CLI_TELEMETRY": "true",
            "CDK_DISABLE_VERSION_CHECK": "true",
        }

    def client(self, service):
        session = boto3.Session(KEY, KEY, region_name=REGION)
        return session.client(service, endpoint_url=self.endpoint, verify=self.certificate)

    def cdk(self, *arguments, cwd=ROOT, variables=None):
        done = subprocess.run(
            [ROOT / "node_modules" / ".bin" / "cdk", *arguments, "--no-notices"],
            cwd=cwd,
            env=self.environment() | (variables or {}),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def bootstrap(self):
        # Away from cdk.json, or it would synthesize the app first.
        self.cdk("bootstrap", f"aws://{ACCOUNT}/{REGION}", cwd=self.folder)

    def deploy(self, app=None, *, env="emulator", cwd=ROOT, variables=None):
        """Deploys the CDK app in `cwd`. A second call updates the stack."""
        outputs = self.folder / "outputs.json"
        self.cdk(
            "deploy",
            *("-c", f"env={env}"),
            *(("-c", f"app={app}") if app else ()),
            *("--require-approval", "never"),
            *("--output", self.folder / "cdk.out"),
            *("--outputs-file", outputs),
            cwd=cwd,
            variables=variables,
        )
        ((stack, values),) = json.loads(outputs.read_text()).items()
        self._respell_grants()
        return Deployed(self, stack, values)

    def _respell_grants(self):
        """Repeats two grants in the words that ministack, unlike IAM, looks for."""
        iam = self.client("iam")
        for role in (each["RoleName"] for each in iam.list_roles()["Roles"]):
            respelled = [
                statement
                for name in iam.list_role_policies(RoleName=role)["PolicyNames"]
                if name != "respelled"
                for statement in _respelled(iam.get_role_policy(RoleName=role, PolicyName=name))
            ]
            if respelled:
                document = json.dumps({"Version": "2012-10-17", "Statement": respelled})
                iam.put_role_policy(RoleName=role, PolicyName="respelled", PolicyDocument=document)


def _respelled(policy):
    for statement in policy["PolicyDocument"]["Statement"]:
        # In IAM, sending a batch is part of `sqs:SendMessage`.
        if statement["Action"] == "sqs:SendMessage":
            yield statement | {"Action": "sqs:SendMessageBatch"}
        # ministack checks every schedule as if it were in the default group.
        if "scheduler:CreateSchedule" in statement["Action"]:
            yield statement | {"Resource": re.sub("/.*/", "/default/", statement["Resource"])}


@dataclass
class Deployed:
    emulator: Ministack
    stack: str
    outputs: dict

    @property
    def url(self):
        """The output `ApiUrl` names a host that does not resolve, so this goes by path."""
        api = self.outputs["ApiUrl"].partition("://")[2].partition(".")[0]
        return f"{self.emulator.endpoint}/_aws/execute-api/{api}/$default"

    def request(self, method, path, body=None, *, headers=None, signed=True):
        data = None if body is None else json.dumps(body)
        headers = {"content-type": "application/json", **(headers or {})}
        request = AWSRequest(method, self.url + path, headers, data)
        if signed:
            SigV4Auth(Credentials(KEY, KEY), "execute-api", REGION).add_auth(request)
        with urllib3.PoolManager(ca_certs=self.emulator.certificate) as http:
            return http.request(method, request.url, body=data, headers=dict(request.headers))

    def call(self, method, path, body=None):
        answer = self.request(method, path, body)
        assert answer.status < 300, f"{answer.status} {answer.data}\n{self.emulator.log()}"
        return answer.json()

    def resource(self, kind, name):
        """The physical id of the stack's one resource of such a type and name."""
        formation = self.emulator.client("cloudformation")
        (found,) = (
            each["PhysicalResourceId"]
            for each in formation.describe_stack_resources(StackName=self.stack)["StackResources"]
            if each["ResourceType"] == f"AWS::{kind}" and name in each["LogicalResourceId"]
        )
        return found

    def start(self, process_type, args):
        return self.call("POST", "/process", {"processDefName": process_type, "args": args})["id"]

    def ended(self, process_id):
        def probe():
            process = self.call("GET", f"/process/{process_id}")
            return process["state"].startswith("PROCESSED") and process

        return eventually(probe, f"{process_id} to end (see {self.emulator.folder}/ministack.log)")
