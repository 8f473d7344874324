"""The synthesized template. It depends on an app only through the names of its pools."""

import hashlib
import os
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile

from fanfold.adapters.aws.cache import cache_folder
from fanfold.core.refusals import Invalid

STACK = "Emulated"
# What a template is made from, besides the constructs.
_INPUTS = (
    "adapters/aws",
    "core/queues.py",
    "core/definitions.py",
    "engine/store/ports.py",
    "engine/settings.py",
    "emulation/synthesis.py",
)


@cache
def template(pools: frozenset[str]) -> str:
    """Synthesis takes seconds, so its result is kept, in memory and on disk."""
    kept = cache_folder("templates") / f"{_fingerprint(pools)}.json"
    if not kept.exists():
        text = _synthesize(pools)
        with NamedTemporaryFile("w", dir=kept.parent, delete=False) as made:
            made.write(text)
        os.replace(made.name, kept)
    return kept.read_text()


def _synthesize(pools: frozenset[str]) -> str:
    script = Path(__file__).with_name("synthesis.py")
    # A process of its own, because the CDK keeps Node.js running until its process ends.
    done = subprocess.run(
        [sys.executable, "-P", script, STACK, *sorted(pools)],
        env={name: value for name, value in os.environ.items() if not name.startswith("CDK_")},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise Invalid(
            f"Running on moto needs Node.js to synthesize the stack, which failed: {cause}"
        )
    return done.stdout


def _fingerprint(pools: frozenset[str]) -> str:
    constructs = find_spec("fanfold_cdk")
    assert constructs is not None
    library = Path(__file__).parent.parent
    digest = hashlib.sha256(repr((sorted(pools), version("aws-cdk-lib"))).encode())
    for place in (Path(str(constructs.origin)).parent, *(library / each for each in _INPUTS)):
        for file in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            digest.update(file.read_bytes())
    return digest.hexdigest()[:32]
