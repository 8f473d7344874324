"""Refuses a bundle that lacks a file which its app needs."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fanfold.core.manifest import Manifest
from fanfold_cdk.bundling.imports import imported_files
from fanfold_cdk.bundling.runtime import ZIP, copy_fanfold
from fanfold_cdk.bundling.selection import Reason, Selection, copy_files
from fanfold_cdk.errors import DeploymentError
from fanfold_cdk.project import Project

_TRIAL = Path(__file__).with_name("trial.py")


def refuse_incomplete(project: Project, selection: Selection, scratch: Path) -> list[str]:
    """Returns warnings, for what may be no fault."""
    if reason := selection.reason_for(project.file):
        raise DeploymentError(
            f"The app's own file {project.file} would be left out of its bundle ({reason.value}). "
            f"{_remedy([project.file], reason)}"
        )
    bundle = scratch.resolve() / "task"
    copy_fanfold(ZIP, bundle)
    copy_files(project.root, selection.files, bundle)
    report = _load_from(bundle, project)
    loaded = [Path(file) for file in report.get("modules", ())]
    in_bundle = [file.relative_to(bundle) for file in loaded if file.is_relative_to(bundle)]
    own = {project.file, *set(in_bundle).intersection(selection.files)}
    warnings = list(_check_imports(project, selection, own))

    if fault := _fault(report, project.manifest):
        left_out = selection.omissions(untold=[Reason.CLUTTER])
        raise DeploymentError(
            f"The app would not work from its bundle: {fault.replace(f'{bundle}/', '')} "
            + (f"Left out of {project.root}: {left_out}. " if left_out else "")
            + "Name what it needs in include=[...], or bundle a wider folder with source=."
        )
    if "error" in report:
        # Such as for want of a variable that `.env` gives here, and the pool's secrets there.
        warnings.append(f"The app does not load from its bundle on this machine: {report['error']}")
    return warnings


def _check_imports(project: Project, selection: Selection, modules: set[Path]) -> Iterator[str]:
    starts = (project.root / module for module in modules)
    missing: dict[Path, Reason] = {}
    for file in sorted(imported_files(starts, project.import_root)):
        name = file.relative_to(project.root) if file.is_relative_to(project.root) else None
        if name and (reason := selection.reason_for(name)):
            missing[name] = reason
    for name, reason in missing.items():
        fault = f"The app imports {name}, which is left out of its bundle ({reason.value})."
        # The user may know better: a pool's requirements or image can have the module.
        if reason is Reason.EXCLUDED:
            yield fault
        else:
            wanted = [each for each, why in missing.items() if why is not Reason.EXCLUDED]
            raise DeploymentError(f"{fault} {_remedy(wanted, reason)}")


def _remedy(files: list[Path], reason: Reason) -> str:
    if reason is Reason.EXCLUDED:
        return "Take it out of exclude=[...]."
    return f"Pass include={json.dumps([file.as_posix() for file in files])}."


def _load_from(bundle: Path, project: Project) -> dict[str, Any]:
    """Other packages come from this environment, since the bundle's are built for Lambda."""
    own = (project.root, project.import_root) if project.only is None else ()
    others = [str(path) for entry in sys.path if (path := Path(entry).resolve()) not in own]
    report = bundle.with_name("report.json")
    ran = subprocess.run(
        [sys.executable, "-B", "-P", _TRIAL, project.ref, report, bundle, *others],
        cwd=bundle,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if not report.exists():
        return {"error": ran.stderr.strip()[-1_000:], "lacks_file": False}
    return dict(json.loads(report.read_text()))


def _fault(report: dict[str, Any], expected: Manifest) -> str | None:
    if "error" in report:
        return str(report["error"]) if report["lacks_file"] else None
    # An app that imports whatever modules it finds loads without one, but lacks its workers.
    found = set(_workers(Manifest.model_validate(report["manifest"])))
    lost = [each for each in _workers(expected) if each not in found]
    return f"it would lack {', '.join(lost[:3])}." if lost else None


def _workers(manifest: Manifest) -> Iterator[str]:
    for name, roles in manifest.workers.items():
        yield from (f"the {role} of {name!r}" for role in roles)
    yield from (f"the subscriber of {event!r}" for event in manifest.subscriptions)
    for name, manager in manifest.managers.items():
        yield f"the manager {name!r}"
        yield from (f"the handler of {action} in {name!r}" for action in manager.handlers)
