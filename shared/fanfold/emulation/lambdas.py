"""The template's Lambdas, as objects in this process."""

import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from fanfold.adapters.aws.clients import Clients
from fanfold.core.manifest import Manifest
from fanfold.emulation.mappings import Event, QueueMapping, StreamMapping
from fanfold.emulation.roles import RoleClients
from fanfold.emulation.stack import Function
from fanfold.engine.store.ports import Clock
from fanfold.engine.supervisor.protocol import Runner
from fanfold_functions import worker
from fanfold_functions.instance import Instance


class Lambdas:
    """Each worker is a thread. Every other Lambda runs in the thread that calls `step`."""

    def __init__(
        self,
        functions: Sequence[Function],
        clients: Clients,
        clock: Clock,
        manifest: Manifest,
        runners: Sequence[Runner],
        *,
        twice: bool,
        stream_batch_size: int | None,
    ) -> None:
        self._clock = clock
        self._twice = twice
        self.faults: list[BaseException] = []  # what would be an incident on AWS
        self.instances: dict[str, Instance] = {}
        self._transitions: list[tuple[QueueMapping, str]] = []
        self._pools: list[tuple[QueueMapping, list[Instance]]] = []

        def instance_of(function: Function) -> Instance:
            held = RoleClients(clients, function, self.faults.append)
            return Instance(function.environment, held, clock, manifest)

        for function in functions:
            name, mapping = function.module.rpartition(".")[2], function.mapping
            if mapping and name == "worker":
                instances = [instance_of(function) for _ in runners]
                for instance, runner in zip(instances, runners, strict=True):
                    instance.provide(worker.runner, runner)
                self._pools.append((QueueMapping(mapping, clients), instances))
                continue
            self.instances[name] = instance_of(function)
            if mapping and "StartingPosition" in mapping:
                self._stream = StreamMapping(mapping, clients, stream_batch_size)
            elif mapping:
                self._transitions.append((QueueMapping(mapping, clients), name))
        self.queues = [mapping for mapping, _ in (*self._transitions, *self._pools)]
        self._stepping = threading.RLock()
        self._workers = len(runners)
        self._free: SimpleQueue[int] = SimpleQueue()
        for number in range(self._workers):
            self._free.put(number)
        self._stirred = threading.Event()
        self._threads: dict[int, threading.Thread] = {}

    def invoke(self, name: str, event: Event, instance: Instance | None = None) -> Any:
        handler = import_module(f"fanfold_functions.{name}").handler
        return handler.handle(event, instance or self.instances[name])

    def relay(self) -> bool:
        """Gives the relay what is new in the stream, and says whether anything was."""
        with self._stepping:
            return self._stream.pump(self._delivery("relay"))

    def step(self) -> bool:
        """Delivers some of what is ready. Returns false once nothing is ready or being handled."""
        with self._stepping:
            # Read first: a worker that ends during this step may leave a write behind it.
            working = self._free.qsize() < self._workers
            moved = self.relay()
            for mapping, name in self._transitions:
                if event := mapping.receive(self._clock.now()):
                    mapping.deliver(event, self._delivery(name))
                    moved = True
            for mapping, instances in self._pools:
                while not self._free.empty() and (event := mapping.receive(self._clock.now())):
                    self._start_worker(mapping, event, instances)
                    moved = True
            self._pools.append(self._pools.pop(0))  # pools take turns at the free workers
            if moved:
                self._stirred.set()
            return working or moved

    def pause(self, seconds: float) -> None:
        """Waits between steps, unless the last one delivered something or a worker ends."""
        self._stirred.wait(seconds)
        self._stirred.clear()

    def join(self, seconds: float) -> None:
        for thread in list(self._threads.values()):
            thread.join(seconds)

    def _start_worker(self, mapping: QueueMapping, event: Event, instances: list[Instance]) -> None:
        number = self._free.get()

        def work() -> None:
            try:
                mapping.deliver(event, self._delivery("worker", instances[number]))
            except BaseException as fault:
                self.faults.append(fault)
            finally:
                self._free.put(number)
                self._stirred.set()

        self._threads[number] = threading.Thread(target=work, daemon=True)
        self._threads[number].start()

    def _delivery(self, name: str, instance: Instance | None = None) -> Callable[[Event], Any]:
        def deliver(event: Event) -> Any:
            if self._twice:
                self.invoke(name, event, instance)  # as if its answer had been lost
            return self.invoke(name, event, instance)

        return deliver
