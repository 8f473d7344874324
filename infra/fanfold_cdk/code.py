"""The code of each Lambda, as CDK assets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from aws_cdk import Annotations, Stack, Stage
from aws_cdk import aws_ecr_assets as ecr_assets
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from fanfold_cdk.bundling.bundler import Bundler
from fanfold_cdk.bundling.dependencies import Requirements
from fanfold_cdk.bundling.target import Target
from fanfold_cdk.project import Project


@dataclass(frozen=True)
class Code:
    code: lambda_.Code
    handler: str
    runtime: lambda_.Runtime
    architecture: lambda_.Architecture


class Codes:
    def __init__(
        self, scope: Construct, project: Project, target: Target, **contents: Sequence[str]
    ) -> None:
        self._scope = scope
        self._target = target
        architectures = lambda_.Architecture
        self._architecture = architectures.ARM_64 if target.arm else architectures.X86_64
        # `cdk ls` and `cdk destroy` turn bundling off, as a test of the template can.
        self._bundling = Stack.of(scope).bundling_required
        assembly = Path(cast(Stage, Stage.of(scope)).asset_outdir).resolve()
        self._bundler = Bundler(project, target, skip=assembly, **contents)
        self._pools: dict[Requirements, lambda_.Code] = {}
        if self._bundling and target.interpreter is None:
            Annotations.of(scope).add_warning_v2(
                "fanfold:noBytecode",
                f"No Python {target.version} was found, so the bundles hold no bytecode and cold "
                f"starts take about a second longer. Run `uv python install {target.version}`.",
            )

    def close(self) -> None:
        self._bundler.close()

    def warn(self) -> None:
        """Has synthesis say what the bundles go without. Call it once all pools have their code."""
        for id, message in self._bundler.warnings():
            Annotations.of(self._scope).add_warning_v2(id, message)

    def engine(self, module: str) -> Code:
        return self._zipped(self._engine, module)

    def pool(self, requirements: Requirements, image: str | Path | None) -> Code:
        if not self._bundling:
            return self.engine("worker")
        if image is not None:
            platform = ecr_assets.Platform
            code = lambda_.Code.from_asset_image(
                str(self._bundler.image(requirements, image)),
                cmd=[_handler("worker")],
                platform=platform.LINUX_ARM64 if self._target.arm else platform.LINUX_AMD64,
            )
            from_image = (lambda_.Handler.FROM_IMAGE, lambda_.Runtime.FROM_IMAGE)
            return Code(code, *from_image, self._architecture)
        if requirements not in self._pools:
            bundle = self._bundler.pool(requirements)
            self._pools[requirements] = lambda_.Code.from_asset(str(bundle))
        return self._zipped(self._pools[requirements], "worker")

    @cached_property
    def _engine(self) -> lambda_.Code:
        if not self._bundling:
            return lambda_.Code.from_inline("raise RuntimeError('Synthesized without bundling.')")
        return lambda_.Code.from_asset(str(self._bundler.engine()))

    def _zipped(self, code: lambda_.Code, module: str) -> Code:
        runtime = lambda_.Runtime(
            f"python{self._target.version}", lambda_.RuntimeFamily.PYTHON, supports_inline_code=True
        )
        return Code(code, _handler(module), runtime, self._architecture)


def _handler(module: str) -> str:
    return f"fanfold_functions.{module}.handler"
