"""Process managers of your own, for flows that are not trees. `App.manager` runs one."""

from fanfold.core.deciders import Decider, Saga, View
from fanfold.core.manager import ProcessManager
from fanfold.sdk.managers.actions import Delay, Run
from fanfold.sdk.managers.manager import Manager
from fanfold.sdk.managers.scenarios import Scenario, given
from fanfold.sdk.managers.stored_types import stored

__all__ = [
    "Decider",
    "Delay",
    "Manager",
    "ProcessManager",
    "Run",
    "Saga",
    "Scenario",
    "View",
    "given",
    "stored",
]
