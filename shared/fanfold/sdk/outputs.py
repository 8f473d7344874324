"""Gives an aggregator its children's outputs, in the form that its annotation asks for."""

from collections import abc
from collections.abc import AsyncIterator, Callable, Iterator
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from fanfold.engine.supervisor.protocol import Channel, Question
from fanfold.sdk.context import pages_of, text_of
from fanfold.sdk.values.encoder import Unconvertible
from fanfold.sdk.values.receiver import Receiver


class SkippedOutput(BaseException):
    """Passes through an aggregator's `except Exception`, which would sum a shorter list."""


class Outputs:
    """The outputs of a parent's successful children. It can be read more than once."""

    def __init__(self, item: Receiver, channel: Channel) -> None:
        self._item = item
        self._channel = channel

    def __len__(self) -> int:
        return int(self._channel.ask(Question("successes")))

    def __iter__(self) -> Iterator[Any]:
        for text in _texts(self._channel):
            try:
                output = self._item.decode(text)
            except Unconvertible as error:
                raise SkippedOutput(error) from None
            yield output

    async def __aiter__(self) -> AsyncIterator[Any]:
        for output in self:
            yield output


def _as_is(outputs: Outputs) -> Outputs:
    return outputs


# The annotations that are met one output at a time. Any other is validated as one whole list.
_STREAMED: dict[Any, Callable[[Any], Any]] = {
    **dict.fromkeys((Any, object, abc.Iterable, abc.AsyncIterable, abc.Sized), _as_is),
    abc.Iterator: iter,
    abc.Generator: iter,
    abc.AsyncIterator: aiter,
    abc.AsyncGenerator: aiter,
    abc.Collection: list,
    abc.Container: list,
    abc.Reversible: list,
}


class OutputsParameter:
    def __init__(self, annotation: Any, worker: str) -> None:
        self._members = list(_members(annotation))
        self._worker = worker
        forms = (_STREAMED.get(get_origin(each) or each) for each in self._members)
        self._form = next(filter(None, forms), None)
        if self._form is None:
            self._receiver = Receiver(annotation, worker, "The list of children's outputs")
        else:
            self._receiver = self._item(Union[*self._item_types])

    def supply(self, channel: Channel) -> Any:
        if self._form:
            return self._form(Outputs(self._receiver, channel))
        return self._receiver.decode(f"[{','.join(_texts(channel))}]")

    @cached_property
    def items(self) -> list[Receiver]:
        """What one output may be received as."""
        if self._form:
            return [self._receiver]
        return [self._item(each) for each in self._item_types]

    def _item(self, annotation: Any) -> Receiver:
        return Receiver(annotation, self._worker, "A child's output")

    @property
    def _item_types(self) -> list[Any]:
        found: list[Any] = []
        for member in self._members:
            arguments = [each for each in get_args(member) if each is not ...] or [Any]
            found += arguments if get_origin(member) is tuple else arguments[:1]
        return found


def _texts(channel: Channel) -> Iterator[str]:
    return (text_of(value, channel) for value in pages_of(channel, "outputs"))


def _members(annotation: Any) -> Iterator[Any]:
    """The containers that an annotation names, out of their unions, aliases and `Annotated`."""
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _members(annotation.__origin__)
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _members(member)
    elif type(origin or annotation).__name__ == "TypeAliasType":
        aliased = (origin or annotation).__value__
        yield from _members(aliased[get_args(annotation)] if origin else aliased)
    elif annotation is not NoneType:
        yield annotation
