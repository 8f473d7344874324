"""Runs a pool's splitters, executors, aggregators and subscribers."""

import os

from fanfold.adapters.aws.deployment import PoolVariables
from fanfold.adapters.runner import SubprocessRunner
from fanfold.engine.outbox.dispatch import deliver
from fanfold.engine.supervisor.protocol import Runner
from fanfold_functions.instance import BUNDLE, Event, Handler, Instance
from fanfold_functions.retries import backing_off, deliveries_of


def runner(instance: Instance) -> Runner:
    pool = PoolVariables.read(instance.environment)
    os.environ.update(pool.secret_values(instance.clients))  # which the child process inherits
    os.chdir(BUNDLE)  # an image may start anywhere
    return SubprocessRunner(pool.app)


@Handler
def handler(event: Event, instance: Instance) -> Event:
    # A batch is one message. Powertools' processor would add a fifth to the import of the one
    # Lambda that starts cold by the hundred.
    failed = []
    for record in event["Records"]:
        try:
            with backing_off(record, instance):
                pool, deliveries = instance.once(runner), deliveries_of(record)
                deliver(instance.engine, record["body"], pool, deliveries=deliveries)
        except Exception:
            failed.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failed}
