"""The resources that all Lambdas share, how each finds them, and its rights over them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam

from fanfold.adapters.aws.deployment import variable
from fanfold.engine.settings import Settings
from fanfold.engine.store.ports import Index
from fanfold_cdk.code import Codes
from fanfold_cdk.logs import Logs
from fanfold_cdk.queues import Queues
from fanfold_cdk.rights import Right
from fanfold_cdk.schedules import Schedules
from fanfold_cdk.storage import Storage
from fanfold_cdk.waivers import waive_wildcard

_READ = ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query"]


@dataclass(frozen=True)
class Home:
    name: str  # unique in its account and region
    storage: Storage
    queues: Queues
    schedules: Schedules
    bus: events.IEventBus
    codes: Codes
    settings: Settings
    pools: Mapping[str, float | None]
    logs: Logs
    tracing: bool

    def variables(self) -> dict[str, str]:
        """The fields of `fanfold.adapters.aws.deployment.Deployment`."""
        fields = {
            "deployment": self.name,
            "state_table": self.storage.state.table_name,
            "definitions_table": self.storage.definitions.table_name,
            "bucket": self.storage.blobs.bucket_name,
            "bus": self.bus.event_bus_name,
            "dead_letter_queue_url": self.queues.dead_letters.queue_url,
            "schedule_group": self.schedules.group.ref,
            "scheduler_role_arn": self.schedules.role.role_arn,
            "firings_queue_arn": self.queues.firings.queue_arn,
            "pools": json.dumps(self.pools),
            "settings": self.settings.model_dump_json(exclude_defaults=True),
        }
        return {variable(field): value for field, value in fields.items()}

    def grant(self, role: iam.IRole, rights: Right) -> None:
        """Names each action: the CDK's own grants would add scans, updates and deletions."""

        def allow(right: Right, actions: Sequence[str], *resources: str, why: str = "") -> None:
            if right in rights:
                role.add_to_principal_policy(
                    iam.PolicyStatement(actions=list(actions), resources=list(resources))
                )
                if why:
                    waive_wildcard(role, resources[0], why)

        state, definitions = self.storage.state.table_arn, self.storage.definitions.table_arn
        bucket = self.storage.blobs.bucket_arn
        work = [queue.queue_arn for queue in self.queues.work.values()]
        allow(Right.ROWS, [*_READ, "dynamodb:PutItem"], state)
        allow(Right.DELETE_ROWS, ["dynamodb:DeleteItem"], state)
        allow(Right.INDEXES, ["dynamodb:Query"], *(f"{state}/index/{each}" for each in Index))
        allow(Right.READ_DEFINITIONS, _READ, definitions)
        allow(Right.WRITE_DEFINITIONS, ["dynamodb:PutItem"], definitions)
        allow(
            Right.BLOBS,
            ["s3:GetObject", "s3:PutObject"],
            f"{bucket}/*",
            why="Blobs are named at run time, and the bucket holds nothing else.",
        )
        # Without it, S3 answers "denied" rather than "missing" for a blob that is not there.
        allow(Right.BLOBS, ["s3:ListBucket"], bucket)
        allow(Right.SEND, ["sqs:SendMessage"], *work, self.queues.dead_letters.queue_arn)
        allow(Right.BACKLOG, ["sqs:GetQueueAttributes"], *work)
        allow(
            Right.BACKLOG,
            ["cloudwatch:GetMetricStatistics"],
            "*",
            why="CloudWatch has no resource-level permission for reading a metric.",
        )
        allow(Right.PUBLISH, ["events:PutEvents"], self.bus.event_bus_arn)
        allow(
            Right.SCHEDULE,
            ["scheduler:CreateSchedule", "scheduler:UpdateSchedule", "scheduler:DeleteSchedule"],
            self.schedules.schedule_arns,
            why="Schedules are named at run time, and the group holds only this deployment's.",
        )
        allow(Right.SCHEDULE, ["iam:PassRole"], self.schedules.role.role_arn)
