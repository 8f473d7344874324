"""Gives this process the variables and secrets that a pool's Lambda would have."""

import json
import os
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from fanfold.adapters.aws.clients import Clients
from fanfold.adapters.aws.deployment import Deployment, PoolVariables, variable
from fanfold.adapters.clock import SystemClock
from fanfold.cli.remote.stacks import find_stack
from fanfold.core.queues import pool_queue
from fanfold.core.refusals import Invalid


def connect(pool: str, env: str | None, stack: str | None) -> Clients:
    """Clients that are known to reach the pool's queue. Workers inherit the variables."""
    clients = Clients()
    if env or stack:
        outputs, session, _ = find_stack(env, stack)
        os.environ.update(_variables_among(outputs, pool))
        clients = Clients(session)
    elif variable("pool") not in os.environ:
        raise Invalid("Pass --env or --stack, or set the variables of the pool's stack output.")
    try:
        deployment, variables = Deployment.read(os.environ), PoolVariables.read(os.environ)
    except RuntimeError as error:
        raise Invalid(str(error)) from None
    if variables.pool != pool:
        raise Invalid(f"The variables that are set are for the pool {variables.pool!r}.")
    url = deployment.queues(clients, SystemClock()).url(pool_queue(pool))
    try:
        clients.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
        os.environ.update(variables.secret_values(clients))
    except (BotoCoreError, ClientError) as error:
        raise Invalid(
            f"The pool {pool!r} cannot be reached ({error}): run as its role, in its region."
        ) from None
    return clients


def _variables_among(outputs: list[Any], pool: str) -> dict[str, str]:
    name = variable("pool")
    given = [json.loads(each["OutputValue"]) for each in outputs if name in each["OutputValue"]]
    by_pool: dict[str, dict[str, str]] = {each[name]: each for each in given}
    if pool not in by_pool:
        raise Invalid(
            f"The deployment has no long-running pool {pool!r} (it has "
            f"{', '.join(by_pool) or 'none'}): deploy it as Pool(long_running=True)."
        )
    return by_pool[pool]
