"""Turns Python values into requests, and answers into models."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel
from pydantic.alias_generators import to_camel
from urllib3 import BaseHTTPResponse

from fanfold.client.errors import ApiError
from fanfold.client.pages import Pages
from fanfold.client.transport import Transport
from fanfold.engine.store import exact_json
from fanfold.engine.store.values import to_exact_text
from fanfold.models.views import Listing
from fanfold.sdk.values.encoder import Unconvertible, encoded
from fanfold.sdk.values.receiver import refuse_changed_records

M = TypeVar("M", bound=BaseModel)

# Lambda takes 6 MB, after the gateway has escaped a body, which may double it.
_ROOM = 2 * 1024 * 1024 + 512 * 1024


def text_of(value: object) -> str:
    """JSON, written as a worker's values are."""
    try:
        sent = encoded(value, "The value")
        if not sent.is_plain:
            refuse_changed_records(value, "The value")
    except Unconvertible as error:
        raise ValueError(str(error)) from None
    return to_exact_text(value) if sent.is_plain else sent.text


def fields(**given: object) -> dict[str, Any]:
    """Those that are set, by their names in JSON."""
    return {to_camel(name): value for name, value in given.items() if value is not None}


class Calls:
    def __init__(self, transport: Transport, strict: bool) -> None:
        self._transport = transport
        self._headers = {"content-type": "application/json"}
        if strict:
            self._headers["prefer"] = "handling=strict"
        self.room = _ROOM  # of one request

    def get(self, model: type[M], path: str, **query: object) -> M:
        search = urlencode(fields(**query), quote_via=quote)
        return model.model_validate(self.value(f"{path}?{search}" if search else path))

    def pages(self, model: type[M], path: str, **query: object) -> Pages[M]:
        page: type[Listing[M]] = Listing[model]  # type: ignore[valid-type]
        return Pages(
            lambda limit, cursor: self.get(page, path, limit=limit, cursor=cursor, **query)
        )

    def whole(self, view: M, *names: str) -> M:
        """`view` with each of these values fetched, if it holds only a link to it."""
        values: dict[str, Any] = {}
        for name in names:
            if link := getattr(view, f"{name}_url"):
                values |= {name: self.value(link), f"{name}_url": None}
        return view.model_copy(update=values)

    def value(self, link: str) -> Any:
        return _read(self._transport.fetch(link))

    def send(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = False,
    ) -> Any:
        data = b"" if body is None else to_exact_text(body).encode()
        headers = {**self._headers, **(headers or {})}
        return _read(self._transport.forward(method, path, headers, data, repeatable))

    def post_value(
        self, path: str, body: dict[str, Any], name: str, value: object, **options: Any
    ) -> Any:
        """Posts `body` with `value`, however large, as its field `name`."""
        return self.fitting(
            lambda: self.send("POST", path, body | self.carried(name, value), **options)
        )

    def fitting(self, send: Callable[[], Any]) -> Any:
        """Calls `send` again with less room, if this API takes smaller requests than usual."""
        try:
            return send()
        except ApiError as error:
            limit = error.problem.get("maxRequestBytes", self.room)
            if limit >= self.room:
                raise
        self.room = limit
        return send()

    def carried(self, name: str, value: object) -> dict[str, Any]:
        """The field `name` of a body or, for a large value, its uploaded parts."""
        text = text_of(value)
        if len(text) <= self.room // 2:
            return {name: exact_json.loads(text)}
        starts = range(0, len(text), self.room)
        return {f"{name}Upload": [self._upload(text[at : at + self.room]) for at in starts]}

    def _upload(self, part: str) -> str:
        headers = {"content-type": "application/octet-stream"}
        answer = self._transport.forward("POST", "/upload", headers, part.encode(), repeatable=True)
        return str(_read(answer)["part"])


def _read(answer: BaseHTTPResponse) -> Any:
    if answer.status >= 300:
        raise ApiError(answer.status, answer.data)
    try:
        # Not pydantic's parser, which refuses lone surrogates.
        return exact_json.loads(answer.data) if answer.data else None
    except ValueError:
        raise ApiError(answer.status, b"The answer is not JSON: is this a Fanfold API?") from None
