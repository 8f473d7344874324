"""Third-party packages, resolved and installed by uv, and kept as a zip between syntheses."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from uv import find_uv_bin

from fanfold.adapters.aws.cache import cache_folder
from fanfold.adapters.aws.clients import Clients
from fanfold_cdk.bundling.target import Target
from fanfold_cdk.errors import DeploymentError

Requirements = Path | tuple[str, ...]

# What the handlers import. The rest of Fanfold's dependencies serve its command line.
RUNTIME = ("aws-lambda-powertools", "boto3", "cronsim", "pydantic", "tzdata")
# These name paths of the machine that installed the package.
_INSTALL_RECORDS = ("RECORD", "direct_url.json", "uv_cache.json", "uv_build.json")
_UNIX = 3


def dependency_zip(
    requirements: Requirements | None, target: Target, scratch: Path, extras: Sequence[str] = ()
) -> Path:
    """With `None`, for the Lambdas that run no user code."""
    pins = _resolve(requirements or (), extras, target)
    slim = requirements is None
    recipe = [
        pins,
        str(slim and dir(Clients)),
        repr(target),
        str(target.interpreter),
        Path(__file__).read_text(),
    ]
    name = hashlib.sha256("\0".join(recipe).encode()).hexdigest()[:32]
    # A release on an index never changes. A local folder or a URL may.
    settled = all(
        "==" in line and " @ " not in line for line in pins.splitlines() if line[0] != "-"
    )
    kept = (cache_folder("dependencies") if settled else scratch) / f"{name}.zip"
    if not kept.exists():
        with TemporaryDirectory(dir=kept.parent) as temporary:
            packages, made = Path(temporary, "packages"), Path(temporary, "made.zip")
            _install(pins, target, packages)
            if slim:
                _drop_other_services(packages)
            with ZipFile(made, "w") as archive:
                add_folder(archive, packages)
            os.replace(made, kept)  # whole or not at all, should two syntheses race
    return kept


def add_folder(archive: ZipFile, folder: Path) -> None:
    """The bytes of the zip depend only on the names and contents of the files."""
    for name in files_in(folder):
        entry = ZipInfo(name)  # dated 1980
        entry.create_system = _UNIX
        entry.external_attr = (0o100755 if os.access(folder / name, os.X_OK) else 0o100644) << 16
        archive.writestr(entry, (folder / name).read_bytes(), ZIP_DEFLATED)


def files_in(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def _resolve(requirements: Requirements, extras: Sequence[str], target: Target) -> str:
    with TemporaryDirectory() as temporary:
        wanted, unwanted, pins = (Path(temporary, f"{n}.txt") for n in ("in", "not", "out"))
        listed = () if isinstance(requirements, Path) else requirements
        wanted.write_text("\n".join((*RUNTIME, *extras, *listed)))
        unwanted.write_text("fanfold")  # the copy that is synthesizing is the one that ships
        # uv prefers the versions that its output already holds, so what was tested here is
        # what is deployed, unless the requirements say otherwise.
        installed = {d.name: d.version for d in reversed(list(distributions())) if d.name}
        pins.write_text("".join(f"{name}=={version}\n" for name, version in installed.items()))
        files = [wanted, requirements] if isinstance(requirements, Path) else [wanted]
        options = ["--no-header", "--no-annotate", "--emit-find-links", "--emit-index-url"]
        _uv(["compile", *files, "--excludes", unwanted, "--output-file", pins, *options], target)
        return "".join(line for line in pins.read_text().splitlines(True) if line.strip())


def _install(pins: str, target: Target, folder: Path) -> None:
    listing = folder.with_name("pins.txt")
    # An editable install would ship only a pointer to this machine.
    listing.write_text("\n".join(line.removeprefix("-e ") for line in pins.splitlines()))
    _uv(["install", "--no-deps", "--requirement", listing, "--target", folder], target)
    (folder / ".lock").unlink(missing_ok=True)
    for name in _INSTALL_RECORDS:
        for record in folder.glob(f"*.dist-info/{name}"):
            record.unlink()
    for script in folder.glob("bin/*"):
        if script.is_file() and script.read_bytes().startswith(b"#!"):
            script.unlink()
    for stale in list(folder.rglob("__pycache__")):
        shutil.rmtree(stale)
    target.compile(folder)


def _drop_other_services(folder: Path) -> None:
    """botocore's models of some 400 services are half of a bundle."""
    for model in list((folder / "botocore" / "data").iterdir()):
        if model.is_dir() and not hasattr(Clients, model.name):
            shutil.rmtree(model)


def _uv(arguments: Sequence[str | Path], target: Target) -> None:
    options = ["--quiet", "--python", sys.executable, "--python-version", target.version]
    if target.platform:
        # A source distribution would be built for this machine, not for Lambda.
        options += ["--python-platform", target.platform, "--only-binary", ":all:"]
    done = subprocess.run(
        [find_uv_bin(), "pip", *arguments, *options], capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise DeploymentError(
            f"The requirements cannot be installed for Python {target.version} on "
            f"{target.platform or 'this machine'}. Choose versions that have wheels for it, or "
            f"install them in the Dockerfile of a Pool(image=...).\n{done.stderr.strip()}"
        )
