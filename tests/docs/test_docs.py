"""The manual's examples work. docs/how-to/contribute.md says how each kind of block is run."""

import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys

import click
import pytest

from fanfold.adapters.local.home import LocalHome
from fanfold.adapters.runner import SubprocessRunner
from fanfold.api.server import serve
from fanfold.cli.common.group import fanfold
from fanfold.core.manifest import Manifest
from tests.docs.pages import PAGES, ROOT, blocks, name_of
from tests.docs.terminal import Terminal

UNBUNDLED = json.loads((ROOT / "cdk.json").read_text())["context"] | {"aws:cdk:bundling-stacks": []}
RUN_EACH = "import runpy, sys; [runpy.run_path(script) for script in sys.argv[1:]]"


@pytest.fixture(scope="module")
def url():
    runner = SubprocessRunner(str(ROOT / "examples" / "wordcount.py"))
    with LocalHome(Manifest.model_validate(runner.describe()), [runner]) as home:
        home.start()
        with serve(lambda: home.engine, 0) as server:
            yield server.url


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def save(block, path):
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write(block.text + "\n")


def script_of(page):
    return "\n".join(each.text for each in blocks(page, "python") if not each.file)


def needs_the_cdk(script):
    return "fanfold_cdk" in script


def runs_without_the_cdk(page):
    script = script_of(page)
    return blocks(page, "console") or (script and not needs_the_cdk(script))


@pytest.mark.parametrize("page", list(filter(runs_without_the_cdk, PAGES)), ids=name_of)
def test_the_examples_run(page, url, folder, monkeypatch):
    with Terminal(folder, url) as terminal:
        for block in blocks(page):
            if block.file:
                save(block, folder / block.file)
            elif block.language == "console":
                terminal.follow(block.text)
    if (script := script_of(page)) and not needs_the_cdk(script):
        (folder / "example.py").write_text(script)
        monkeypatch.chdir(folder)
        monkeypatch.setenv("FANFOLD_URL", url)
        runpy.run_path("example.py", run_name="example")


def test_the_readme_job_counts_words(tmp_path, url):
    [job], [*_, command] = blocks(PAGES[0], "python"), blocks(PAGES[0], "sh")
    save(job, tmp_path / job.file)
    Terminal(tmp_path, url).run(command.text, [str(len(job.text.split()))])


def test_the_stacks_synthesize(folder):
    """In one interpreter, because the CDK takes seconds to start."""
    scripts = ["stack.py"]
    for page in PAGES:
        if any(needs_the_cdk(each.text) for each in blocks(page, "python")):
            for block in (each for each in blocks(page) if each.file):
                save(block, folder / block.file)
            if script := script_of(page):
                scripts.append(f"{page.stem}.py")
                (folder / scripts[-1]).write_text(script)
    ran = subprocess.run(
        [sys.executable, "-c", RUN_EACH, *scripts],
        cwd=folder,
        env={**os.environ, "CDK_CONTEXT_JSON": json.dumps(UNBUNDLED)},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("page", [each for each in PAGES if blocks(each, "sh")], ids=name_of)
def test_commands_that_cannot_run_here_are_well_formed(page):
    for block in blocks(page, "sh"):
        for line in block.text.splitlines():
            program, *words = shlex.split(line, comments=True)
            if program == "fanfold":
                command, context = fanfold, None
                while isinstance(command, click.Group):
                    context = click.Context(command, context)
                    name, command, words = command.resolve_command(context, words)
                command.make_context(name, words, context)


def test_no_block_escapes_these_tests():
    for page in PAGES:
        for block in blocks(page):
            is_run = block.file or block.language in ("python", "console", "sh")
            is_not_code = block.language in ("", "text", "mermaid")
            assert is_run or is_not_code, f"{name_of(page)} has a {block.language} block."
