"""Lends the operator's credentials to one browser, for one deployed API."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from werkzeug import Request, Response
from werkzeug.utils import redirect

from fanfold.api.server.loopback import FILES, Server, body_of, dashboard_file, refusal
from fanfold.core.trigger import TENANT_HEADER

if TYPE_CHECKING:
    from fanfold.client.transport import Transport

_MAX_BODY_BYTES = 10 * 1024 * 1024  # what API Gateway takes
_SENT = ("content-type", "idempotency-key", "if-match", "prefer", TENANT_HEADER)
_RETURNED = ("Allow", "Cache-Control", "Content-Type", "ETag", "Location", "Retry-After")


def proxy(upstream: "Transport", port: int = 0, *, files: Path = FILES) -> Server:
    """Serves the dashboard and `upstream` to the browser that opens the server's `launch_url`."""
    token = secrets.token_urlsafe(32)

    def is_token(given: str) -> bool:
        return secrets.compare_digest(given.encode(), token.encode())

    def answer(request: Request) -> Response:
        # Cookies do not tell ports apart, so two proxies need two names.
        cookie = f"fanfold-{request.environ['SERVER_PORT']}"
        if request.path == "/" and is_token(request.args.get("token", "")):
            response = redirect("/", 303)  # which also takes the token out of the address bar
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
            return response
        if not is_token(request.cookies.get(cookie, "")):
            return refusal(403, "Open the link that `fanfold dashboard` printed when it started.")
        return dashboard_file(request, files) or _forwarded(upstream, request)

    return Server(answer, port, f"/?token={token}")


def _forwarded(upstream: "Transport", request: Request) -> Response:
    # An API's URL may have a path, and these would lead out of it.
    if {".", ".."} & set(request.path.split("/")):
        return refusal(404, "A path may not hold . or .. as a segment.")
    body = body_of(request, _MAX_BODY_BYTES)
    if len(body) > _MAX_BODY_BYTES:
        return refusal(413, f"The request body is past the limit of {_MAX_BODY_BYTES:,} bytes.")
    query = urlencode(list(request.args.items(multi=True)), quote_via=quote)
    target = quote(request.path, safe="/@+=:") + (f"?{query}" if query else "")
    headers = {name: request.headers[name] for name in _SENT if request.headers.get(name)}
    try:
        # It follows the redirect to a large value, which the page may not fetch from another host.
        got = upstream.forward(request.method, target, headers, body)
    except OSError as error:
        return refusal(502, str(error))
    returned = {name: got.headers[name] for name in _RETURNED if name in got.headers}
    if got.status == 200:
        returned["Content-Type"] = "application/json"  # the store does not know a value's type
    return Response(got.data, got.status, returned)
