"""X-Ray's real SDK, sending to a socket of the test's own in place of its daemon."""

import json
import os
import socket
import subprocess
import sys

# The SDK patches botocore for good, so it gets a process of its own.
SCRIPT = """
from fanfold.adapters.aws.telemetry import Telemetry
from fanfold.adapters.aws.xray import Tracing
from fanfold import App
from fanfold.testing import Harness

app = App("traced")
app.process("echo").executor(lambda value: value)
telemetry = Telemetry("test", Tracing())
with Harness.of(app) as harness, telemetry.invocation():
    telemetry.watch(harness.engine)
    print(harness.as_tenant("acme").run("echo").id)
"""


def test_an_invocation_is_annotated_with_its_tenant_and_run():
    with socket.socket(type=socket.SOCK_DGRAM) as daemon:
        daemon.bind(("127.0.0.1", 0))
        as_on_lambda = {
            "LAMBDA_TASK_ROOT": ".",
            "AWS_XRAY_DAEMON_ADDRESS": "{}:{}".format(*daemon.getsockname()),
            "_X_AMZN_TRACE_ID": f"Root=1-{'a' * 8}-{'b' * 24};Parent={'c' * 16};Sampled=1",
        }
        printed = subprocess.check_output(
            [sys.executable, "-c", SCRIPT], env=os.environ | as_on_lambda, text=True
        )
        daemon.setblocking(False)
        _, segment = map(json.loads, daemon.recv(65_536).splitlines())

    assert segment["annotations"] == {"tenant": "acme", "run_id": printed.strip()}
