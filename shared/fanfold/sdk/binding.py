"""Reads a worker's signature, and calls it with what each parameter asks for."""

import inspect
import typing
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from types import SimpleNamespace
from typing import Any, TypeVar

from pydantic import PydanticUserError, TypeAdapter

from fanfold.engine.supervisor.protocol import Channel
from fanfold.sdk.context import Context, text_of
from fanfold.sdk.outputs import OutputsParameter
from fanfold.sdk.values.encoder import BadOutput, MissingWorker, Unconvertible
from fanfold.sdk.values.receiver import Receiver

T = TypeVar("T")
# Supplies one argument, given the context, the input value and the channel.
Supplier = Callable[[Context, str, Channel], Any]


def schema_of(annotation: Any) -> dict[str, Any] | None:
    try:
        return None if annotation is Any else TypeAdapter(annotation).json_schema()
    except PydanticUserError:
        return None


class Binding:
    def __init__(
        self, function: Callable[..., Any], role: str, decode: Callable[[str], Any] | None = None
    ) -> None:
        """`decode` reads the input, where its annotation alone cannot."""
        self.function = function
        self._decode = decode
        self.role = role
        self.name = f"{role} {getattr(function, '__name__', function)}"

    def __call__(self, context: Context, value: str, channel: Channel) -> Any:
        positional, named = self._suppliers
        return self.function(
            *[supply(context, value, channel) for supply in positional],
            **{name: supply(context, value, channel) for name, supply in named.items()},
        )

    def annotation(self, place: int = 0) -> Any:
        """That of the input, or of a later parameter, not counting the context. `Any` with none."""
        hints = [hint for _, hint in self._parameters if hint is not Context]
        return hints[place] if place < len(hints) else Any

    def input_schema(self) -> dict[str, Any] | None:
        """The JSON Schema of the input, where its annotation has one."""
        try:
            return schema_of(self.annotation())
        except Unconvertible:
            return None

    @cached_property
    def input(self) -> Receiver | None:
        """`None` if its annotation is unusable, which only the worker's own attempt must say."""
        with suppress(Unconvertible):
            return self._input
        return None

    @cached_property
    def outputs(self) -> OutputsParameter:
        """An aggregator's first parameter."""
        return self._usable(lambda: OutputsParameter(self.annotation(), self.name))

    def check_output(self, value: object, text: str) -> None:
        """Raises `Unconvertible` if the value is not what the worker is declared to return."""
        try:
            if self._returned:
                self._returned.check(value, text)
        except Unconvertible as error:
            raise BadOutput(str(error)) from None

    @cached_property
    def _returned(self) -> Receiver | None:
        written = inspect.signature(self.function).return_annotation
        if written is inspect.Signature.empty or inspect.isclass(self.function):
            return None
        # One that only a type checker can read, or that pydantic does not know, checks nothing.
        with suppress(Exception):
            returned = Receiver(self._hints({"return": written})["return"], self.name, "The output")
            return returned if returned.is_typed else None
        return None

    @cached_property
    def _input(self) -> Receiver:
        hint = self.annotation(1 if self.role == "aggregator" else 0)
        return self._usable(lambda: Receiver(hint, self.name))

    def _usable(self, make: Callable[[], T]) -> T:
        try:
            return make()
        except PydanticUserError as error:
            raise self._unusable(f"has a type that JSON cannot give: {error}") from None

    def _hints(self, written: dict[str, Any]) -> dict[str, Any]:
        # Only now, since an annotation may name a class that is defined further down.
        namespace = getattr(inspect.unwrap(self.function), "__globals__", {})
        annotated = SimpleNamespace(__annotations__=written)
        return typing.get_type_hints(annotated, namespace, include_extras=True)

    @cached_property
    def _parameters(self) -> list[tuple[inspect.Parameter, Any]]:
        parameters = [
            each
            for each in inspect.signature(self.function).parameters.values()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        written = {p.name: p.annotation for p in parameters if p.annotation is not p.empty}
        try:
            hints = self._hints(written)
        except NameError as error:
            raise self._unusable(f"has an annotation that is not importable: {error}") from None
        return [(each, _plain_context(hints.get(each.name, Any))) for each in parameters]

    @cached_property
    def _suppliers(self) -> tuple[list[Supplier], dict[str, Supplier]]:
        makers = [self._supply_input]
        if self.role == "aggregator":
            makers.insert(0, self._supply_outputs)
        positional: list[Supplier] = []
        named: dict[str, Supplier] = {}
        skipped = False
        for parameter, hint in self._parameters:
            if hint is Context:
                supplier: Supplier = _context
            elif makers:
                supplier = makers.pop(0)()
            elif parameter.default is parameter.empty:
                raise self._unusable(
                    f"has a parameter, {parameter.name}, that nothing supplies. "
                    "Annotate it `Context` if it should get the context"
                )
            else:
                skipped = True
                continue
            if skipped or parameter.kind is parameter.KEYWORD_ONLY:
                named[parameter.name] = supplier
            else:
                positional.append(supplier)
        return positional, named

    def _supply_input(self) -> Supplier:
        decode = self._decode or self._input.decode
        return lambda context, value, channel: decode(text_of(value, channel))

    def _supply_outputs(self) -> Supplier:
        outputs = self.outputs
        return lambda context, value, channel: outputs.supply(channel)

    def _unusable(self, why: str) -> Unconvertible:
        return MissingWorker(f"The {self.name} {why}.")


def _context(context: Context, value: str, channel: Channel) -> Context:
    return context


def _plain_context(hint: Any) -> Any:
    """`Context | None = None` lets a unit test leave it out."""
    return Context if typing.get_args(hint) == (Context, type(None)) else hint
