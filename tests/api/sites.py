"""An API on loopback, in either home, and plain HTTP calls to it."""

import json
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from unittest.mock import patch

import urllib3
from werkzeug import Response

from fanfold import Client
from fanfold.adapters.aws.blobs import S3Blobs
from fanfold.api.routes import Claims, resolver
from fanfold.api.server import Server, serve
from fanfold.api.server.gateway import event_of, response_of
from fanfold.emulation import MotoHome
from fanfold.engine.engine import Engine
from fanfold.testing import Harness
from tests.api.jobs import app

LAMBDA_BYTES = 6 * 1024 * 1024
TENANT = "x-chenile-tenant-id"


@dataclass
class Site:
    home: object
    url: str
    tenant: str = "default"

    @property
    def client(self):
        return Client(self.url, self.tenant)

    def call(self, line, body=None, headers=None):
        method, path = line.split(" ", 1)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {TENANT: self.tenant, **(headers or {})}
        return urllib3.request(method, self.url + path, body=data, headers=headers, retries=False)

    def ok(self, line, body=None, headers=None, status=200):
        answer = self.call(line, body, headers)
        assert answer.status == status, answer.data
        return answer.json() if answer.data else None

    def refused(self, status, line, body=None, headers=None):
        """The problem's detail."""
        answer = self.call(line, body, headers)
        assert answer.status == status, answer.data
        assert answer.headers["Content-Type"] == "application/problem+json"
        assert answer.json()["status"] == status
        return answer.json()["detail"]

    def start(self, process_type, args=None, **options):
        """Does all the work that is ready, and returns the run."""
        run = self.client.start(process_type, args, **options)
        self.home.drain()
        return self.client.process(run)


@contextmanager
def local_site(app=app, **settings):
    with Harness.of(app, **settings) as harness, serve(lambda: harness.engine) as server:
        yield Site(harness.home, server.url)


@contextmanager
def deployed(app):
    """A site, and a function that has it serve other code over the same data."""
    with Harness.of(app) as harness:
        engines = [harness.engine]

        def deploy(new):
            engines.append(Engine(harness.engine.ports, new.manifest()))

        with serve(lambda: engines[-1]) as server:
            yield Site(harness.home, server.url), deploy


def behind_jwt(engine, **claims):
    """A server that takes every request to bear a token with these claims."""

    def gateway(request):
        event = event_of(request, LAMBDA_BYTES)
        event["requestContext"]["authorizer"] = {"jwt": {"claims": claims}}
        return response_of(resolver(engine, claims=Claims()).resolve(event))

    return Server(gateway, 0)


@contextmanager
def moto_site(app=app):
    """The real Lambda handler, behind a stand-in for the gateway."""
    with ExitStack() as stack:
        home = stack.enter_context(MotoHome(app))

        def gateway(request):
            event = event_of(request, LAMBDA_BYTES)
            assert len(json.dumps(event)) <= LAMBDA_BYTES
            event["requestContext"]["authorizer"] = {"iam": {"userArn": "arn:aws:iam::1:user/ada"}}
            answer = home.request(event)
            assert len(json.dumps(answer)) <= LAMBDA_BYTES
            return response_of(answer)

        def bucket(request):
            assert "Authorization" not in request.headers
            assert TENANT not in request.headers
            return Response(home.engine.ports.blobs.get(request.args["name"]))

        # The emulation gives no presigned links, as they would lead to AWS. These stand in.
        store = stack.enter_context(Server(bucket, 0)).url
        stack.enter_context(patch.object(S3Blobs, "url", lambda _, name: f"{store}/?name={name}"))
        yield Site(home, stack.enter_context(Server(gateway, 0)).url)
