"""Jobs that split into many pieces and aggregate when all are done."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fanfold.client import Client as Client
    from fanfold.core.process.machine import State as State
    from fanfold.models.views import Completion as Completion
    from fanfold.models.views import WorkRequest as WorkRequest
    from fanfold.sdk.app import App as App
    from fanfold.sdk.context import Context as Context
    from fanfold.sdk.errors import PermanentError as PermanentError
    from fanfold.sdk.errors import RetryAfter as RetryAfter
    from fanfold.sdk.process_type import Child as Child
    from fanfold.sdk.process_type import ProcessType as ProcessType

# Imported on first use: every Lambda and command passes through here, and needs few of them.
_HOMES = {
    "App": "sdk.app",
    "Child": "sdk.process_type",
    "Client": "client",
    "Completion": "models.views",
    "Context": "sdk.context",
    "PermanentError": "sdk.errors",
    "ProcessType": "sdk.process_type",
    "RetryAfter": "sdk.errors",
    "State": "core.process.machine",
    "WorkRequest": "models.views",
}
_MODULES = ("managers", "sources", "testing")

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"fanfold.{name}")
        if name in _HOMES:
            return getattr(import_module(f"fanfold.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'fanfold' has no attribute {name!r}")
