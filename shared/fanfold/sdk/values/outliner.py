"""Turns pydantic's core schema of an annotation into an `Outline`, which holds no code."""

from collections import Counter, OrderedDict, deque
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

from fanfold.core.shapes import ANY, Field, Outline, Shape, class_name
from fanfold.sdk.values.parts import JSON_SCALARS

Schema = dict[str, Any]

# By their types in a core schema.
_SCALARS: dict[str, type] = {
    "none": type(None),
    "bool": bool,
    "int": int,
    "float": float,
    "str": str,
    "decimal": Decimal,
    "date": date,
    "time": time,
    "datetime": datetime,
    "timedelta": timedelta,
    "uuid": UUID,
}
_SEQUENCES: dict[str, type] = {"list": list, "set": set, "frozenset": frozenset, "deque": deque}
_MAPPINGS: dict[str, type] = {"dict": dict, "ordered-dict": OrderedDict, "counter": Counter}
_OTHERS: dict[str, type] = {"bytes": bytes, "complex": complex, "fraction": Fraction}

_RULES = {"type", "ge", "gt", "le", "lt", "min_length", "max_length", "pattern", "regex_engine"}
_RULES |= {"strip_whitespace", "max_digits", "decimal_places", "tz_constraint", "allow_inf_nan"}
_TIDYING = ("strip_whitespace", "to_lower", "to_upper")


def outline_of(schema: Any) -> Outline:
    outliner = _Outliner()
    return Outline(outliner.shape(schema, {}), outliner.definitions)


class _Outliner:
    def __init__(self) -> None:
        self.definitions: dict[str, Shape] = {}
        # Pydantic's references hold addresses, which would make each manifest differ.
        self._numbers: dict[str, str] = {}

    def shape(self, schema: Schema | None, config: Schema) -> Shape:
        if schema is None:
            return ANY
        kind, config = schema["type"], schema.get("config", config)
        if kind in _SCALARS:
            is_tidied = kind == "str" and any(
                schema.get(rule) or config.get(f"str_{rule}") for rule in _TIDYING
            )
            classes, rules = _names(_SCALARS[kind]), _rules(schema, config)
            return Shape("scalar", classes, rules=rules, postprocessed=is_tidied)
        if kind in _SEQUENCES:
            item = self.shape(schema.get("items_schema"), config)
            return Shape("sequence", _names(_SEQUENCES[kind]), parts=(item,))
        if kind in _MAPPINGS:
            item = self.shape(schema.get("values_schema"), config)
            key = self.shape(schema.get("keys_schema"), config)
            named = (name for each in Outline(key).shapes() for name in each.classes)
            keys = _names(object) if key.kind == "any" else tuple(named)
            return Shape("mapping", _names(_MAPPINGS[kind]), keys, parts=(item,))
        return self._wrapper(schema, config) or self._compound(schema, config)

    def _wrapper(self, schema: Schema, config: Schema) -> Shape | None:
        """The shape of a schema that only adds something to another."""
        match schema["type"]:
            case "definitions":
                for each in schema["definitions"]:
                    self.definitions[self._number(each["ref"])] = self.shape(each, config)
                return self.shape(schema["schema"], config)
            case "default" | "custom-error":
                inner = self.shape(schema["schema"], config)
                return replace(inner, preprocessed=True) if "on_error" in schema else inner
            case "function-after":
                return replace(self.shape(schema["schema"], config), postprocessed=True)
            case "function-before" | "function-wrap":
                return replace(self.shape(schema["schema"], config), preprocessed=True)
            case "model" | "dataclass":
                inner, cls = self.shape(schema["schema"], config), schema["cls"]
                return replace(
                    inner,
                    classes=_names(schema.get("generic_origin") or cls),
                    preprocessed=inner.preprocessed or schema.get("custom_init", False),
                    postprocessed=inner.postprocessed or bool(schema.get("post_init")),
                )
            case "lax-or-strict" | "json-or-python":
                inner = self.shape(schema.get("lax_schema") or schema["json_schema"], config)
                named = tuple(dict.fromkeys(_classes_in(schema)))
                if inner.kind in ("sequence", "mapping", "any"):
                    return replace(inner, classes=named)
                return Shape("opaque", named)
        return None

    def _compound(self, schema: Schema, config: Schema) -> Shape:
        match kind := schema["type"]:
            case "any":
                return ANY
            case "definition-ref":
                return Shape("ref", ref=self._number(schema["schema_ref"]))
            case "nullable":
                members = [schema["schema"], {"type": "none"}]
                return Shape("union", parts=tuple(self.shape(each, config) for each in members))
            case "union" | "tagged-union":
                return self._union(schema, config)
            case "model-fields" | "typed-dict" | "dataclass-args":
                return self._record(schema, config)
            case "tuple":
                return self._tuple(schema, config)
            case "named-tuple":  # it is read from an object too
                places = tuple(self.shape(each["schema"], config) for each in schema["fields"])
                as_list = Shape("tuple", _names(schema["cls"]), parts=places)
                as_object = replace(self._record(schema, config), classes=())
                return Shape("union", parts=(as_list, as_object))
            case "literal":
                return _choice(schema["expected"], schema["expected"])
            case "enum" if "missing" not in schema:
                # A value that is no string is also read from the string that spells it.
                values = [each.value for each in schema["members"]]
                texts = all(isinstance(each, str) for each in values)
                return _choice(values if texts else schema["members"], schema["members"])
        named = _names(_OTHERS[kind]) if kind in _OTHERS else tuple(_classes_in(schema))
        return Shape("opaque", named, preprocessed=kind in ("function-plain", "chain"))

    def _union(self, schema: Schema, config: Schema) -> Shape:
        choices = schema["choices"]
        listed = choices.values() if isinstance(choices, dict) else choices
        members = (each[0] if isinstance(each, tuple) else each for each in listed)
        parts = tuple(self.shape(each, config) for each in members)
        return Shape("union", parts=parts, preprocessed=callable(schema.get("discriminator")))

    def _tuple(self, schema: Schema, config: Schema) -> Shape:
        places = tuple(self.shape(each, config) for each in schema["items_schema"])
        if "variadic_item_index" not in schema:
            return Shape("tuple", _names(tuple), parts=places)
        item = places[0] if len(places) == 1 else Shape("opaque")
        return Shape("sequence", _names(tuple), parts=(item,))

    def _record(self, schema: Schema, config: Schema) -> Shape:
        given = schema["fields"]
        named = given if isinstance(given, dict) else {each["name"]: each for each in given}
        read = {*named, *(key for each in named.values() for key, *_ in _alias_paths(each))}
        fields = []
        for name, each in named.items():
            paths, written = _alias_paths(each), each.get("serialization_alias")
            shape = self.shape(each["schema"], config)
            is_read_whole = each.get("init", True) and all(len(path) == 1 for path in paths)
            fields.append(
                Field(
                    name,
                    shape if is_read_whole else replace(shape, preprocessed=True),
                    required=each.get("required", each.get("init", True))
                    and not _has_default(each["schema"]),
                    aliases=tuple(key for key, *_ in paths),
                    written_as=None if written in read else written,
                )
            )
        extra = schema.get("extra_behavior") or config.get("extra_fields_behavior") or "ignore"
        return Shape("record", _names(dict), fields=tuple(fields), extra=extra)

    def _number(self, ref: str) -> str:
        return self._numbers.setdefault(ref, str(len(self._numbers)))


