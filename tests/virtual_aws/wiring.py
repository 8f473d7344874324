"""How the construct sets up each Lambda, read from its synthesized template."""

import json
from dataclasses import dataclass
from functools import cache

from fanfold.adapters.clock import ShiftedClock
from fanfold.core.queues import DEFAULT_POOL
from fanfold.emulation.moto_server import mocked_aws
from fanfold.emulation.stack import Function, Stack
from fanfold.emulation.template import template


@dataclass(frozen=True)
class Wiring:
    functions: list[Function]
    memory: dict[str, int]  # MB, by the handler's module
    resources: list[dict]
    sdk_attempts: int

    def of_type(self, kind):
        return [each["Properties"] for each in self.resources if each["Type"] == kind]

    def queue(self, mapping):
        """The properties of the queue that a mapping reads."""
        name = mapping["EventSourceArn"].rpartition(":")[2].partition("-")[2]  # less the stack's
        return next(q for q in self.of_type("AWS::SQS::Queue") if q["QueueName"].endswith(name))


@cache
def wiring():
    text = template(frozenset({DEFAULT_POOL}))
    resources = list(json.loads(text)["Resources"].values())
    memory = {
        each["Properties"]["Handler"].removesuffix(".handler"): each["Properties"]["MemorySize"]
        for each in resources
        if each["Type"] == "AWS::Lambda::Function"
    }
    assert "MaximumBatchingWindowInSeconds" not in text, "The model has no batching window."
    with mocked_aws(ShiftedClock()) as clients:
        attempts = clients.dynamodb.meta.config.retries["total_max_attempts"]
        return Wiring(Stack(text, clients).functions, memory, resources, attempts)
