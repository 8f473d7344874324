"""Runs jobs in memory, in the calling process, skipping waits."""

from typing import Any

from fanfold.models.views import ProcessView
from fanfold.sdk.app import App
from fanfold.sdk.process_type import ProcessType
from fanfold.testing.harness import Harness

__all__ = ["Harness", "run"]


def run(app: App, process: ProcessType | str, args: Any = None, **options: Any) -> ProcessView:
    """Runs one job and returns its ended process. `options` are those of `Harness.start`."""
    with Harness.of(app) as harness:
        return harness.run(process, args, **options)
