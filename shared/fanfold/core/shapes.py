"""A worker's annotation as data, so that an input can be checked where the user's code is not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

Step = str | int  # a field's name, a key or an index
Path = tuple[Step, ...]

# `any` says nothing, so its value is plain JSON. `opaque` takes what only the user's code knows.
Kind = Literal["any", "opaque", "scalar", "sequence", "tuple", "mapping", "record", "union", "ref"]


@dataclass(frozen=True)
class Field:
    name: str
    shape: "Shape"
    required: bool = True
    aliases: tuple[str, ...] = ()  # the other keys that it is read from
    written_as: str | None = None  # a key that it is written under and not read from

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(filter(None, (self.name, self.written_as, *self.aliases)))


@dataclass(frozen=True)
class Shape:
    """What an annotation says of one place in a value. It never says more than the annotation."""

    kind: Kind
    classes: tuple[str, ...] = ()  # those that the annotation names here, by `class_name`
    key_classes: tuple[str, ...] = ()  # likewise, for the keys of a mapping
    rules: dict[str, Any] = field(default_factory=dict)  # of a scalar: its pydantic core schema
    parts: tuple["Shape", ...] = ()  # a union's members, a tuple's places, or each item's shape
    fields: tuple[Field, ...] = ()
    extra: str = "ignore"  # what a record does with unknown fields: or "allow" or "forbid"
    ref: str = ""
    preprocessed: bool = False  # a validator sees the JSON first, and may take any other
    postprocessed: bool = False  # a validator sees the result, and may refuse or change it

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset().union(*(each.keys for each in self.fields))

    def part(self, step: Step) -> "Shape | None":
        if self.kind in ("any", "opaque"):
            return self
        if self.kind == "record":
            named = (each for each in self.fields if step == each.name)
            aliased = (each for each in self.fields if step in each.keys)
            found = next(named, None) or next(aliased, None)
            return found.shape if found else ANY if self.extra == "allow" else None
        if self.kind == "tuple":
            return self.parts[step] if isinstance(step, int) and step < len(self.parts) else None
        return self.parts[0] if self.kind in ("sequence", "mapping") else None


ANY = Shape("any")


@dataclass(frozen=True)
class Outline:
    """The shape of a whole value. A recursive type refers to its `definitions`."""

    root: Shape
    definitions: dict[str, Shape] = field(default_factory=dict)

    def members(self, shape: Shape) -> Iterator[Shape]:
        """What `shape` may be, with references followed and unions opened."""
        if shape.kind not in ("ref", "union"):
            yield shape
            return
        for part in shape.parts or [self.definitions[shape.ref]]:
            for member in self.members(part):
                yield replace(member, preprocessed=True) if shape.preprocessed else member

    def at(self, path: Iterable[Step]) -> list[Shape]:
        """What the part at `path` may be, whichever member of each union leads there."""
        shapes = list(self.members(self.root))
        for step in path:
            parts = filter(None, (shape.part(step) for shape in shapes))
            shapes = list({id(each): each for p in parts for each in self.members(p)}.values())
        return shapes

    def shapes(self) -> Iterator[Shape]:
        """Every shape in it."""
        waiting = [self.root, *self.definitions.values()]
        while waiting:
            yield (shape := waiting.pop())
            waiting += [*shape.parts, *(each.shape for each in shape.fields)]


def class_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def located(path: Path, text: str) -> str:
    """`text` after the path that it is about, as pydantic writes them."""
    return f"{'.'.join(str(step)[:80] for step in path)}: {text}" if path else text
