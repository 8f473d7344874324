"""Generates projects, and looks inside them."""

import json
import shlex
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path

from markdown_it import MarkdownIt

from fanfold.scaffold import generate
from fanfold.sdk.loader import load_app

DEFINITIONS = Path(__file__).with_name("defs.json")
CRONTABS = Path(__file__).with_name("crontabs.json")
PROGRAMS = Path(sys.executable).parent


def call(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def generate_from(folder, types, crontabs=None, name="orders", **top):
    """Returns the project's folder and the generator's notes."""
    files = {"defs.json": {"processMap": types, **top}, "crontabs.json": crontabs or []}
    for file, content in files.items():
        (folder / file).write_text(json.dumps(content))
    plan = generate(folder / "made" / name, *(folder / file for file in files))
    return folder / "made" / name, list(plan.notes())


@contextmanager
def imported(project):
    """The project's app and its models, which are forgotten afterwards."""
    (package,) = (project / "src").iterdir()
    path = list(sys.path)
    try:
        with chdir(project):
            app = load_app(f"src/{package.name}/app.py")
        yield app, sys.modules[f"{package.name}.models"]
    finally:
        sys.path[:] = path
        for name in [name for name in sys.modules if name.partition(".")[0] == package.name]:
            del sys.modules[name]


def commands(project, heading):
    """Those that the project's README gives under a heading, each as its words."""
    blocks = MarkdownIt().parse((project / "README.md").read_text())
    start = next(n for n, block in enumerate(blocks) if block.content == heading)
    script = next(block.content for block in blocks[start:] if block.type == "fence")
    return list(map(shlex.split, script.split("\n")[:-1]))


def assert_tidy(project):
    for words in (["check"], ["format", "--diff"]):
        call(PROGRAMS / "ruff", *words, "--no-cache", cwd=project)
