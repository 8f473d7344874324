"""Turns a plan into the text of each file."""

import shlex
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fanfold.core.ids import DEFAULT_TENANT
from fanfold.scaffold import literals
from fanfold.scaffold.names import pascal
from fanfold.scaffold.plan import Plan

_ENVIRONMENTS = {
    "dev": {"retainData": False, "logRetentionDays": 7},
    "prod": {"retainData": True, "logRetentionDays": 90},
    "emulator": {"emulator": True, "retainData": False, "logRetentionDays": 1},
}
# No autoescaping, which knows only HTML: a template passes users' text through one of these.
_TEMPLATES = Environment(
    loader=PackageLoader("fanfold.scaffold"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(
    python=literals.python,
    unwrapped=literals.unwrapped,
    json=literals.json_text,
    code=literals.code_span,
    shell_call=literals.shell_call,
    shell=shlex.quote,
)


def render(plan: Plan, origin: str) -> dict[str, str]:
    """By path within the project."""
    source = f"src/{plan.package}"

    def text(template: str, **values: Any) -> str:
        return _TEMPLATES.get_template(f"{template}.jinja").render(
            plan=plan,
            package=plan.package,
            stack=pascal(plan.package),
            origin=origin,
            line_length=literals.LINE_LENGTH,
            default_tenant=DEFAULT_TENANT,
            **values,
        )

    own = "starter/" if plan.starter else ""
    return {
        ".gitignore": text("gitignore"),
        "README.md": text("README.md"),
        "pyproject.toml": text("pyproject.toml"),
        "cdk.json": _json_file(_cdk_settings(plan)),
        "infra/app.py": text("cdk_app.py"),
        f"{source}/__init__.py": "",
        f"{source}/py.typed": "",
        f"{source}/app.py": text("app.py"),
        f"{source}/defs.json": _json_file(plan.document),
        f"{source}/definitions.py": text("definitions.py"),
        f"{source}/models.py": text("models.py"),
        f"{source}/workers/__init__.py": text("workers.py"),
        **{
            f"{source}/workers/{node.module}.py": text(
                f"starter/{node.module}.py" if plan.starter else "worker.py", node=node
            )
            for node in plan.nodes
            if node.roles
        },
        "tests/test_app.py": text("test_app.py"),
        "tests/test_workers.py": text(f"{own}test_workers.py"),
    }


def _cdk_settings(plan: Plan) -> dict[str, Any]:
    pools = {name: {"longRunning": True} if long else {} for name, long in plan.pools.items()}
    return {
        "app": "python3 infra/app.py",
        "context": {
            "environments": {name: each | {"pools": pools} for name, each in _ENVIRONMENTS.items()},
            "@aws-cdk/aws-iam:minimizePolicies": True,
            "@aws-cdk/core:checkSecretUsage": True,
        },
    }


def _json_file(value: Any) -> str:
    return literals.json_text(value, indent=2) + "\n"
