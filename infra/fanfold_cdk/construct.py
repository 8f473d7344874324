"""All of Fanfold, for any stack. It only composes."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from aws_cdk import CfnOutput, Names, Stack
from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam
from aws_cdk import aws_logs as logs
from aws_cdk import aws_sns as sns
from constructs import Construct

from fanfold import App
from fanfold.adapters.aws.xray import REQUIREMENT as TRACER
from fanfold.core.queues import DEFAULT_POOL
from fanfold.engine.settings import Settings
from fanfold_cdk.api import Api, JwtIssuer, Throttle
from fanfold_cdk.bundling.target import HOST, LAMBDA
from fanfold_cdk.checks import refuse_unserved
from fanfold_cdk.code import Codes
from fanfold_cdk.engine import Relay, Sweeper, Transitions
from fanfold_cdk.function import Function
from fanfold_cdk.home import Home
from fanfold_cdk.logs import Logs
from fanfold_cdk.monitoring import Monitoring
from fanfold_cdk.pool import Pool
from fanfold_cdk.project import Project
from fanfold_cdk.queues import Queues
from fanfold_cdk.schedules import Schedules
from fanfold_cdk.storage import Storage

_PREFIX_LENGTH = 40  # a queue's name takes 80, and "-pool-" with a pool's name up to 38


class Fanfold(Construct):
    """Tables, queues, Lambdas and the HTTP API for one app.

    `app` is `path/to/file.py`, `module:attribute` or an imported `App`. Pools get the folder that
    it is imported from, or `source`, without what `exclude` matches. What git ignores, keys, state
    and hidden files are left out too, unless `include` matches them. With `retain_data`, tables
    and buckets outlive the stack. `tracing` turns X-Ray on. `emulator` bundles for this
    machine's Python.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        app: str | Path | App | Project,
        pools: Mapping[str, Pool] | None = None,
        alarm_topic: sns.ITopic | None = None,
        settings: Settings | None = None,
        retain_data: bool = True,
        log_retention: logs.RetentionDays = logs.RetentionDays.ONE_MONTH,
        throttle: Throttle | None = None,
        jwt: JwtIssuer | None = None,
        source: str | Path | None = None,
        exclude: Sequence[str] = (),
        include: Sequence[str] = (),
        tracing: bool = False,
        emulator: bool = False,
    ) -> None:
        super().__init__(scope, id)
        settings = settings or Settings()
        self.alarm_topic = alarm_topic
        self.pools = {DEFAULT_POOL: Pool(), **(pools or {})}
        ceilings = {name: pool.longest_timeout for name, pool in self.pools.items()}
        project = app if isinstance(app, Project) else Project.of(app, source)
        refuse_unserved(project.manifest, ceilings)
        self.manifest = project.manifest.model_copy(update={"pools": ceilings})
        project = replace(project, manifest=self.manifest)

        prefix = Names.unique_resource_name(
            self, max_length=_PREFIX_LENGTH, separator="-", allowed_special_characters="-"
        )
        self.storage = Storage(
            self, "Storage", settings=settings, retain=retain_data, emulator=emulator
        )
        self.queues = Queues(
            self, "Queues", prefix=prefix, pools=self.pools, max_deliveries=settings.max_deliveries
        )
        self.bus = events.EventBus(self, "Bus", event_bus_name=prefix)
        schedules = Schedules(self, "Schedules", name=prefix, firings=self.queues.firings)
        self.logs = Logs(self, "Logs", retention=log_retention, retain=retain_data)
        target, extras = HOST if emulator else LAMBDA, [TRACER] if tracing else []
        codes = Codes(self, project, target, exclude=exclude, include=include, extras=extras)
        with closing(codes):
            self.home = Home(
                name=prefix,
                storage=self.storage,
                queues=self.queues,
                schedules=schedules,
                bus=self.bus,
                codes=codes,
                settings=settings,
                pools=ceilings,
                logs=self.logs,
                tracing=tracing,
            )
            self.relay = Relay(self, "Relay", home=self.home)
            self.transitions = Transitions(self, "Transitions", home=self.home)
            self.sweeper = Sweeper(self, "Sweeper", home=self.home)
            self.api = Api(self, "Api", home=self.home, throttle=throttle or Throttle(), jwt=jwt)
            for name, pool in self.pools.items():
                pool.deploy(self, name, self.home, project)
            codes.warn()

        self.monitoring = Monitoring(
            self,
            "Monitoring",
            home=self.home,
            relay=self.relay.function,
            sweeper=self.sweeper.function,
            functions=[each for each in self.node.find_all() if isinstance(each, Function)],
            api=self.api.http_api,
            topic=alarm_topic,
        )
        self.api_url = self.api.url
        # The first Fanfold in a stack gives it the output by which the command line finds it.
        stack = Stack.of(self)
        owner = self if stack.node.try_find_child("ApiUrl") else stack
        CfnOutput(owner, "ApiUrl", value=self.api_url, description="Fanfold's HTTP API")

    def grant_admin(self, grantee: iam.IGrantable) -> iam.Grant:
        """Every route, for any tenant, and the editing of definitions."""
        return self.api.grant(grantee, None, ["* *"])

    def grant_read(self, grantee: iam.IGrantable, tenant: str = "default") -> iam.Grant:
        """Reading one tenant's processes, triggers, crontabs and dead letters."""
        return self.api.grant(grantee, tenant, ["GET *"])

    def grant_report(self, grantee: iam.IGrantable, tenant: str = "default") -> iam.Grant:
        """Reporting as an external worker of one tenant."""
        about = ["GET info", "GET openapi.json"]
        return self.api.grant(grantee, tenant, ["PATCH process/*", "POST upload", *about])

    def grant_operate(self, grantee: iam.IGrantable, tenant: str = "default") -> iam.Grant:
        """Reading, starting, cancelling, redriving, scheduling and replaying for one tenant."""
        nouns = ("process", "trigger", "crontab", "dead-letter", "manager")
        posts = ["POST upload", *(f"POST {noun}*" for noun in nouns)]
        edits = ["PUT crontab/*", "DELETE crontab/*", "DELETE manager/*"]
        return self.api.grant(grantee, tenant, ["GET *", *posts, *edits])
