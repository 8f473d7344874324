"""The Lambda that turns the state table's stream into messages."""

from typing import cast

from aws_cdk import Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from fanfold.adapters.aws.stream import FILTER
from fanfold_cdk import rights
from fanfold_cdk.function import Function
from fanfold_cdk.home import Home
from fanfold_cdk.waivers import waive_wildcard


class Relay(Function):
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
