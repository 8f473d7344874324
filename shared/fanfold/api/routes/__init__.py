"""Every route of the API, one module to a resource."""

from fanfold.api.identity import Claims
from fanfold.api.resolver import Resolver
from fanfold.api.routes import (
    about,
    crontabs,
    dead_letters,
    definitions,
    managers,
    processes,
    reports,
    triggers,
    values,
)
from fanfold.engine.engine import Engine

__all__ = ["RESOURCES", "Claims", "Resolver", "resolver"]

# The first route that matches is taken, so the reports, at /process/{id}/{event}, come last.
RESOURCES = (
    processes.resource,
    triggers.resource,
    crontabs.resource,
    definitions.resource,
    managers.resource,
    dead_letters.resource,
    values.resource,
    about.resource,
    reports.resource,
)
for _resource in RESOURCES:
    _resource.refuse_other_methods()


def resolver(
    engine: Engine, *, claims: Claims | None = None, logs_url: str | None = None
) -> Resolver:
    """The API, whose `resolve(event, context)` answers an event of an HTTP API.

    With `claims`, every caller must have a JWT. `logs_url` is where the logs of a process are,
    with `{runId}` and `{processId}` for the dashboard to fill in.
    """
    return Resolver(engine, [resource.router for resource in RESOURCES], claims, logs_url)
