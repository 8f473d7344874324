"""Runs a pool's pollers until a signal, and then drains them."""

import logging
import os
import threading
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress

from fanfold.adapters.aws import telemetry
from fanfold.adapters.aws.clients import Clients
from fanfold.adapters.aws.deployment import Deployment
from fanfold.adapters.clock import SystemClock
from fanfold.cli.common.group import Interrupted
from fanfold.cli.local.workers import booted, described
from fanfold.cli.pool_host.poller import Poller
from fanfold.cli.pool_host.recall import Recallable
from fanfold.core.manifest import Manifest
from fanfold.engine.supervisor.protocol import Runner
from fanfold_functions import worker
from fanfold_functions.instance import Instance

_log = logging.getLogger(__name__)


def serve(app: str, pool: str, clients: Clients, workers: int, grace: float) -> None:
    stopping, recalled = threading.Event(), threading.Event()
    with (
        booted(app, workers, debuggable=False) as runners,  # as in any other pool
        ThreadPoolExecutor(workers) as threads,
    ):
        pools = Deployment.read(os.environ).pools
        manifest = Manifest.model_validate(described(runners) | {"pools": pools})
        telemetry.publish()
        polling = []
        try:
            with suppress(Interrupted):
                for runner in runners:
                    instance = Instance(os.environ, clients, SystemClock(), manifest)
                    recallable: Runner = Recallable(runner, recalled)
                    instance.provide(worker.runner, recallable)
                    polling.append(threads.submit(Poller(instance, pool, stopping).run))
                _log.info("Serving", extra={"pool": pool, "workers": workers})
                wait(polling, return_when=FIRST_EXCEPTION)
        finally:
            stopping.set()
            _log.info("Draining", extra={"pool": pool, "grace": grace})
            wait(polling, grace)
            recalled.set()
        for each in polling:
            each.result()
