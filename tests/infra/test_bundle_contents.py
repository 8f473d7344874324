"""What leaves a developer's machine in a bundle, and what synthesis says of the rest."""

import json
import os
import random
import subprocess
import sys
from zipfile import ZipFile

import aws_cdk as cdk
import pytest

from fanfold_cdk import DeploymentError, FanfoldStack
from fanfold_cdk.bundling.bundler import Bundler
from fanfold_cdk.bundling.gitignore import Gitignore
from fanfold_cdk.bundling.patterns import Patterns
from fanfold_cdk.bundling.selection import Selector
from fanfold_cdk.bundling.target import Target
from fanfold_cdk.project import Project
from tests.infra.test_bundles import APP, names_in, write

CERTIFICATE = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """From the git settings of whoever runs the tests, and from the apps of other tests."""
    settings = tmp_path_factory.mktemp("settings")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(settings))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setattr(sys, "path", list(sys.path))
    before, temporary = set(sys.modules), str(tmp_path_factory.getbasetemp())
    yield settings
    for name in set(sys.modules) - before:
        module = vars(sys.modules[name])
        if temporary in f"{module.get('__file__')}{module.get('__path__')}":
            del sys.modules[name]


@pytest.fixture
def bundle(tmp_path_factory, monkeypatch):
    """Gives the app's files in its zip, and the warnings. It spares packages and bytecode."""
    no_packages = tmp_path_factory.mktemp("packages") / "none.zip"
    ZipFile(no_packages, "w").close()
    monkeypatch.setattr("fanfold_cdk.bundling.bundler.dependency_zip", lambda *_: no_packages)
    monkeypatch.setattr(Target, "compile", lambda *_: None)

    def make(app, source=None, **options):
        bundler = Bundler(Project.of(app, source), Target("3.13", None, arm=True), **options)
        try:
            names = {name for name in names_in(bundler.pool(())) if not name.startswith("fanfold")}
            return names, " ".join(message for _, message in bundler.warnings())
        finally:
            bundler.close()

    return make


def selected(root, include=(), exclude=()):
    selector = Selector(
        root, Patterns(exclude), Patterns(include), Gitignore(root / "job.py", root)
    )
    return {file.as_posix() for file in selector.select().files}


def empty(*names):
    return dict.fromkeys(names, "")


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("repository", [True, False])
def test_what_git_ignores_stays_at_home_and_is_named(tmp_path, bundle, repository, monkeypatch):
    write(tmp_path, {".gitignore": "\ufeffinbox/\r\n*.log\r\n/src/notes.txt\r\n"})
    kept = empty("rates.csv", "logs/keep.log", "logs/notes.txt") | {"job.py": APP}
    private = empty("deploy.pem", "terraform.tfstate", "inbox/customers.csv", "notes.txt")
    nested = {"logs/.gitignore": "!keep.log\n*.csv\n", **empty("logs/a.log", "logs/a.csv")}
    root = write(tmp_path / "src", kept | private | nested)
    if repository:
        git(tmp_path, "init")
    monkeypatch.setenv("PATH", "")

    names, said = bundle(root / "job.py")

    assert names == set(kept)
    assert "deploy.pem (keys); inbox/, notes.txt, logs/a.csv, logs/a.log (ignored by git)" in said
    assert "terraform.tfstate" in said
    assert "include=" in said


def test_a_work_tree_heeds_the_exclude_files_and_keeps_what_is_tracked(tmp_path, isolated):
    main = write(tmp_path / "main", {".gitignore": "data/\n", **empty("job.py", "data/rates.csv")})
    write(tmp_path, {".gitignore": "*.txt\n"})  # above the repository, so not git's concern
    git(main, "init")
    git(main, "add", "--force", ".")
    git(main, "commit", "--message", "Start")
    git(main, "worktree", "add", "../tree")
    git(main, "config", "core.ignoreCase", "true")
    write(main, {".git/info/exclude": "mine.csv\n"})
    write(isolated, {"git/ignore": "*.bak\n"})

    for root in (main, tmp_path / "tree"):
        write(root, empty("data/customers.csv", "MINE.csv", "job.bak", "words.txt"))
        assert selected(root) == {"job.py", "data/rates.csv", "words.txt"}


