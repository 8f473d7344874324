import os
import subprocess
import sys

import pytest

from tests.upgrade.release import Release


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    unpacked = Release.unpacked(tmp_path_factory.mktemp("release"))
    # Were it not so, these tests would compare today's code with itself, and pass.
    found = subprocess.check_output(
        [sys.executable, "-c", "import fanfold; print(fanfold.__file__)"],
        env=os.environ | unpacked.variables,
        text=True,
    )
    assert found.startswith(str(unpacked.root))
    return unpacked
