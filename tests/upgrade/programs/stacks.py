"""A CDK app that gives Fanfold the options that the released docs name, and reads what it has.

It runs in the released folder, and writes its templates to the folder that it is given.
"""

import json
import sys
from pathlib import Path

import aws_cdk as cdk
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_iam as iam

from fanfold_cdk import Fanfold, FanfoldStack, Pool

APP = "examples/orders.py"
ACCOUNT = "123456789012"
EVERY_KEY = {
    "account": ACCOUNT,
    "region": "eu-west-1",
    "retainData": True,
    "logRetentionDays": 14,
    "alarmTopicArn": f"arn:aws:sns:eu-west-1:{ACCOUNT}:alarms",
    "tracing": True,
    "throttle": {"perSecond": 50, "burst": 100},
    "jwt": {
        "issuer": "https://example.com",
        "audience": ["jobs"],
        "tenantClaim": "org",
        "rightsClaim": "rights",
    },
    "settings": {
        "maxChildren": 1_000,
        "maxDepth": 8,
        "maxValueBytes": 10_000_000,
        "maxRequestBytes": 1_000_000,
        "maxNesting": 50,
        "runDeadline": 86_400,
        "retention": 86_400,
        "runSlots": 500,
        "maxDeliveries": 4,
        "lease": 90,
        "heartbeat": 30,
        "sweepInterval": 60,
        "readOnlyDefinitions": True,
    },
    "pools": {
        "default": {
            "memory": 2_048,
            "storage": 1_024,
            "requirements": ["tzdata"],
            "environment": {"STAGE": "full"},
            "secrets": {"KEY": f"arn:aws:secretsmanager:eu-west-1:{ACCOUNT}:secret:key-AbCdEf"},
            "maxConcurrency": 10,
        },
        "hours": {"longRunning": True},
    },
    "exclude": ["*.csv"],
    "emulator": False,
}


def new_app(name):
    context = json.loads(Path("cdk.json").read_text())["context"]
    context["environments"]["full"] = EVERY_KEY
    context |= {"env": name, "aws:cdk:bundling-stacks": []}
    return cdk.App(outdir=str(Path(sys.argv[1], name)), context=context)


for environment in "dev", "prod", "full":
    FanfoldStack(app := new_app(environment), app=APP)
    app.synth()

stack = cdk.Stack(app := new_app("own"), "Shop")
pools = {"private": Pool(vpc=ec2.Vpc(stack, "Vpc")), "hours": Pool(long_running=True)}
fanfold = Fanfold(stack, "Jobs", app=APP, pools=pools)
caller = iam.Role(stack, "Caller", assumed_by=iam.AccountRootPrincipal())
fanfold.grant_admin(caller)
for grant in fanfold.grant_read, fanfold.grant_report, fanfold.grant_operate:
    grant(caller, tenant="acme")
assert all([fanfold.api_url, fanfold.bus, fanfold.pools, fanfold.storage, fanfold.monitoring])
app.synth()
