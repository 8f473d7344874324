"""A deployment over the release replaces nothing that holds data, or whose name users have."""

import json
import os
import subprocess
import sys

import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from tests.upgrade.release import PROGRAMS

STATEFUL = {
    "AWS::ApiGatewayV2::Api",  # its id is in the API's URL
    "AWS::DynamoDB::Table",
    "AWS::Events::EventBus",
    "AWS::Logs::LogGroup",
    "AWS::S3::Bucket",
    "AWS::SQS::Queue",
    "AWS::Scheduler::ScheduleGroup",
}
# The schemas call these updates, but one would lose the stream's records or rebuild an index.
ALSO_FIXED = {"StreamSpecification", "GlobalSecondaryIndexes", "TimeToLiveSpecification"}
STACKS = ("dev", "prod", "full", "own")


def fixed_properties(kind):
    """Those whose change may replace the resource, by CloudFormation's own schema."""
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", kind).schema
    paths = schema.get("createOnlyProperties", []) + schema.get(
        "conditionalCreateOnlyProperties", []
    )
    return {path.split("/")[2] for path in paths} | ALSO_FIXED


def stateful(template):
    """By logical id, what must not change."""
    return {
        id: {name: each.get(name) for name in ("Type", "DeletionPolicy", "UpdateReplacePolicy")}
        | {name: each.get("Properties", {}).get(name) for name in fixed_properties(each["Type"])}
        for id, each in template["Resources"].items()
        if each["Type"] in STATEFUL
    }


@pytest.fixture(scope="module")
def templates(release, tmp_path_factory):
    """A function that gives a stack's templates: the release's, and today's."""
    folders = [tmp_path_factory.mktemp(name) for name in ("released", "today")]
    for folder, variables in zip(folders, [release.variables, {}], strict=True):
        command = [sys.executable, PROGRAMS / "stacks.py", folder]
        subprocess.run(command, cwd=release.root, env=os.environ | variables, check=True)
    return lambda stack: [
        json.loads(path.read_text())
        for folder in folders
        for path in folder.glob(f"{stack}/*.template.json")
    ]


@pytest.mark.parametrize("stack", STACKS)
def test_stateful_resources_keep_their_logical_ids_and_are_not_replaced(templates, stack):
    released, today = map(stateful, templates(stack))
    assert {each["Type"] for each in released.values()} == STATEFUL
    assert {id: today.get(id) for id in released} == released


@pytest.mark.parametrize("stack", STACKS)
def test_outputs_keep_their_names(templates, stack):
    released, today = templates(stack)
    assert released["Outputs"].keys() <= today["Outputs"].keys()