def _names(*classes: type) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(class_name, classes)))


def _rules(schema: Schema, config: Schema) -> Schema:
    """Those that JSON can say. Leaving one out only lets more through."""
    given = dict(schema)
    if schema["type"] == "str":
        given.setdefault("strip_whitespace", config.get("str_strip_whitespace", False))
        given.setdefault("regex_engine", config.get("regex_engine", "rust-regex"))
    return {name: rule for name, rule in given.items() if name in _RULES and _is_scalar(rule)}


def _choice(values: list[Any], members: list[Any]) -> Shape:
    classes = _names(*map(type, members))
    if all(map(_is_scalar, values)):
        return Shape("scalar", classes, rules={"type": "literal", "expected": values})
    return Shape("opaque", classes)


def _is_scalar(value: object) -> bool:
    return type(value) in JSON_SCALARS and value not in (float("inf"), -float("inf"))


def _has_default(schema: Schema) -> bool:
    is_validator = schema["type"].startswith("function-") and "schema" in schema
    return _has_default(schema["schema"]) if is_validator else bool(schema["type"] == "default")


def _alias_paths(field: Schema) -> list[list[Any]]:
    """Pydantic gives a key, a path of keys, or a choice of paths."""
    alias = field.get("validation_alias") or []
    if isinstance(alias, str):
        return [[alias]]
    return [alias] if alias and isinstance(alias[0], str) else alias


def _classes_in(schema: object) -> Iterator[str]:
    if isinstance(schema, dict):
        if schema.get("type") in ("is-instance", "enum", "call"):
            cls = schema.get("cls") or schema.get("function")
            yield from _names(cls) if isinstance(cls, type) else ()
        for name in ("schema", "strict_schema", "python_schema", "steps"):
            yield from _classes_in(schema.get(name))
    elif isinstance(schema, list):
        for each in schema:
            yield from _classes_in(each)
