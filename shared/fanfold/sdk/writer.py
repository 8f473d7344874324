"""Writes a value for the workers that will receive it, and refuses one that would be changed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from fanfold.engine.store.values import splice
from fanfold.engine.supervisor.protocol import Channel, Question
from fanfold.sdk.binding import Binding
from fanfold.sdk.context import text_of
from fanfold.sdk.values.encoder import BadOutput, Encoded, Unconvertible, encoded
from fanfold.sdk.values.receiver import Receiver

if TYPE_CHECKING:
    from fanfold.sdk.app import App


class Inputs:
    """Writes the inputs of an app's processes."""

    def __init__(self, app: "App") -> None:
        self._app = app
        self._receivers: dict[str, list[Receiver]] = {}

    def write(self, process_type: str, value: object, what: str) -> str:
        """An input that cannot arrive at all is left to fail its own process, and no other."""
        if process_type not in self._receivers:
            followers = _successors(self._app, process_type, "INPUT")
            self._receivers[process_type] = input_receivers(self._app, process_type, *followers)
        sent = encoded(value, what)
        for receiver in self._receivers[process_type]:
            _refuse_change(receiver, value, sent, what, must_arrive=False)
        return sent.text


class Writer:
    """Writes what the workers of one call give. They are of one type, and have one parent."""

    def __init__(self, app: "App", process_type: str, channel: Channel) -> None:
        self.inputs = Inputs(app)
        self._app = app
        self._channel = channel
        self._take_output = input_receivers(app, *_successors(app, process_type, "OUTPUT"))
        self._take_both = input_receivers(app, *_successors(app, process_type, "BOTH"))

    def output(self, worker: Binding, value: object, own_input: str) -> str:
        what = f"The output of the {worker.name}"
        sent = encoded(value, what)
        worker.check_output(value, sent.text)
        # Learning the parent's type costs a read, which most outputs do not need.
        is_safe = not self._aggregators or (sent.is_plain and self._all_keep_plain_values)
        for receiver in self._take_output if is_safe else self._take_output + self._aggregator:
            _refuse_change(receiver, value, sent, what, must_arrive=True)
        for receiver in self._take_both:
            if not (sent.is_plain and receiver.keeps_plain_values):
                given = text_of(own_input, self._channel)
                both = {"input": json.loads(given), "output": value}
                together = Encoded(splice({}, input=given, output=sent.text), sent.is_plain)
                _refuse_change(receiver, both, together, what, must_arrive=False)
        return sent.text

    @cached_property
    def _aggregators(self) -> dict[str, list[Receiver]]:
        found = {}
        for name, process_type in self._app.types.items():
            if aggregator := process_type.workers.get("aggregator"):
                with suppress(Unconvertible):  # that worker's own attempt will say so
                    found[name] = [each for each in aggregator.outputs.items if each.is_typed]
        return {name: receivers for name, receivers in found.items() if receivers}

    @cached_property
    def _all_keep_plain_values(self) -> bool:
        return all(each.keeps_plain_values for all_ in self._aggregators.values() for each in all_)

    @cached_property
    def _aggregator(self) -> list[Receiver]:
        return self._aggregators.get(self._channel.ask(Question("parent")), [])


def input_receivers(app: "App", *process_types: str) -> list[Receiver]:
    """The annotated parameters that get the input of one of these types."""
    types = filter(None, map(app.types.get, process_types))
    receivers = (worker.input for each in types for worker in each.workers.values())
    return [each for each in receivers if each and each.is_typed]


def _successors(app: "App", process_type: str, receiving: str) -> Iterator[str]:
    for name, each in app.types.items():
        follows = each.definition.predecessor_process_type == process_type
        if follows and each.definition.predecessor_args == receiving:
            yield name


def _refuse_change(
    receiver: Receiver, value: object, sent: Encoded, what: str, *, must_arrive: bool
) -> None:
    try:
        change = receiver.change_in(value, sent)
    except Unconvertible as error:
        if must_arrive and receiver.is_instance(value):
            remedy = "Change the value, or have the annotation and its validators take that"
            raise BadOutput(f"{error} {what} is written as {sent.text:.200}. {remedy}.") from None
    except Exception:
        return  # a validator may need what only the receiver's pool has
    else:
        if change:
            raise BadOutput(f"{what} would change on its way to the {receiver.worker}: {change}.")