def test_a_damaged_index_is_refused(tmp_path):
    write(tmp_path, {"job.py": "", ".git/index": "rubbish"})
    with pytest.raises(DeploymentError, match="index cannot be read"):
        selected(tmp_path)


@pytest.mark.parametrize("seed", range(40))
def test_git_agrees_on_what_it_ignores(tmp_path, seed):
    rng = random.Random(seed)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/c d/", "a/b/a/"]
    files = [folder + name for folder in folders for name in ("x.csv", "y.txt", "é1", "#c")]
    parts = ["a", "b", "c d", "*", "**", "*.csv", "x.*", "?.txt", "[xy].*", "é[[:digit:]]", r"\#c"]

    def pattern():
        body = "/".join(rng.choices(parts, k=rng.choice([1, 1, 2, 3])))
        return rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + body + rng.choice(" /\n")

    git(tmp_path, "init")
    write(tmp_path, empty("job.py", *files))
    for file in [".git/info/exclude", *(f"{each}.gitignore" for each in rng.sample(folders, 3))]:
        write(tmp_path, {file: "\n".join(pattern() for _ in range(4))})
    with (tmp_path / ".gitignore").open("a") as rules:
        rules.write("\n!/job.py\n")
    git(tmp_path, "add", "--force", *rng.sample(files, 2))

    listed = git(tmp_path, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    assert selected(tmp_path) == {n for n in listed.split("\0") if n and ".gitignore" not in n}


def test_keys_and_state_stay_at_home_but_certificates_ship(tmp_path):
    kept = {
        "job.py": f"MARK = {PRIVATE_KEY!r}",
        "rds-ca.pem": CERTIFICATE,
        "vendor/certifi/cacert.pem": CERTIFICATE * 3,
        **empty("id_rsa.pub", "credentials/__init__.py", "main.tf", "keys.json"),
    }
    private = {
        "both.pem": CERTIFICATE * 5_000 + PRIVATE_KEY,
        "deploy": PRIVATE_KEY,
        "account.json": json.dumps({"private_key": PRIVATE_KEY}),
        **empty("DEPLOY.PEM", "tls/server.key", "id_ed25519", "a.p12", "me_accessKeys.csv"),
        **empty("credentials.json", "infra/terraform.tfstate.backup", "prod.tfvars"),
    }
    assert selected(write(tmp_path, kept | private)) == set(kept)


def test_a_link_ships_only_what_would_ship_anyway(tmp_path):
    write(tmp_path, {".gitignore": "*.log\n", **empty("common/util.py", "common/a.log", "taxes")})
    files = empty("job.py", ".env", "data/rates.csv", "inbox/a.csv", "old/b.csv")
    root = write(tmp_path / "app", files | {".gitignore": "inbox/\n"})
    links = {"rates": "data/rates.csv", "data/loop": "..", "broken": "nowhere", "self": "self"}
    links |= {"out": "../taxes", "common": "../common", "env": ".env", "new": "inbox/a.csv"}
    for name, target in (links | {"older": "old"}).items():
        (root / name).symlink_to(target)

    usual = {"job.py", "data/rates.csv", "rates"}
    assert selected(root, exclude=["old"]) == usual
    assert selected(root, ["common"], ["old"]) == {*usual, "common/util.py"}


@pytest.mark.parametrize(
    ("include", "exclude", "added"),
    [
        (["models"], [], {"models/a.bin", "models/old/b.bin"}),
        (["./models/"], ["old"], {"models/a.bin"}),
        (["models/old/b.bin"], [], {"models/old/b.bin"}),
        (["models/*"], ["**/models/*.bin"], {"models/tls.key"}),
        ("*.key", "./models/old", {"models/tls.key", "client.key"}),
        ([".config/rules.json", "ref.db"], [], {".config/rules.json", "ref.db"}),
        ([".config"], ["*.json"], set()),
    ],
)
def test_include_brings_what_it_names_and_no_more(tmp_path, include, exclude, added):
    write(tmp_path, {".gitignore": "models/\n", **empty("job.py", "client.key", "ref.db")})
    write(tmp_path / "models", empty("a.bin", "old/b.bin", "tls.key", ".env"))
    write(tmp_path, empty(".config/rules.json", ".config/a.key", "env/pyvenv.cfg", "env/a.key"))
    assert selected(tmp_path, include, exclude) == {"job.py", *added}


@pytest.mark.parametrize(
    "rules",
    [
        {".gitignore": "*.csv\nbuild/\n"},
        {".gitignore": "*.csv\nbuild/*\n"},
        {".gitignore": "*.csv\n/build/**\n"},
        {".gitignore": "*.csv\n", "build/.gitignore": "*\n"},
        {".gitignore": "*.csv\njob.*\n"},
    ],
)
def test_an_app_in_an_ignored_folder_deploys_without_what_else_is_ignored(tmp_path, bundle, rules):
    kept = {"job.py": "import lib.text" + APP, **empty("lib/text.py", "words.txt")}
    root = write(tmp_path / "build" / "app", kept | empty("customers.csv", "deploy.pem"))
    git(write(tmp_path, rules), "init")
    names, said = bundle(root / "job.py")
    assert names == set(kept)
    assert ("Git ignores all of" in said) == ("job.*" not in rules[".gitignore"])


def test_an_app_that_was_added_by_force_takes_nothing_else_along(tmp_path):
    git(write(tmp_path, {".gitignore": "*\n", **empty("app/job.py", "app/a.csv")}), "init")
    git(tmp_path, "add", "--force", "app/job.py")
    assert selected(tmp_path / "app") == {"job.py"}


def test_a_wider_source_keeps_the_rules_outside_the_apps_folder(tmp_path, bundle):
    write(tmp_path, {".gitignore": "*\n", "gen/job.py": APP, **empty("gen/a.txt", "inbox/a.txt")})
    assert bundle(tmp_path / "gen/job.py", tmp_path)[0] == {"gen/job.py", "gen/a.txt"}


def test_an_installed_app_is_not_judged_by_the_rules_around_it(tmp_path, bundle):
    kept = {"shop/__init__.py": "", "shop/job.py": APP, "shop/rates.csv": ""}
    root = write(write(tmp_path, {".gitignore": "*.csv\n"}) / "site-packages", kept | empty("x.py"))
    assert bundle(root / "shop/job.py")[0] == set(kept)


HEAD = "from fanfold import App\n"
NEEDS = {
    "a module": ("gen.py", {"job.py": "import gen" + APP}),
    "a package": ("gen/deep.py", {"job.py": "from gen import deep" + APP}),
    "a late import": (
        "gen/deep.py",
        {"job.py": APP + "def work():\n import lib\n", "lib.py": "from gen.deep import *"},
    ),
    "definitions": ("gen.json", {"job.py": HEAD + "app = App('job', definitions='gen.json')"}),
    "data": ("gen.txt", {"job.py": "open(__file__.replace('job.py', 'gen.txt')).close()" + APP}),
    "a worker that is found": (
        "steps/gen.py",
        {
            "job.py": "import importlib, pkgutil, steps\nfrom base import app\n"
            "for each in pkgutil.iter_modules(steps.__path__, 'steps.'):\n"
            " importlib.import_module(each.name)",
            "base.py": HEAD + "app = App('job')",
            "steps/__init__.py": "",
            "steps/gen.py": "from base import app\napp.process('a').executor(lambda x: x)",
        },
    ),
}


@pytest.mark.parametrize(("needed", "files"), NEEDS.values(), ids=NEEDS)
def test_a_bundle_that_lacks_what_the_app_needs_is_refused(tmp_path, bundle, needed, files):
    definitions = '{"processMap": {"a": {"external": true}}}'
    app = write(tmp_path, {needed: definitions * needed.endswith(".json"), **files}) / "job.py"
    write(tmp_path, {".gitignore": "gen*\n"})
    with pytest.raises(DeploymentError, match=rf"{needed}.*include="):
        bundle(app)
    assert needed in bundle(app, include=[needed])[0]


def test_an_excluded_module_is_refused_if_loading_needs_it_and_else_named(tmp_path, bundle):
    source = "import first" + APP + "def work():\n import later\n"
    app = write(tmp_path, {"job.py": source, **empty("first.py", "later.py")}) / "job.py"
    with pytest.raises(DeploymentError, match=r"first\.py \(matched by exclude="):
        bundle(app, exclude=["first.py"])
    with pytest.raises(DeploymentError, match=r"own file job\.py"):
        bundle(app, exclude=["job.py"])
    assert "imports later.py" in bundle(app, exclude=["later.py"])[1]


def test_definitions_from_outside_the_bundle_are_refused(tmp_path, bundle, monkeypatch):
    source = HEAD + "app = App('job', definitions='defs.json')"
    monkeypatch.chdir(write(tmp_path, {"defs.json": '{"processMap": {}}', "src/job.py": source}))
    with pytest.raises(DeploymentError, match=r"defs\.json.*source="):
        bundle("src/job.py")
    assert "defs.json" in bundle("src/job.py", tmp_path)[0]


def test_what_the_app_can_do_without_is_only_named(tmp_path, bundle):
    source = "try:\n import local\nexcept ImportError:\n pass" + APP
    source += "if __name__ == '__main__':\n import local\n"
    write(tmp_path, {"job.py": source, "local.py": "", ".gitignore": "local.py\n"})
    names, said = bundle(tmp_path / "job.py", include=["modle.bin"])
    assert names == {"job.py"}
    assert "local.py (ignored by git)" in said
    assert "'modle.bin' of include= matches nothing" in said


def test_a_long_list_is_cut_short_and_a_tidy_project_hears_nothing(tmp_path, bundle):
    write(tmp_path, {"job.py": APP, ".gitignore": "*.log\n__pycache__/\n", "__pycache__/a": ""})
    write(tmp_path, empty(*(f"{n}.log" for n in range(500))))
    assert "and 490 more" in bundle(tmp_path / "job.py")[1]
    assert bundle(tmp_path / "job.py", exclude=["*.log"])[1] == ""


def test_an_environment_deploys_neither_private_files_nor_tooling(tmp_path):
    source = "from fanfold import Client, managers, sources, testing" + APP
    write(tmp_path, {".gitignore": "*.csv\n", "app/job.py": source})
    write(tmp_path / "app", empty("rates.csv", "customers.csv", "notes.txt"))
    image = {"Dockerfile": "FROM base:1\n", ".dockerignore": "*\n!setup.sh\n!*.csv\n!*.pem"}
    write(tmp_path / "image", image | empty("setup.sh", "dump.sql", "customers.csv", "deploy.pem"))
    dev = {"emulator": True, "include": ["rates.csv"]}
    dev["pools"] = {"big": {"image": str(tmp_path / "image")}}
    assembly = tmp_path / "cdk.out"
    app = cdk.App(outdir=str(assembly), context={"environments": {"dev": dev}})
    FanfoldStack(app, app=tmp_path / "app" / "job.py")

    said = " ".join(str(each.entry.data) for each in app.synth().stacks[0].messages)
    assert f"{tmp_path / 'app'}: customers.csv (ignored by git)" in said
    assert f"{tmp_path / 'image'}: deploy.pem (keys); customers.csv (ignored by git)" in said
    engine, pool = sorted(assembly.glob("asset.*.zip"), key=os.path.getsize)
    assert {"rates.csv", "botocore/cacert.pem"} <= names_in(pool)
    assert "customers.csv" not in names_in(pool)
    tooling = ("dashboard_files", "scaffold", "emulation", "costs", "cli", "api/server")
    for name in names_in(pool) | names_in(engine):
        assert not any(name.startswith(f"fanfold/{each}/") for each in tooling)

    (context,) = (each.parent for each in assembly.glob("asset.*/Dockerfile"))
    assert set(os.listdir(context)) == {".dockerignore", "Dockerfile", "fanfold-bundle", "setup.sh"}
    assert (context / "fanfold-bundle" / "notes.txt").exists()
    host = "import fanfold.__main__, fanfold.cli.pool_host.environment, fanfold.cli.pool_host.host"
    subprocess.run([sys.executable, "-B", "-c", host], cwd=context / "fanfold-bundle", check=True)

    # -S leaves out this environment's own packages.
    handlers = """
import importlib, pkgutil, fanfold_functions
for module in pkgutil.iter_modules(fanfold_functions.__path__, "fanfold_functions."):
    importlib.import_module(module.name)
"""
    job = "import job; assert job.testing.run(job.app, 'echo', 5).output == 5"
    for archive, script in ((engine, handlers), (pool, job)):
        with ZipFile(archive) as opened:
            opened.extractall(task := tmp_path / archive.stem)
        subprocess.run([sys.executable, "-S", "-c", script], cwd=task, check=True)
