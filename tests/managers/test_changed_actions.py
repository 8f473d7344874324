"""An action whose value changes from 0 to False is another action."""

from dataclasses import dataclass
from typing import Any

import pytest

from fanfold import App, Completion
from fanfold.managers import ProcessManager, Run
from fanfold.testing import Harness


@dataclass(frozen=True)
class Setting:
    value: Any = None


@dataclass(frozen=True)
class Apply:
    value: Any


@pytest.mark.parametrize("action", [lambda value: Run("apply", {"v": value}), Apply])
def test_a_pending_action_follows_a_change_of_type(action):
    app, applied = App("settings"), []
    app.process("apply").executor(lambda args: applied.append(args["v"]))

    def ingest(result: Setting, state: Setting) -> list[Setting]:
        return [result]

    def evolve(state: Setting, event: Setting) -> Setting:
        return event

    rules = ProcessManager(Setting(), ingest, evolve, lambda state: [action(state.value)])
    manager = app.manager("setting", rules, instance=lambda _: "one")

    @manager.action
    def apply(action: Apply) -> None:
        applied.append(action.value)

    @manager.completion("apply")
    def ended(completion: Completion) -> None:
        pass

    with Harness.of(app) as harness:
        for value in (0, False, False, 0.0):
            harness.handle(manager, Setting(value))
    assert repr(applied) == "[0, False, 0.0]"
