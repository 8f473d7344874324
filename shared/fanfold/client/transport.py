"""Sends requests to one API, and its credentials to no other host."""

import os
import random
import ssl
import time
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from fanfold.client.errors import Unreachable
from fanfold.client.signer import Signer, is_loopback
from fanfold.core.ids import DEFAULT_TENANT
from fanfold.core.trigger import EXPECTED_TENANT_HEADER, TENANT_HEADER

_THROTTLED = 429  # by the gateway, so the request did nothing
_PASSING = (_THROTTLED, 500, 502, 503, 504)

Token = str | Callable[[], str]


def segment(name: str) -> str:
    """`name` as one segment of a path."""
    if not name.strip(".") and len(name) <= 2:
        raise ValueError(f"{name!r} is not an id or a name.")
    return quote(name, safe="@+=:")


class Transport:
    def __init__(
        self,
        url: str,
        *,
        tenant: str | None,
        scoped: bool,
        credentials: Token | Signer | None,
        timeout: float,
        retries: int,
    ) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError(f"The API's URL must start with http:// or https://, unlike {url!r}.")
        self.url = url.rstrip("/")
        in_path = DEFAULT_TENANT if tenant is None else tenant
        self._prefix = f"/tenants/{segment(in_path)}" if scoped else ""
        self._headers = {} if tenant is None or scoped else {TENANT_HEADER: tenant}
        self._credentials = credentials
        self._timeout = timeout
        self._retries = retries
        self._pools: dict[str | None, urllib3.PoolManager] = {}

    def close(self) -> None:
        for pool in self._pools.values():
            pool.clear()

    def forward(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes,
        repeatable: bool = False,
    ) -> BaseHTTPResponse:
        """Sends a request for `target`, a path of the API, and follows a redirect to a value.

        Unless it is a GET or `repeatable`, it is sent again only if it is known not to have landed.
        """
        assert target.startswith("/")  # anything else could change the host
        names_tenant = target.startswith("/tenants/")
        url = self.url + ("" if names_tenant else self._prefix) + target
        given = self._headers | {name.lower(): value for name, value in headers.items()}
        if TENANT_HEADER in given and not names_tenant:
            # Or else a token or the prefix would silently have it act for another.
            given[EXPECTED_TENANT_HEADER] = given[TENANT_HEADER]
        answer = self._retried(
            method,
            url,
            lambda: self._authorized(method, url, given, body),
            body,
            repeatable or method == "GET",
        )
        if method == "GET" and answer.status == 307:
            return self.fetch(answer.headers["Location"])
        return answer

    def fetch(self, link: str) -> BaseHTTPResponse:
        """Gets a value's link: a path of the API, or the store's URL, which is signed already."""
        if link.startswith("/"):
            return self.forward("GET", link, {}, b"")
        return self._retried("GET", link, dict, b"", True)

    def _authorized(
        self, method: str, url: str, headers: dict[str, str], body: bytes
    ) -> dict[str, str]:
        credentials = self._credentials
        if credentials is None:
            return headers
        if isinstance(credentials, Signer):
            return credentials.signed(method, url, headers, body)
        token = credentials if isinstance(credentials, str) else credentials()
        return headers | {"authorization": f"Bearer {token}"}

    def _retried(
        self,
        method: str,
        url: str,
        headers: Callable[[], dict[str, str]],
        body: bytes,
        repeatable: bool,
    ) -> BaseHTTPResponse:
        # Not urllib3's retries: each try needs a fresh signature or token.
        tries = 0
        while True:
            last, pause = tries >= self._retries, 0.1 * 2**tries * (1 + random.random())
            try:
                answer = self._pool(url).request(
                    method, url, body=body or None, headers=headers(), redirect=False
                )
            except HTTPError as error:
                if last or not (repeatable or isinstance(error, ConnectTimeoutError)):
                    host = urlsplit(url).netloc  # the rest of a link is a secret
                    cause = error.__cause__ or error
                    raise Unreachable(f"No answer came from {host}: {cause}") from error
            else:
                if last or answer.status not in (_PASSING if repeatable else (_THROTTLED,)):
                    return answer
                asked = answer.headers.get("Retry-After", "")
                pause = max(pause, int(asked)) if asked.isdecimal() else pause
            time.sleep(min(pause, 20))
            tries += 1

    def _pool(self, url: str) -> urllib3.PoolManager:
        parts = urlsplit(url)
        direct = is_loopback(url) or proxy_bypass(parts.netloc)
        proxy = None if direct else getproxies().get(parts.scheme)
        if proxy not in self._pools:
            options: dict[str, Any] = {"maxsize": 10, "retries": False, "timeout": self._timeout}
            if parts.scheme == "https" and (bundle := os.environ.get("AWS_CA_BUNDLE")):
                # Beside the system's authorities: the issuer of a proxy that AWS's tools trust.
                options["ssl_context"] = ssl.create_default_context()
                options["ssl_context"].load_verify_locations(bundle)
            self._pools[proxy] = (
                urllib3.ProxyManager(proxy, **options) if proxy else urllib3.PoolManager(**options)
            )
        return self._pools[proxy]
