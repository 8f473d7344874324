"""Each minute, sends again what overdue rows still have pending."""

from fanfold.engine.crontabs.declarations import declare
from fanfold.engine.outbox.sweeper import sweep
from fanfold_functions.instance import Event, Handler, Instance

_SECONDS = 45.0  # so that one sweep ends before the next begins


@Handler
def handler(event: Event, instance: Instance) -> None:
    try:
        declare(instance.engine)  # so a deployment's crontabs apply within a minute
    finally:
        sweep(instance.engine, _SECONDS)
