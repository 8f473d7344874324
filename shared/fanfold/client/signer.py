"""AWS Signature Version 4, with the usual credentials. botocore is imported only if needed."""

import re
import threading
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from fanfold.client.errors import Unreachable

if TYPE_CHECKING:
    from boto3 import Session

_REGION = re.compile(r"\.execute-api\.([a-z0-9-]+)\.")


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def wants_signature(url: str) -> bool:
    """`fanfold dev` does not; an emulated gateway on this machine does."""
    return not is_loopback(url) or "/execute-api/" in url


class Signer:
    def __init__(self, session: "Session | None", region: str | None) -> None:
        self._session = session
        self._region = region
        self._lock = threading.Lock()  # a session is not safe for threads

    def signed(self, method: str, url: str, headers: dict[str, str], body: bytes) -> dict[str, str]:
        from boto3 import Session
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            with self._lock:
                session = self._session = self._session or Session()
                credentials = session.get_credentials()
            frozen = credentials.get_frozen_credentials() if credentials else None
        except (BotoCoreError, ClientError) as error:
            raise Unreachable(f"The AWS credentials cannot be used: {error}") from error
        if frozen is None:
            raise Unreachable("No AWS credentials were found: set AWS_PROFILE, or give a token.")
        in_host = _REGION.search(urlsplit(url).netloc)
        region = self._region or (in_host[1] if in_host else session.region_name)
        if not region:
            raise Unreachable("The API's AWS region is unknown: set AWS_DEFAULT_REGION.")
        request = AWSRequest(method, url, headers, body)
        SigV4Auth(frozen, "execute-api", region).add_auth(request)
        return dict(request.headers.items())
