"""Finds a deployment, from cdk.json and the outputs of its stack."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from fanfold.core.refusals import Invalid

if TYPE_CHECKING:
    from boto3 import Session

_OUTPUT = "ApiUrl"


def environments() -> dict[str, Any] | None:
    """Those of the nearest cdk.json, if it has any."""
    here = Path.cwd()
    for path in (folder / "cdk.json" for folder in (here, *here.parents)):
        if path.is_file():
            try:
                found = json.loads(path.read_bytes()).get("context", {}).get("environments")
                return found and {name: dict(fields) for name, fields in found.items()}
            except (OSError, ValueError, AttributeError, TypeError) as error:
                raise Invalid(f"The environments of {path} cannot be read: {error}.") from None
    return None


def find_api(env: str | None, stack: str | None) -> tuple[str, "Session"]:
    """The API's URL, and the session whose credentials found it."""
    outputs, session, emulator = find_stack(env, stack)
    url = next(each["OutputValue"] for each in outputs if each["OutputKey"] == _OUTPUT)
    if emulator:
        # The host that an emulator gives its API does not resolve, but it also serves it by path.
        url = f"{emulator}/_aws/execute-api/{urlsplit(url).netloc.partition('.')[0]}/$default"
    return url, session


def find_stack(env: str | None, stack: str | None) -> tuple[list[Any], "Session", str | None]:
    """The stack's outputs, the session that found it, and the endpoint if that is an emulator."""
    settings = _settings_of(env)

    from boto3 import Session
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, NoRegionError

    from fanfold.client.signer import is_loopback

    try:
        session = Session(region_name=settings.get("region"))
        patience = Config(connect_timeout=5, retries={"mode": "standard", "max_attempts": 2})
        client = session.client("cloudformation", config=patience)
        endpoint = client.meta.endpoint_url.rstrip("/")
        if settings.get("emulator") and ".amazonaws." in endpoint:
            raise Invalid(f"The environment {env!r} is an emulator: set AWS_ENDPOINT_URL to it.")
        pages = client.get_paginator("describe_stacks")
        found = pages.paginate(StackName=stack) if stack else pages.paginate()
        stacks = [each for page in found for each in page["Stacks"]]
    except NoRegionError:
        raise Invalid(
            "No AWS region is set: set AWS_DEFAULT_REGION, or region in cdk.json."
        ) from None
    except NoCredentialsError:
        raise Invalid("No AWS credentials were found: set AWS_PROFILE, or pass --url.") from None
    except (BotoCoreError, ClientError) as error:
        raise Invalid(
            f"The stack cannot be looked up ({error}): check AWS_PROFILE, or pass --url."
        ) from None
    outputs = _outputs_among(stacks, env, stack, settings.get("account"), session.region_name)
    emulated = settings.get("emulator") or is_loopback(endpoint)
    return outputs, session, endpoint if emulated else None


def _settings_of(env: str | None) -> dict[str, Any]:
    known = environments() if env else None
    if not env or not known:
        return {}
    if env not in known:
        raise Invalid(f"There is no environment {env!r} in cdk.json; it has {', '.join(known)}.")
    return dict(known[env])


def _outputs_among(
    stacks: list[Any], env: str | None, stack: str | None, account: str | None, region: str
) -> list[Any]:
    if account and stacks and (actual := stacks[0]["StackId"].split(":")[4]) != account:
        raise Invalid(
            f"The environment {env!r} is in the account {account}, but these credentials are for "
            f"{actual}: set AWS_PROFILE."
        )
    fits = {
        each["StackName"]: each["Outputs"]
        for each in stacks
        for output in each.get("Outputs", ())
        if output["OutputKey"] == _OUTPUT and (stack or each["StackName"].endswith(f"-{env}"))
        # Other projects' stacks may have an output of this name too.
        if "Fanfold" in output.get("Description", "Fanfold")
    }
    if not fits:
        raise Invalid(
            f"No stack {stack or f'*-{env}'} in {region} has Fanfold's output {_OUTPUT}: deploy it "
            f"with `cdk deploy -c env={env or 'NAME'}`, or check AWS_PROFILE and the region."
        )
    if len(fits) > 1:
        raise Invalid(f"Several stacks fit {env!r}: pass --stack with one of {', '.join(fits)}.")
    return list(fits.popitem()[1])
