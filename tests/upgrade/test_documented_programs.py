"""The programs of the released docs run on today's code, but for the changelog's breaks."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import urllib3

from tests.cli.shell import Shell, assert_refused
from tests.ministack.emulator import eventually
from tests.upgrade.release import ROOT

PAGES_WITH_PYTHON = (
    "README.md",
    "docs/client.md",
    "docs/crontabs.md",
    "docs/deployment.md",
    "docs/events.md",
    "docs/how-to.md",
    "docs/jobs.md",
    "docs/managers.md",
    "docs/sources.md",
    "docs/testing.md",
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def commands(page, start):
    """The arguments of the page's shell commands that start so."""
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(start)]


def assert_listed(change, step):
    """A break is allowed only if one row of the changelog has it and its upgrade step."""
    rows = (ROOT / "CHANGELOG.md").read_text().splitlines()
    assert any(change in row and step in row for row in rows), f"CHANGELOG.md lacks: {change}"


@pytest.fixture
def fanfold(release, tmp_path):
    shutil.copytree(release.root / "examples", tmp_path / "examples")
    with Shell(tmp_path) as shell:
        yield shell


@pytest.fixture(scope="module")
def url(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    shutil.copytree(release.root / "examples", folder / "examples")
    with Shell(folder) as shell:
        yield shell.dev("examples/wordcount.py").url


def test_no_page_with_python_is_left_out(release):
    pages = [page for page in release.pages() if blocks(page, "python")]
    assert pages == [release.root / each for each in PAGES_WITH_PYTHON]


@pytest.mark.parametrize("page", PAGES_WITH_PYTHON)
def test_a_pages_python_runs(page, release, url, fanfold):
    """Its blocks are one script. One that starts with a file's name is saved as that file."""
    for block in blocks(release.root / page, "(?:python|dockerfile)"):
        named = re.match(r"# (\S+)\n", block)
        path = fanfold.folder / (named[1] if named else "example.py")
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            print(block, file=file)
    context = json.loads((release.root / "cdk.json").read_text())["context"]
    unbundled = json.dumps(context | {"aws:cdk:bundling-stacks": []})
    subprocess.run(
        [sys.executable, "example.py"],
        cwd=fanfold.folder,
        env=os.environ | {"FANFOLD_URL": url, "CDK_CONTEXT_JSON": unbundled},
        check=True,
    )


def test_the_readmes_job_counts_words(release, tmp_path):
    readme = release.root / "README.md"
    (tmp_path / "job.py").write_text(job := blocks(readme, "python")[0])
    (command,) = commands(readme, "fanfold run")
    assert int(Shell(tmp_path).ok(*command)) == len(job.split())


def test_the_curl_requests_count_the_examples_words(release, url):
    (start, _, body), (listing,) = commands(release.root / "docs/http-api.md", "curl")
    form = {"content-type": "application/x-www-form-urlencoded"}  # as `curl -d` sends
    run = urllib3.request(
        "POST", start.replace("$FANFOLD_URL", url), body=body, headers=form
    ).json()

    def listed():
        items = urllib3.request("GET", listing.replace("$FANFOLD_URL", url)).json()["items"]
        return [each["output"] for each in items if each["id"] == run["id"]]

    words = sum(len(each.read_bytes().split()) for each in release.root.glob("examples/*.py"))
    assert eventually(listed, "the run to end") == [words]


def test_the_orders_example_ships_by_the_pages_commands(release, fanfold):
    fanfold.dev("examples/orders.py")
    page = release.root / "docs/managers.md"
    checkout, show, pay, events = commands(page, ("fanfold manager", "fanfold trigger"))
    fanfold.ok(*checkout)
    eventually(lambda: "paying" in fanfold(*show).stdout, "the order to wait for payment")
    fanfold.ok(*pay)
    eventually(lambda: "Shipped" in fanfold.ok(*events), "the order to be shipped")


def test_the_nightly_feed_example_adds_up_its_files(fanfold):
    (fanfold.folder / "inbox").mkdir()
    (fanfold.folder / "inbox/a.csv").write_text("sku,quantity\ntea,2\njam,1\n")
    (fanfold.folder / "inbox/b.csv").write_text("sku;quantity\ntea;5\n")
    printed = fanfold.ok("run", "examples/nightly_feed.py", "feed", "--args", {"folder": "inbox"})
    assert json.loads(printed) == {"tea": 7, "jam": 1}


def test_the_flights_example_gives_mean_delays(fanfold):
    (fanfold.folder / "few.csv").write_text("carrier,arr_delay\nAA,10\nUA,-4\nAA,NA\nAA,5\n")
    printed = fanfold.ok("run", "examples/flights.py", "flights", "--args", '"few.csv"')
    assert json.loads(printed) == {"AA": 7.5, "UA": -4}


def test_the_definitions_file_of_the_jobs_page_loads(release, fanfold):
    (fanfold.folder / "defs.json").write_text(blocks(release.root / "docs/jobs.md", "json")[0])
    (fanfold.folder / "billing.py").write_text(
        "from fanfold import App, Context\n"
        "app = App('billing', definitions='defs.json')\n"
        "@app['invoice'].executor\n"
        "def rate(_, context: Context): return context.config['rate']\n"
    )
    assert json.loads(fanfold.ok("run", "billing.py", "invoice")) == "0.20"


def test_break_the_new_projects_successor_needs_predecessor_when(release, fanfold):
    assert_listed("needs `predecessorWhen`", '`"ALWAYS"` to keep what it did')
    page = release.root / "docs/new-project.md"
    definitions, crontabs = blocks(page, "json")
    (fanfold.folder / "defs.json").write_text(definitions)
    (fanfold.folder / "crontabs.json").write_text(crontabs)
    demo, feeds = commands(page, "fanfold new")
    fanfold.ok(*demo)
    assert_refused(fanfold(*feeds), "notify", "predecessorWhen")

    upgraded = json.loads(definitions)
    upgraded["processMap"]["notify"]["predecessorWhen"] = "ALWAYS"
    (fanfold.folder / "defs.json").write_text(json.dumps(upgraded))
    fanfold.ok(*feeds)
    assert failing_tests(fanfold.folder / "feeds") == []


def test_a_generated_project_passes_its_own_tests(release, fanfold):
    fanfold.ok("new", "demo", **release.variables)
    assert failing_tests(fanfold.folder / "demo") == []


def failing_tests(project):
    python = Shell(project, sys.executable)
    done = python("-m", "pytest", "-rfE", PYTHONPATH=str(project / "src"))
    assert re.search(r"\d+ passed", done.stdout), done.stdout + done.stderr
    return re.findall(r"^(?:FAILED|ERROR) \S+::(\w+)", done.stdout, re.M)
