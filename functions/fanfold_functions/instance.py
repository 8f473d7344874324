"""What one Lambda instance keeps between invocations. Nothing is made until it is needed."""

import os
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from fanfold.adapters.aws.clients import Clients
from fanfold.adapters.aws.deployment import MANIFEST_FILE, Deployment
from fanfold.adapters.aws.queues import SqsQueues
from fanfold.adapters.aws.telemetry import Telemetry, publish
from fanfold.adapters.aws.xray import Tracing
from fanfold.adapters.clock import SystemClock
from fanfold.core.manifest import Manifest
from fanfold.engine.engine import Engine
from fanfold.engine.store.ports import Clock

BUNDLE = Path(__file__).parent.parent

Event = dict[str, Any]
T = TypeVar("T")


class Instance:
    def __init__(
        self, environment: Mapping[str, str], clients: Clients, clock: Clock, manifest: Manifest
    ) -> None:
        self.environment = environment
        self.clients = clients
        self.clock = clock
        self.deployment = Deployment.read(environment)
        tracing = Tracing() if self.deployment.tracing else None
        self.telemetry = Telemetry(self.deployment.deployment, tracing)
        self._manifest = manifest
        self._kept: dict[Callable[[Instance], Any], Any] = {}

    @cached_property
    def engine(self) -> Engine:
        ports = self.deployment.ports(self.clients, self.clock)
        engine = Engine(ports, self._manifest, self.deployment.settings)
        self.telemetry.watch(engine)
        return engine

    @cached_property
    def queues(self) -> SqsQueues:
        return self.deployment.queues(self.clients, self.clock)

    def once(self, make: Callable[["Instance"], T]) -> T:
        """What `make` gave the first time that it succeeded on this instance."""
        if make not in self._kept:
            self._kept[make] = make(self)
        return cast(T, self._kept[make])

    def provide(self, make: Callable[["Instance"], T], value: T) -> None:
        """Has `once(make)` give `value`, where the Lambda is not running from its bundle."""
        self._kept[make] = value


class Handler:
    """A Lambda's entry point. An emulation calls `handle` with instances of its own."""

    def __init__(self, handle: Callable[[Event, Instance], Any]) -> None:
        self._handle = handle

    def handle(self, event: Event, instance: Instance) -> Any:
        with instance.telemetry.invocation():
            return self._handle(event, instance)

    def __call__(self, event: Event, context: object) -> Any:
        return self.handle(event, _this_instance())


@cache
def _this_instance() -> Instance:
    publish()
    manifest = Manifest.model_validate_json((BUNDLE / MANIFEST_FILE).read_bytes())
    return Instance(os.environ, Clients(), SystemClock(), manifest)
