"""The Lambdas that run the engine itself: the relay, the transitions and the sweeper."""

from typing import cast

from aws_cdk import Duration, Stack
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from fanfold.adapters.aws.stream import FILTER
from fanfold.core.queues import Transition
from fanfold_cdk import rights
from fanfold_cdk.function import Function
from fanfold_cdk.home import Home
from fanfold_cdk.waivers import waive_wildcard

# These hold a process's input and output whole, and each may be 256 MB.
_CARRY_VALUES = {Transition.COMPLETIONS, Transition.EXTERNAL, Transition.TRIGGERS}


class Relay(Function):
    """Turns the state table's stream into messages."""

    def __init__(self, scope: Construct, id: str, *, home: Home) -> None:
        super().__init__(scope, id, home=home, code=home.codes.engine("relay"), rights=rights.RELAY)
        stream, failed = str(home.storage.state.table_stream_arn), home.storage.failed_records
        reading = ("DescribeStream", "GetRecords", "GetShardIterator")
        in_this_account = {"StringEquals": {"s3:ResourceAccount": Stack.of(self).account}}
        for statement in (
            iam.PolicyStatement(actions=[f"dynamodb:{a}" for a in reading], resources=[stream]),
            iam.PolicyStatement(actions=["dynamodb:ListStreams"], resources=["*"]),
            iam.PolicyStatement(
                actions=["s3:PutObject", "s3:ListBucket"],
                resources=[failed.bucket_arn, failed.arn_for_objects("*")],
                conditions=in_this_account,
            ),
        ):
            self.role.add_to_principal_policy(statement)
        waive_wildcard(self.role, "*", "ListStreams has no resource-level permission.")
        waive_wildcard(self.role, failed.arn_for_objects("*"), "Lambda names the failed batches.")
        mapping = self.function.add_event_source_mapping(
            "Stream",
            event_source_arn=stream,
            # LATEST would lose what is written while the mapping is being made.
            starting_position=lambda_.StartingPosition.TRIM_HORIZON,
            filters=[lambda_.FilterCriteria.filter(FILTER)],
            batch_size=100,
            report_batch_item_failures=True,
            # By default a failing record blocks its shard for a day. Giving up loses nothing:
            # the batch is kept in S3, and the sweeper sends what its rows still have pending.
            bisect_batch_on_error=True,
            retry_attempts=10,
        )
        # Set directly, since the CDK's destination would also let the role delete from the bucket.
        cfn = lambda_.CfnEventSourceMapping
        on_failure = cfn.OnFailureProperty(destination=failed.bucket_arn)
        resource = cast(lambda_.CfnEventSourceMapping, mapping.node.default_child)
        resource.destination_config = cfn.DestinationConfigProperty(on_failure=on_failure)


class Transitions(Construct):
    """The engine's own steps, each taken from a queue of its own."""

    def __init__(self, scope: Construct, id: str, *, home: Home) -> None:
        super().__init__(scope, id)
        self._home = home
        queues = home.queues
        for each in Transition:
            memory = 2_048 if each in _CARRY_VALUES else 512
            self._consumer(each.value, queues.work[each], rights.TRANSITIONS[each], memory)
        self._consumer("firings", queues.firings, rights.FIRINGS, 512)
        self._consumer("dead_letters", queues.dead_letters, rights.DEAD_LETTERS, 512)

    def _consumer(self, module: str, queue: sqs.IQueue, needs: rights.Right, memory: int) -> None:
        code = self._home.codes.engine(module)
        name = module.title().replace("_", "")
        Function(self, name, home=self._home, code=code, rights=needs, memory=memory).consume(queue)


class Sweeper(Function):
    """Re-sends what is overdue, once a minute."""

    def __init__(self, scope: Construct, id: str, *, home: Home) -> None:
        super().__init__(
            scope,
            id,
            home=home,
            code=home.codes.engine("sweeper"),
            rights=rights.SWEEPER,
            memory=512,
            seconds=90,
            retry_attempts=0,  # the next minute's sweep is the retry
        )
        events.Rule(
            self,
            "EachMinute",
            schedule=events.Schedule.rate(Duration.minutes(1)),
            targets=[targets.LambdaFunction(self.function, max_event_age=Duration.minutes(1))],
        )
