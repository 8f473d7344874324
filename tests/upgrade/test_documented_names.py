"""Each command, option, route, field and Python name of the release that its docs show is there."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.upgrade.release import PROGRAMS

# Some of each shape, to show that the names are being found at all.
SAMPLES = {
    "commands": [("run", "--db"), ("crontab", "create", "--paused"), ("manager", "rebuild")],
    "routes": [
        ("DELETE /manager/{name}/instance/{id}/snapshot",),
        ("GET /trigger", "crontabId"),
        ("POST /trigger", "takes", "idempotencyKey"),
        ("GET /process", "gives", "items", "errors", "stackTrace"),
    ],
    "python": [
        ("fanfold", "App", "process", "max_failures="),
        ("fanfold.managers", "Manager", "completion"),
        ("fanfold", "Client", "processes", "page"),
        ("fanfold", "Context", "children", "cancelled"),
        ("fanfold.sources", "csv_chunks", "ragged="),
        ("fanfold.testing", "Harness", "start_crontabs"),
        ("fanfold_cdk", "Pool", "vpc_subnets="),
    ],
}


def offered(variables):
    command = [sys.executable, PROGRAMS / "names.py"]
    printed = subprocess.check_output(command, env=os.environ | variables)
    return {kind: set(map(tuple, names)) for kind, names in json.loads(printed).items()}


@pytest.fixture(scope="module")
def today():
    return offered({})


@pytest.fixture(scope="module")
def documented(release):
    """Every route, and each other name whose words are all in the docs' code or the examples."""
    pages = "".join(page.read_text() for page in release.pages())
    code = re.findall(r"```.*?```|`.*?`", pages, re.S)
    code += [each.read_text() for each in release.root.glob("examples/*.py")]
    shown = {"takes", "gives", *re.findall(r"[\w-]+", " ".join(code))}

    def is_shown(word):
        return "/" in word or set(re.findall(r"[\w-]+", word)) <= shown

    def is_documented(name):
        *owners, last = name
        # The docs may show a method without ever naming its class.
        return is_shown(last) and all(each[0].isupper() or is_shown(each) for each in owners)

    released = offered(release.variables)
    return {kind: set(filter(is_documented, names)) for kind, names in released.items()}


@pytest.mark.parametrize("kind", SAMPLES)
def test_no_documented_name_is_gone(kind, documented, today):
    assert set(SAMPLES[kind]) <= documented[kind]
    assert sorted(documented[kind] - today[kind]) == []
