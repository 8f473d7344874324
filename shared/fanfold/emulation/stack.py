"""Creates a template's tables, queues, buckets and bus on moto, and reads its Lambdas' wiring."""

import itertools
import json
from dataclasses import dataclass
from typing import Any

from moto.core.models import DEFAULT_ACCOUNT_ID

from fanfold.adapters.aws.clients import Clients
from fanfold.emulation.moto_server import REGION
from fanfold.emulation.template import STACK

# moto's CloudFormation lacks the other types, or would run them in Docker.
_CREATED = {"AWS::DynamoDB::Table", "AWS::SQS::Queue", "AWS::S3::Bucket", "AWS::Events::EventBus"}
_PSEUDO = {"AWS::Partition": "aws", "AWS::Region": REGION, "AWS::AccountId": DEFAULT_ACCOUNT_ID}
_numbers = itertools.count(1)


@dataclass(frozen=True)
class Function:
    module: str  # of its handler
    environment: dict[str, str]
    statements: list[dict[str, Any]]  # of its role's policy
    mapping: dict[str, Any] | None  # the properties of its event source mapping


class Stack:
    def __init__(self, template: str, clients: Clients) -> None:
        # Queues are named after their stack, and an enclosing mock may have seen an earlier one.
        name = f"{STACK}{next(_numbers)}"
        self._resources: dict[str, Any] = json.loads(template.replace(STACK, name))["Resources"]
        self._values = dict(_PSEUDO)
        self._create(name, clients)
        for id, group in self._of_type("AWS::Scheduler::ScheduleGroup").items():
            clients.scheduler.create_schedule_group(Name=group["Name"])
            self._values[id] = group["Name"]
        for id, bus in self._of_type("AWS::Events::EventBus").items():
            self._values[id] = bus["Name"]  # which moto's `Ref` does not give
        for id in self._of_type("AWS::IAM::Role"):
            self._values[f"{id}.Arn"] = f"arn:aws:iam::{DEFAULT_ACCOUNT_ID}:role/{id}"
        self.functions = [
            self._function(id, properties)
            for id, properties in self._of_type("AWS::Lambda::Function").items()
        ]

    def _of_type(self, kind: str) -> dict[str, Any]:
        return {id: r["Properties"] for id, r in self._resources.items() if r["Type"] == kind}

    def _create(self, name: str, clients: Clients) -> None:
        resources = {id: r for id, r in self._resources.items() if r["Type"] in _CREATED}
        wanted: dict[str, Any] = {}
        for id, resource in resources.items():
            wanted[id] = {"Ref": id}
            streams = ["StreamArn"] if "StreamSpecification" in resource["Properties"] else []
            for attribute in ("Arn", *streams):
                wanted[f"{id}.{attribute}"] = {"Fn::GetAtt": [id, attribute]}
        outputs = {key: {"Value": value} for key, value in wanted.items()}
        formation = clients.client("cloudformation")
        formation.create_stack(
            StackName=name, TemplateBody=json.dumps({"Resources": resources, "Outputs": outputs})
        )
        for output in formation.describe_stacks(StackName=name)["Stacks"][0]["Outputs"]:
            self._values[output["OutputKey"]] = output["OutputValue"]

    def _function(self, id: str, properties: dict[str, Any]) -> Function:
        role = {"Ref": properties["Role"]["Fn::GetAtt"][0]}
        mappings = self._of_type("AWS::Lambda::EventSourceMapping").values()
        return Function(
            module=properties["Handler"].removesuffix(".handler"),
            environment=self._resolve(properties["Environment"]["Variables"]),
            statements=[
                statement
                for policy in self._of_type("AWS::IAM::Policy").values()
                if role in policy["Roles"]
                for statement in self._resolve(policy["PolicyDocument"]["Statement"])
            ],
            mapping=next(
                (self._resolve(m) for m in mappings if m["FunctionName"] == {"Ref": id}), None
            ),
        )

    def _resolve(self, value: Any) -> Any:
        """What is not on moto, such as a log group, stands for itself."""
        match value:
            case {"Ref": id}:
                return self._values.get(id, id)
            case {"Fn::GetAtt": [id, attribute]}:
                return self._values.get(f"{id}.{attribute}", id)
            case {"Fn::Join": [separator, parts]}:
                return separator.join(self._resolve(parts))
            case dict():
                return {key: self._resolve(each) for key, each in value.items()}
            case list():
                return [self._resolve(each) for each in value]
        return value
