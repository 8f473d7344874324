"""What a deployment tells its Lambdas and long-running workers, and the ports made from that."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, Json, ValidationError

from fanfold.adapters.aws.blobs import S3Blobs
from fanfold.adapters.aws.bus import EventBridgeBus
from fanfold.adapters.aws.clients import Clients
from fanfold.adapters.aws.queues import SqsQueues
from fanfold.adapters.aws.rows import DynamoRows
from fanfold.adapters.aws.schedules import SchedulerSchedules
from fanfold.core.definitions import explain
from fanfold.core.queues import Transition, pool_queue
from fanfold.engine.settings import Settings
from fanfold.engine.store.ports import Clock, Ports

MANIFEST_FILE = "fanfold-manifest.json"  # at the root of every bundle

Text = Annotated[str, Field(min_length=1)]


def variable(field: str) -> str:
    return f"FANFOLD_{field.upper()}"


class Variables(BaseModel):
    """Fields that come from the environment: `state_table` from `FANFOLD_STATE_TABLE`."""

    model_config = ConfigDict(alias_generator=variable, frozen=True, defer_build=True)

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> Self:
        try:
            return cls.model_validate(dict(environment))
        except ValidationError as error:
            # Not chained: the error holds the whole environment, credentials included.
            raise RuntimeError(
                f"The environment is not a deployment's: {explain(error)}."
            ) from None


class Deployment(Variables):
    deployment: Text  # its name
    state_table: Text
    definitions_table: Text
    bucket: Text
    bus: Text
    dead_letter_queue_url: Text
    schedule_group: Text
    scheduler_role_arn: Text
    firings_queue_arn: Text
    pools: Json[dict[str, float | None]]  # as in `Manifest.pools`
    settings: Json[Settings]
    tracing: bool = False

    def queues(self, clients: Clients, clock: Clock) -> SqsQueues:
        known = {*Transition, *map(pool_queue, self.pools)}
        return SqsQueues(clients, self.dead_letter_queue_url, known, clock)

    def ports(self, clients: Clients, clock: Clock) -> Ports:
        return Ports(
            rows=DynamoRows(clients, self.state_table, clock),
            definitions=DynamoRows(clients, self.definitions_table, clock),
            queues=self.queues(clients, clock),
            blobs=S3Blobs(clients, self.bucket),
            bus=EventBridgeBus(clients, self.bus, clock),
            schedules=SchedulerSchedules(
                clients, self.schedule_group, self.firings_queue_arn, self.scheduler_role_arn, clock
            ),
            clock=clock,
        )


class ApiVariables(Variables):
    """What only the API is told."""

    # With a JWT issuer, the names of the claims that hold a caller's tenant and rights.
    jwt_claims: Json[tuple[Text, Text] | None]
    logs_url: Text


class PoolVariables(Variables):
    """What only a pool is told."""

    app: Text
    pool: Text
    secrets: Json[dict[str, str]]  # the ARN behind each variable

    def secret_values(self, clients: Clients) -> dict[str, str]:
        return {
            name: clients.secretsmanager.get_secret_value(SecretId=arn)["SecretString"]
            for name, arn in self.secrets.items()
        }
