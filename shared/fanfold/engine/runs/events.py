"""Sends an event about a process to the bus and to Python subscribers."""

from urllib.parse import quote

from fanfold.core.definitions import Model
from fanfold.core.process.state import Process
from fanfold.engine.engine import Engine
from fanfold.engine.store.values import size_of, splice
from fanfold.engine.triggers import inbox

_BUS_VALUE_BYTES = 48 * 1024  # two of these, a config and the errors fit one event


def whole(engine: Engine, event: Model, **values: str) -> str:
    """The event as JSON, with each of `values` in full."""
    texts = {name: engine.values.text(value) for name, value in values.items()}
    return splice(event.model_dump(mode="json"), **texts)


def publish(engine: Engine, name: str, process: Process, event: Model, **values: str) -> None:
    """A large value is replaced by the route where the API serves it."""
    small = {field: value for field, value in values.items() if size_of(value) <= _BUS_VALUE_BYTES}
    links = {f"{field}Url": route_of(process, field) for field in values if field not in small}
    texts = {field: engine.values.text(value) for field, value in small.items()}
    engine.ports.bus.publish(name, splice(event.model_dump(mode="json") | links, **texts))


def notify(
    engine: Engine, name: str, process: Process, cause: object, event: Model, **values: str
) -> None:
    subscription, scope = engine.manifest.subscriptions.get(name), process.scope
    if subscription and subscription.covers(process.type):
        inbox.notify(
            engine,
            scope.tenant,
            name,
            f"{process.id}:{cause}",
            whole(engine, event, **values),
            headers=scope.headers,
            origin_id=scope.trigger_id,
            time=scope.trigger_time,
        )


def route_of(process: Process, value: str) -> str:
    """Where the API serves a process's `input` or `output`."""
    return f"/process/{quote(process.public_id, safe='')}/{value}"
