"""A stack and a local database, each of which starts on the release and can be upgraded."""

import copy
import json
import os
import shutil
import signal
import time
from datetime import UTC, datetime

import urllib3

from tests.cli.shell import Shell
from tests.ministack.emulator import eventually
from tests.upgrade.notes import Notes
from tests.upgrade.release import PROGRAMS, ROOT

APP = "app/interrupted.py"
WORKERS = 7  # five are held until the upgrade


def copy_app(folder):
    (folder / APP).parent.mkdir()
    shutil.copy(PROGRAMS / "interrupted.py", folder / APP)


class Home:
    """Speaks plain HTTP, since a client's models belong to one version."""

    tenant = "acme"

    def __init__(self, folder):
        self.folder = folder
        self.notes = Notes(folder)
        copy_app(folder)

    def upgrade(self):
        self._replace_code()
        self.upgraded_at = datetime.now(UTC)
        self.notes.let_today_finish()

    def as_tenant(self, tenant):
        other = copy.copy(self)
        other.tenant = tenant
        return other

    def call(self, method, path, body=None, headers=None):
        headers = {"x-chenile-tenant-id": self.tenant, **(headers or {})}
        answer = self.request(method, path, body, headers)
        assert answer.status < 300, f"{method} {path}: {answer.status} {answer.data}"
        return answer.json()

    def get(self, path):
        return self.call("GET", path)

    def items(self, path, **query):
        items = []
        while True:
            words = "&".join(f"{name}={value}" for name, value in query.items())
            page = self.get(f"{path}?limit=1000&{words}")
            items += page["items"]
            if page["next"] is None:
                return items
            query["cursor"] = page["next"]

    def start(self, process_type, args=None):
        return self.call("POST", "/process", {"processDefName": process_type, "args": args})["id"]

    def process(self, id):
        return self.get(f"/process/{id}")

    def children(self, id):
        return self.items(f"/process/{id}/children")

    def until(self, probe, what):
        return eventually(probe, f"{what} (see {self.folder})")

    def ended(self, id):
        self.until(lambda: self.process(id)["endedAt"], f"{id} to end")
        return self.process(id)

    def output(self, id):
        ended = self.ended(id)
        assert ended["state"] == "PROCESSED", ended["errors"]
        return ended["output"]


class Database(Home):
    def __init__(self, folder, release, exits):
        super().__init__(folder)
        environment = os.environ | self.notes.variables
        self._shell = exits.enter_context(Shell(folder, environment=environment))
        self._serve(environment | release.variables)
        self._today = environment

    def _serve(self, environment):
        self._shell.environment = environment
        self._server = self._shell.dev(APP, "--db", "state.db", "--workers", WORKERS)

    def _replace_code(self):
        self._server.stop(signal.SIGKILL)
        self._serve(self._today)

    def request(self, method, path, body, headers):
        return urllib3.request(method, self._server.url + path, json=body, headers=headers)


class Stack(Home):
    def __init__(self, folder, release, emulator):
        super().__init__(folder)
        self._emulator = emulator
        self._swept = 0
        self._deploy(release.root, release.variables)

    def _deploy(self, root, variables):
        settings = json.loads((root / "cdk.json").read_text())
        settings["app"] = f'python3 "{root / "infra" / "app.py"}"'
        settings["context"]["environments"]["emulator"] |= {
            "settings": {"lease": 12, "heartbeat": 3, "sweepInterval": 5},
            "pools": {"default": {"environment": self.notes.variables, "maxConcurrency": WORKERS}},
        }
        (self.folder / "cdk.json").write_text(json.dumps(settings))
        self._deployed = self._emulator.deploy(APP, cwd=self.folder, variables=variables)
        self._sweeper = self._deployed.resource("Lambda::Function", "Sweeper")

    def _replace_code(self):
        url = self._deployed.url
        self._deploy(ROOT, {})
        assert self._deployed.url == url

    def request(self, method, path, body, headers):
        return self._deployed.request(method, path, body, headers=headers)

    def until(self, probe, what):
        return super().until(lambda: probe() or self._sweep(), what)

    def _sweep(self):
        """The stack's own rule sweeps once a minute, which is long to wait for a killed worker."""
        if time.monotonic() - self._swept > 2:
            answer = self._emulator.client("lambda").invoke(FunctionName=self._sweeper)
            assert "FunctionError" not in answer, answer["Payload"].read()
            self._swept = time.monotonic()
