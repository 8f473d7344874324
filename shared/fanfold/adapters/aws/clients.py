"""boto3 clients, each made when it is first used: a Lambda pays only for the services it calls."""

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import boto3
from botocore.config import Config

from fanfold.engine.store.ports import Clock

if TYPE_CHECKING:
    from mypy_boto3_cloudwatch import CloudWatchClient
    from mypy_boto3_dynamodb import DynamoDBClient
    from mypy_boto3_events import EventBridgeClient
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_scheduler import EventBridgeSchedulerClient
    from mypy_boto3_secretsmanager import SecretsManagerClient
    from mypy_boto3_sqs import SQSClient

# botocore's default is to wait a minute for an answer, which is a whole lease.
_CONFIG = Config(
    connect_timeout=3,
    read_timeout=10,
    retries={"mode": "standard", "total_max_attempts": 6},
    max_pool_connections=32,
    tcp_keepalive=True,
)
# Without these a presigned link uses the old signature and the global host name.
_S3_CONFIG = _CONFIG.merge(
    Config(signature_version="s3v4", s3={"us_east_1_regional_endpoint": "regional"})
)


def _lazy(service: str) -> Any:
    return property(lambda clients: clients.client(service))


class Clients:
    cloudwatch: "CloudWatchClient" = _lazy("cloudwatch")
    dynamodb: "DynamoDBClient" = _lazy("dynamodb")
    events: "EventBridgeClient" = _lazy("events")
    s3: "S3Client" = _lazy("s3")
    scheduler: "EventBridgeSchedulerClient" = _lazy("scheduler")
    secretsmanager: "SecretsManagerClient" = _lazy("secretsmanager")
    sqs: "SQSClient" = _lazy("sqs")

    def __init__(self, session: boto3.Session | None = None) -> None:
        self._session: Any = session
        self._made: dict[str, Any] = {}
        self._lock = threading.Lock()  # clients are thread-safe; making them is not

    def client(self, service: str) -> Any:
        with self._lock:
            if service not in self._made:
                self._session = self._session or boto3.Session()
                config = _S3_CONFIG if service == "s3" else _CONFIG
                self._made[service] = self._session.client(service, config=config)
            return self._made[service]


def tries(clock: Clock, count: int = 5) -> Iterator[int]:
    """Paces the retries of a batch that failed in part, which botocore takes for a success."""
    for done in range(count):
        if done:
            clock.sleep(min(1.0, 0.025 * 2**done) * (0.5 + clock.random() / 2))
        yield done
