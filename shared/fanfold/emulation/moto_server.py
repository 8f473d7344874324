"""moto, made safe for threads and cut off from real AWS."""

import os
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

import boto3
import botocore.session
from moto import mock_aws
from moto.core.models import botocore_stubber

from fanfold.adapters.aws.clients import Clients
from fanfold.engine.store.ports import Clock

REGION = "us-east-1"
# moto has no locks: under threads its conditional writes lose updates.
LOCK = threading.RLock()

_BILLED = ("dynamodb", "sqs", "s3", "events", "cloudwatch")  # Scheduler bills only firings
_CREDENTIAL = "emulated"
_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": _CREDENTIAL,
    "AWS_SECRET_ACCESS_KEY": _CREDENTIAL,
    "AWS_DEFAULT_REGION": REGION,
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
}


@contextmanager
def mocked_aws(clock: Clock) -> Iterator[Clients]:
    """Inside, boto3 reaches only moto, whose queues delay and hide messages by `clock`."""
    answer = botocore_stubber.process_request

    def answer_alone(request: Any) -> Any:
        with LOCK:
            response = answer(request)
        if response is None:  # botocore would now send it for real
            raise RuntimeError(f"moto does not emulate {request.url}.")
        return response

    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ))
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(_ENVIRONMENT)
        stack.enter_context(mock_aws())
        stack.enter_context(patch.object(botocore_stubber, "process_request", answer_alone))
        stack.enter_context(patch("moto.sqs.models.unix_time_millis", lambda: clock.now() * 1_000))
        yield Clients(_session())


@contextmanager
def no_aws_for_subprocesses() -> Iterator[None]:
    """moto is only in this process, so a worker's own calls go to a port that refuses them."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # and never listens
        endpoint = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with patch.dict(os.environ, AWS_ENDPOINT_URL=endpoint):
            yield


@contextmanager
def tapped(
    clients: Clients, saw: Callable[[str, str, Any, Any], None], services: Iterable[str] = _BILLED
) -> Iterator[None]:
    """Inside, `saw` hears each call's service, operation, request and answer, errors included."""

    def note(params: Any, context: dict[str, Any], **_: Any) -> None:
        context["tapped"] = dict(params)

    def tell(parsed: Any, model: Any, context: Any, **_: Any) -> None:
        saw(model.service_model.service_name, model.name, context["tapped"], parsed)

    with ExitStack() as registered:
        for service in services:
            hooks = clients.client(service).meta.events
            for event, hook in (("before-parameter-build", note), ("after-call", tell)):
                hooks.register(event, hook)
                registered.callback(hooks.unregister, event, hook)
        yield


@cache
def _session() -> boto3.Session:
    """Shared by all homes, because a session takes long to load its service models."""
    core = botocore.session.Session()
    core.set_config_variable("ignore_configured_endpoint_urls", True)
    # moto decodes an upload with a trailing checksum in quadratic time.
    core.set_config_variable("request_checksum_calculation", "when_required")
    core.register("before-send", _refuse_unless_mocked)
    return boto3.Session(_CREDENTIAL, _CREDENTIAL, region_name=REGION, botocore_session=core)


def _refuse_unless_mocked(**_: Any) -> None:
    if not botocore_stubber.enabled:
        raise RuntimeError("This emulation has ended.")
