"""The environments of cdk.json."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from fanfold.core.definitions import Model, PoolName, explain
from fanfold.engine.settings import Settings
from fanfold_cdk.api import JwtIssuer, Throttle
from fanfold_cdk.errors import DeploymentError

CONTEXT_KEY = "environments"


class PoolOptions(Model, extra="forbid"):
    """The options of a `Pool` that JSON can say. A secret is its complete ARN."""

    memory: int | None = None
    storage: int | None = None
    requirements: str | tuple[str, ...] | None = None
    image: str | None = None
    environment: dict[str, str] = {}
    secrets: dict[str, Annotated[str, Field(pattern=r"^arn:[^:]+:secretsmanager:.+-\w{6}$")]] = {}
    max_concurrency: int | None = None
    long_running: bool = False


class Environment(Model, extra="forbid"):
    # Unless set, the stack goes wherever the credentials point.
    account: Annotated[str, Field(pattern=r"^\d{12}$")] | None = None
    region: Annotated[str, Field(pattern=r"^[a-z]+(-[a-z]+)+-\d+$")] | None = None
    retain_data: bool = True
    emulator: bool = False
    log_retention_days: Literal[1, 3, 7, 14, 30, 90, 180, 365] = 30
    alarm_topic_arn: Annotated[str, Field(pattern=r"^arn:[^:]+:sns:")] | None = None
    tracing: bool = False
    throttle: Throttle = Throttle()
    jwt: JwtIssuer | None = None
    settings: Settings = Settings()
    pools: dict[PoolName, PoolOptions] = {}
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()


def choose(environments: Any, name: Any) -> Environment:
    """Checks them all, so that a slip in production's shows when any is deployed."""
    if not isinstance(environments, dict) or not environments:
        raise DeploymentError(f'cdk.json needs "context": {{"{CONTEXT_KEY}": {{"dev": {{}}}}}}.')
    checked = {}
    for each, fields in environments.items():
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]*", each):
            raise DeploymentError(
                f"The environment name {each!r} in cdk.json must be letters, digits and hyphens."
            )
        try:
            checked[each] = Environment.model_validate(fields)
        except ValidationError as error:
            raise DeploymentError(
                f"The environment {each!r} in cdk.json is not valid: {explain(error)}."
            ) from None
    if name not in checked:
        raise DeploymentError(
            f"There is no environment {name!r} in cdk.json. Pass -c env=NAME with one of: "
            f"{', '.join(checked)}."
        )
    return checked[name]
