"""X-Ray, for a deployment that asks for it. Only then do its bundles hold the SDK."""

from contextlib import AbstractContextManager
from typing import Any, cast

from aws_lambda_powertools import Tracer

REQUIREMENT = "aws-lambda-powertools[tracer]"


class Tracing:
    def __init__(self) -> None:
        self._tracer = Tracer(patch_modules=["botocore"])

    def span(self) -> AbstractContextManager[object]:
        """Lambda's own segment takes no annotations, so each invocation gets one that does."""
        provider: Any = self._tracer.provider
        return cast(AbstractContextManager[object], provider.in_subsegment("fanfold"))

    def annotate(self, **ids: str) -> None:
        for name, value in ids.items():
            self._tracer.put_annotation(name, value)
