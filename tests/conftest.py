import gc

import pytest
from hypothesis import settings

from tests.credentials import shut_out_aws

LONG = (
    "test_deployment.py",
    "test_installed.py",
    "test_resume.py",
    "test_scale.py",
    "test_work_under_way.py",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    shut_out_aws()


def pytest_collection_modifyitems(items):
    # Long files go first, or one process would be left with them at the end.
    items.sort(key=lambda item: item.path.name not in LONG)


def pytest_collection_finish():
    # The CDK, moto and cfn-lint leave millions of objects, which each collection would walk.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped: {report.longrepr}"
    return report
