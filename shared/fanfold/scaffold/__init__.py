"""Generates a project: reads the user's files into a plan, renders it, and writes it whole."""

import os
from pathlib import Path

from fanfold.scaffold.origin import find_origin
from fanfold.scaffold.plan import Plan, make_plan
from fanfold.scaffold.project_folder import write_new
from fanfold.scaffold.renderer import render

__all__ = ["Plan", "generate"]


def generate(
    folder: Path,
    definitions: Path | None = None,
    crontabs: Path | None = None,
    install_from: str | None = None,
) -> Plan:
    """Makes a project named after `folder`, or raises a `Refusal` and leaves nothing behind."""
    folder = Path(os.path.abspath(folder))  # names "." and "..", and follows no link
    plan = make_plan(folder.name, definitions, crontabs)
    write_new(folder, render(plan, find_origin(install_from)))
    return plan
