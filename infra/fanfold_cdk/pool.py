"""Pools: where the user's workers run."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import jsii
from aws_cdk import CfnOutput, Size, Stack
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_secretsmanager as secretsmanager
from constructs import Construct

from fanfold.adapters.aws.deployment import variable
from fanfold.core.definitions import LAMBDA_TIMEOUT
from fanfold.core.queues import pool_queue
from fanfold_cdk import rights
from fanfold_cdk.bundling.dependencies import Requirements
from fanfold_cdk.errors import DeploymentError
from fanfold_cdk.function import Function, grant_consume
from fanfold_cdk.home import Home
from fanfold_cdk.project import Project
from fanfold_cdk.queues import POOL_SECONDS
from fanfold_cdk.waivers import waive_wildcard

_LAMBDA_ONLY = (
    "memory",
    "storage",
    "requirements",
    "image",
    "vpc",
    "vpc_subnets",
    "security_groups",
    "max_concurrency",
)
_RANGES = {"memory": (128, 10_240), "storage": (512, 10_240), "max_concurrency": (2, 1_000)}
_NETWORK_ACTIONS = (
    "CreateNetworkInterface",
    "DescribeNetworkInterfaces",
    "DescribeSubnets",
    "DeleteNetworkInterface",
    "AssignPrivateIpAddresses",
    "UnassignPrivateIpAddresses",
)


@jsii.implements(iam.IGrantable, ec2.IConnectable)
class Pool:
    """One queue, with its own bundle, size, network and role.

    Once given to `Fanfold`, it takes grants, as in `bucket.grant_read(pool)`, and security group
    rules, as in `database.connections.allow_default_port_from(pool)`.
    """

    # Not a dataclass, which jsii would pass to a grant by value.
    def __init__(
        self,
        *,
        memory: int | None = None,  # MB; 1,024 unless set
        storage: int | None = None,  # MB of /tmp; 512 unless set
        # A requirements file, a pyproject.toml or a list. Unless set, the file beside the app.
        requirements: str | Path | Sequence[str] | None = None,
        # A Dockerfile, its folder, or an image's name. Fanfold adds itself and the app on top.
        image: str | Path | None = None,
        vpc: ec2.IVpc | None = None,
        vpc_subnets: ec2.SubnetSelection | None = None,
        security_groups: Sequence[ec2.ISecurityGroup] | None = None,
        environment: Mapping[str, str] | None = None,
        # Each is read when a worker starts, and given to it as the variable of that name.
        secrets: Mapping[str, secretsmanager.ISecret] | None = None,
        max_concurrency: int | None = None,
        # Served by `fanfold worker` on a container or host, with no Lambda and no time limit.
        long_running: bool = False,
        role: iam.IRole | None = None,  # made for the pool unless set
    ) -> None:
        self.memory = memory
        self.storage = storage
        self.requirements = requirements
        self.image = image
        self.vpc = vpc
        self.vpc_subnets = vpc_subnets
        self.security_groups = security_groups
        self.environment = dict(environment or {})
        self.secrets = dict(secrets or {})
        self.max_concurrency = max_concurrency
        self.long_running = long_running
        self.role = role
        self._deployed: PoolResources | None = None
        self._check()

    def _check(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                hint = " For one at a time, use app.limit(...)." if value == 1 else ""
                raise DeploymentError(
                    f"A pool's {name} must be from {least} to {most}, not {value}.{hint}"
                )
        for name in _LAMBDA_ONLY:
            if self.long_running and getattr(self, name) is not None:
                raise DeploymentError(
                    f"A long-running pool has no Lambda, so {name} has no effect. Set it on the "
                    "container or host that runs `fanfold worker`."
                )
        if self.vpc is None and (self.vpc_subnets or self.security_groups):
            raise DeploymentError("A pool with subnets or security groups also needs vpc=.")
        for name in (*self.environment, *self.secrets):
            if name.startswith(variable("")):
                raise DeploymentError(f"Variables named like {name} are Fanfold's. Rename it.")

    @property
    def longest_timeout(self) -> float | None:
        return None if self.long_running else LAMBDA_TIMEOUT

    @property
    def resources(self) -> "PoolResources":
        if self._deployed is None:
            raise DeploymentError(
                "This pool has no role yet. Pass it to Fanfold(..., pools={...}) first, and "
                "grant it access afterwards."
            )
        return self._deployed

    @property
    def grant_principal(self) -> iam.IPrincipal:
        return self.resources.role

    @property
    def connections(self) -> ec2.Connections:
        if self.vpc is None or self.resources.function is None:
            raise DeploymentError("Only a pool in a VPC has connections. Give it vpc=.")
        return self.resources.function.connections

    def deploy(self, scope: Construct, name: str, home: Home, project: Project) -> None:
        if self._deployed is not None:
            raise DeploymentError(f"The Pool given as {name!r} is already in use. Make another.")
        self._deployed = PoolResources(scope, name, pool=self, home=home, project=project)


class PoolResources(Construct):
    """A pool's `queue`, `role`, `function` (unless it is long-running) and `environment`."""

    def __init__(
        self, scope: Construct, name: str, *, pool: Pool, home: Home, project: Project
    ) -> None:
        super().__init__(scope, pool_queue(name))
        self.queue = home.queues.work[pool_queue(name)]
        arns = {key: secret.secret_arn for key, secret in pool.secrets.items()}
        self.environment = {
            **pool.environment,
            **home.variables(),
            variable("app"): project.ref,
            variable("pool"): name,
            variable("secrets"): json.dumps(arns),
            variable("log_format"): "json",
        }
        self.function: lambda_.Function | None = None
        self.role = (
            self._for_hosts(pool, home)
            if pool.long_running
            else self._on_lambda(pool, home, project)
        )
        for secret in pool.secrets.values():
            secret.grant_read(self.role)

    def _for_hosts(self, pool: Pool, home: Home) -> iam.IRole:
        hosts = (iam.ServicePrincipal(f"{each}.amazonaws.com") for each in ("ecs-tasks", "ec2"))
        role = pool.role or iam.Role(self, "Role", assumed_by=iam.CompositePrincipal(*hosts))
        home.grant(role, rights.POOL)
        grant_consume(role, self.queue)
        CfnOutput(
            self,
            "Environment",
            description=f"The variables for `fanfold worker` on {self.node.id}, as JSON",
            value=Stack.of(self).to_json_string(self.environment),
        )
        return role

    def _on_lambda(self, pool: Pool, home: Home, project: Project) -> iam.IRole:
        worker = Function(
            self,
            "Worker",
            home=home,
            code=home.codes.pool(_requirements(pool, project), pool.image),
            rights=rights.POOL,
            memory=pool.memory or 1_024,
            seconds=POOL_SECONDS,
            environment=self.environment,
            role=pool.role,
            label=self.node.id,
            ephemeral_storage_size=Size.mebibytes(pool.storage) if pool.storage else None,
            vpc=pool.vpc,
            vpc_subnets=pool.vpc_subnets,
            security_groups=pool.security_groups,
        )
        # One message may use the whole time-out, so a second in its batch would never start.
        worker.consume(self.queue, batch_size=1, max_concurrency=pool.max_concurrency)
        if pool.vpc is not None:
            _grant_network(worker.role)
        self.function = worker.function
        return worker.role


def _grant_network(role: iam.IRole) -> None:
    """Lambda needs these to join the VPC. The function's own code is denied them."""
    actions = [f"ec2:{action}" for action in _NETWORK_ACTIONS]
    role.add_to_principal_policy(iam.PolicyStatement(actions=actions, resources=["*"]))
    role.add_to_principal_policy(
        iam.PolicyStatement(
            effect=iam.Effect.DENY,
            actions=actions,
            resources=["*"],
            conditions={"Null": {"lambda:SourceFunctionArn": "false"}},
        )
    )
    waive_wildcard(role, "*", "Lambda requires its network interface actions on all resources.")


def _requirements(pool: Pool, project: Project) -> Requirements:
    if pool.requirements is None:
        # An image's Dockerfile installs what it needs.
        return (None if pool.image else project.default_requirements()) or ()
    if not isinstance(pool.requirements, str | Path):
        return tuple(pool.requirements)
    if not Path(pool.requirements).is_file():
        raise DeploymentError(
            f"There is no requirements file {pool.requirements}. To name packages, pass a list."
        )
    return Path(pool.requirements).resolve()
