"""What every environment's template must hold. They share a file because they share syntheses."""

import json
from fnmatch import fnmatch
from importlib import import_module

import aws_cdk as cdk
import cfnlint.api
import pytest
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_iam as iam
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_secretsmanager as secretsmanager
from aws_cdk import aws_sns as sns

from fanfold.api.routes import RESOURCES
from fanfold.core.definitions import LAMBDA_TIMEOUT
from fanfold.core.queues import Transition
from fanfold.engine.settings import Settings
from fanfold.engine.store.ports import Index
from fanfold_cdk import DeploymentError, Fanfold, FanfoldStack, JwtIssuer, Pool
from tests.infra.synthesis import CONTEXT, WORDCOUNT, Template, listed, new_app

DAY = 86_400
SECRET = "arn:aws:secretsmanager:us-east-1:111111111111:secret:db-AbCdEf"


def with_everything(app):
    stack = cdk.Stack(app, "Everything")
    vpc = ec2.Vpc.from_vpc_attributes(
        stack,
        "Vpc",
        vpc_id="vpc-0123abcd",
        availability_zones=["us-east-1a"],
        private_subnet_ids=["subnet-0123abcd"],
    )
    secret = secretsmanager.Secret.from_secret_complete_arn(stack, "Secret", SECRET)
    database = Pool(
        vpc=vpc,
        memory=3_008,
        max_concurrency=20,
        environment={"MODE": "x"},
        secrets={"DSN": secret},
    )
    topic = sns.Topic.from_topic_arn(stack, "Topic", "arn:aws:sns:us-east-1:111111111111:alarms")
    fanfold = Fanfold(
        stack,
        "Jobs",
        app=WORDCOUNT,
        pools={"database": database, "hours": Pool(long_running=True)},
        alarm_topic=topic,
        tracing=True,
        settings=Settings(run_deadline=100 * DAY, retention=265.5 * DAY),
    )
    assert fanfold.alarm_topic is topic
    iam.Grant.add_to_principal(
        grantee=database, actions=["s3:GetObject"], resource_arns=["arn:aws:s3:::feeds/today"]
    )
    ec2.SecurityGroup(stack, "Postgres", vpc=vpc).connections.allow_from(
        database, ec2.Port.POSTGRES
    )

    def caller(name):
        return iam.Role(stack, name, assumed_by=iam.AccountRootPrincipal())

    fanfold.grant_admin(caller("Admin"))
    fanfold.grant_read(caller("Reader"), "acme")
    fanfold.grant_report(caller("Reporter"), "acme")
    fanfold.grant_operate(caller("Operator"), "acme")
    return stack


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    def app(**context):
        return new_app(tmp_path_factory.mktemp("assembly"), **context)

    stacks = {name: FanfoldStack(app(env=name), app=WORDCOUNT) for name in CONTEXT["environments"]}
    stacks["everything"] = with_everything(app())
    return {name: Template(stack) for name, stack in stacks.items()}


@pytest.fixture
def prod(templates):
    return templates["prod"]


@pytest.fixture
def everything(templates):
    return templates["everything"]


every_template = pytest.mark.parametrize("name", [*CONTEXT["environments"], "everything"])


@every_template
def test_cfn_lint_finds_nothing(templates, name):
    matches = cfnlint.api.lint(json.dumps(templates[name].whole), regions=["us-east-1"])
    # The emulator runs this machine's Python, which AWS may have deprecated (W2531, E2531, E2533).
    excused = {"W2531", "E2531", "E2533"} if name == "emulator" else set()
    assert [str(match) for match in matches if match.rule.id not in excused] == []


@every_template
def test_cdk_nag_finds_nothing(templates, name):
    assert templates[name].nag_findings() == []


def test_a_waiver_does_not_hide_the_users_own_wildcard(tmp_path):
    stack = cdk.Stack(new_app(tmp_path), "Stack")
    pool = Pool()
    Fanfold(stack, "Jobs", app=WORDCOUNT, pools={"default": pool})
    s3.Bucket.from_bucket_name(stack, "Feeds", "feeds").grant_read(pool)
    assert any("IAM5" in each and "feeds" in each for each in Template(stack).nag_findings())


def test_environments_share_no_name(templates):
    def names(template):
        queues = {queue["QueueName"] for queue in template.all("SQS::Queue").values()}
        others = ("Events::EventBus", "Scheduler::ScheduleGroup")
        return {template.stack.stack_name, *queues, *(template.one(k)["Name"] for k in others)}

    assert not names(templates["dev"]) & names(templates["prod"])
    assert list(templates["dev"].whole["Outputs"]) == ["ApiUrl"]


def test_only_production_keeps_its_data(templates):
    for name, kept in ("prod", True), ("dev", False):
        template = templates[name]
        for id in (*template.all("DynamoDB::Table"), *template.all("S3::Bucket")):
            assert template.resources[id]["DeletionPolicy"] == ("Retain" if kept else "Delete")
        for table in template.all("DynamoDB::Table").values():
            assert table["DeletionProtectionEnabled"] is kept
            assert table["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"] is kept


def test_everything_is_encrypted_and_needs_tls(prod):
    tables, queues, buckets = map(prod.all, ("DynamoDB::Table", "SQS::Queue", "S3::Bucket"))
    assert all(table["SSESpecification"]["SSEEnabled"] for table in tables.values())
    assert all(queue["SqsManagedSseEnabled"] for queue in queues.values())
    assert all(bucket["BucketEncryption"] for bucket in buckets.values())
    policies = [
        *(table["ResourcePolicy"] for table in tables.values()),
        *prod.all("SQS::QueuePolicy").values(),
        *prod.all("S3::BucketPolicy").values(),
    ]
    assert len(policies) == len(tables) + len(queues) + len(buckets)
    for policy in policies:
        (statement,) = policy["PolicyDocument"]["Statement"]
        assert statement["Effect"] == "Deny"
        assert statement["Condition"]["Bool"]["aws:SecureTransport"] == "false"


def test_the_state_table_bills_a_write_once(prod):
    state, definitions = (prod.one("DynamoDB::Table", name) for name in ("State", "Definitions"))
    projections = {i["IndexName"]: i["Projection"] for i in state["GlobalSecondaryIndexes"]}
    assert projections == {index: {"ProjectionType": "KEYS_ONLY"} for index in Index}
    assert state["StreamSpecification"] == {"StreamViewType": "NEW_IMAGE"}
    assert state["TimeToLiveSpecification"]["Enabled"]
    assert not definitions.keys() & {"GlobalSecondaryIndexes", "StreamSpecification"}


def test_the_stream_loses_nothing_and_is_never_blocked(prod):
    mapping = prod.one("Lambda::EventSourceMapping", "Relay")
    assert mapping["StartingPosition"] == "TRIM_HORIZON"
    assert mapping["BisectBatchOnFunctionError"]
    assert 0 < mapping["MaximumRetryAttempts"] <= 100
    bucket, _ = mapping["DestinationConfig"]["OnFailure"]["Destination"]["Fn::GetAtt"]
    assert bucket in prod.all("S3::Bucket")
    (only,) = mapping["FilterCriteria"]["Filters"]
    assert "REMOVE" not in json.loads(only["Pattern"])["eventName"]


def test_mappings_answer_in_part_and_never_wait_for_a_batch(prod):
    for mapping in prod.all("Lambda::EventSourceMapping").values():
        assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        assert not mapping.get("MaximumBatchingWindowInSeconds")


def test_a_message_stays_hidden_while_its_lambda_may_run(everything):
    queues, functions = everything.all("SQS::Queue"), everything.functions()
    served = set()
    for mapping in everything.all("Lambda::EventSourceMapping").values():
        source, _ = mapping["EventSourceArn"]["Fn::GetAtt"]
        if source in queues:
            timeout = functions[mapping["FunctionName"]["Ref"]]["Timeout"]
            assert queues[source]["VisibilityTimeout"] > timeout
            served.add(source)
    (unserved,) = queues.keys() - served
    assert queues[unserved]["QueueName"].endswith("pool-hours")


def test_sqs_gives_up_long_after_the_engine(prod):
    counts = [q["RedrivePolicy"] for q in prod.all("SQS::Queue").values() if "RedrivePolicy" in q]
    assert len(counts) == len(prod.all("SQS::Queue")) - 1
    assert all(each["maxReceiveCount"] >= 5 * Settings().max_deliveries for each in counts)


def test_each_lambda_has_its_own_role_handler_and_quiet_log(prod):
    functions = prod.functions().values()
    modules = {function["Handler"].split(".")[1] for function in functions}
    assert modules == {*Transition, "relay", "sweeper", "firings", "dead_letters", "api", "worker"}
    assert len({json.dumps(function["Role"]) for function in functions}) == len(functions)
    for function in functions:
        assert callable(import_module(function["Handler"].removesuffix(".handler")).handler)
        assert (function["Runtime"], function["Architectures"]) == ("python3.13", ["arm64"])
        assert "ReservedConcurrentExecutions" not in function
        logging = function["LoggingConfig"]
        assert (logging["LogFormat"], logging["SystemLogLevel"]) == ("JSON", "WARN")
        assert prod.all("Logs::LogGroup")[logging["LogGroup"]["Ref"]]["RetentionInDays"] == 90


def test_no_role_writes_what_it_has_no_need_of(prod):
    assert prod.allowed("dynamodb:PutItem", "Definitions") == {"api"}
    assert "relay" not in prod.allowed("dynamodb:PutItem")
    assert prod.allowed("sqs:SendMessage") == {"relay", "sweeper", "api"}
    assert prod.allowed("dynamodb:DeleteItem") == {"sweeper", "api", "schedules", "limits"}
    assert prod.allowed("sqs:DeleteMessage", "pooldefault") == {"worker"}
    assert prod.allowed("events:PutEvents") == {"completions", "external"}
    assert prod.allowed("scheduler:CreateSchedule") == prod.allowed("iam:PassRole") == {"schedules"}
    for action in "dynamodb:Scan", "dynamodb:UpdateItem", "s3:DeleteObject":
        assert not prod.allowed(action)
    assert not [a for s in prod.statements("") for a in listed(s["Action"]) if "*" in a]
    assert not any("ManagedPolicyArns" in role for role in prod.all("IAM::Role").values())


def test_blobs_outlive_their_rows(everything):
    (rule,) = everything.one("S3::Bucket", "Blobs")["LifecycleConfiguration"]["Rules"]
    assert rule["ExpirationInDays"] > 366


def test_the_sweeper_runs_each_minute(prod):
    rule = prod.one("Events::Rule")
    assert rule["ScheduleExpression"] == "rate(1 minute)"
    assert "Sweeper" in rule["Targets"][0]["Arn"]["Fn::GetAtt"][0]


def test_a_pool_gets_its_options_and_grants(everything):
    function = everything.one("Lambda::Function", "pooldatabase")
    mapping = everything.one("Lambda::EventSourceMapping", "pooldatabase")
    variables = function["Environment"]["Variables"]
    assert (function["MemorySize"], variables["MODE"]) == (3_008, "x")
    assert function["Timeout"] >= LAMBDA_TIMEOUT + 60
    assert function["VpcConfig"]["SubnetIds"] == ["subnet-0123abcd"]
    assert (mapping["BatchSize"], mapping["ScalingConfig"]) == (1, {"MaximumConcurrency": 20})
    assert json.loads(variables["FANFOLD_SECRETS"]) == {"DSN": SECRET}
    assert json.loads(variables["FANFOLD_POOLS"]) == {
        "default": 840,
        "database": 840,
        "hours": None,
    }
    assert everything.one("EC2::SecurityGroupIngress")["FromPort"] == 5432
    for granted in SECRET, "feeds/today":
        assert granted in json.dumps(everything.statements("pooldatabase"))
        assert granted not in json.dumps(everything.statements("pooldefault"))


def test_a_long_running_pool_has_a_queue_and_a_role_but_no_lambda(everything):
    assert not [id for id in everything.functions() if "poolhours" in id]
    (consuming,) = (s for s in everything.statements("poolhours") if "sqs:" in str(s["Action"]))
    assert "sqs:ChangeMessageVisibility" in consuming["Action"]
    assert "poolhours" in consuming["Resource"]["Fn::GetAtt"][0]
    (output,) = (each for id, each in everything.whole["Outputs"].items() if "poolhours" in id)
    assert "FANFOLD_STATE_TABLE" in json.dumps(output)


def test_the_api_needs_a_signature_and_is_throttled_and_logged(prod):
    assert prod.one("ApiGatewayV2::Route")["AuthorizationType"] == "AWS_IAM"
    stage = prod.one("ApiGatewayV2::Stage")
    assert stage["DefaultRouteSettings"].keys() == {"ThrottlingBurstLimit", "ThrottlingRateLimit"}
    assert "caller" in json.loads(stage["AccessLogSettings"]["Format"])


def test_a_tenants_grants_stay_under_its_prefix(everything):
    def routes(role):
        (statement,) = everything.statements(role)
        return {arn["Fn::Join"][1][-1] for arn in listed(statement["Resource"])}

    assert routes("Admin") == {"/$default/*/*"}
    assert routes("Reader") == {"/$default/GET/tenants/acme/*"}
    assert routes("Reporter") == {
        "/$default/PATCH/tenants/acme/process/*",
        "/$default/POST/tenants/acme/upload",
        "/$default/GET/tenants/acme/info",
        "/$default/GET/tenants/acme/openapi.json",
    }
    for route in routes("Operator"):
        method, tenants, tenant, noun = route.split("/")[2:6]
        assert method.isalpha()
        assert (tenants, tenant) == ("tenants", "acme")
        assert method == "GET" or not fnmatch("definition", noun)


@pytest.mark.parametrize(
    ("role", "rights"),
    [("Reader", {"read"}), ("Reporter", {"report"}), ("Operator", {"read", "operate"})],
)
def test_a_grant_opens_the_routes_of_its_rights_and_no_others(everything, role, rights):
    (statement,) = everything.statements(role)
    patterns = [arn["Fn::Join"][1][-1] for arn in listed(statement["Resource"])]
    for route in (route for resource in RESOURCES for route in resource.routes):
        called = f"/$default/{route.method}/tenants/acme{route.path}"
        opened = any(fnmatch(called, pattern) for pattern in patterns)
        assert opened == bool(rights.intersection(route.rights)), called


def test_alarms_go_to_the_topic(everything):
    def alarm(name):
        return everything.one("CloudWatch::Alarm", name)

    sweeper = ("SilentSweeper", "FailingSweeper")
    for name in ("DeadLetters", "DeadTriggers", "RunsFailed", "StreamLag", *sweeper):
        assert alarm(name)["AlarmActions"][0].endswith(":alarms")
        assert (alarm(name)["TreatMissingData"] == "breaching") == (name == "SilentSweeper")
    assert "Relay" in alarm("StreamLag")["Dimensions"][0]["Value"]["Ref"]
    assert all("Sweeper" in alarm(name)["Dimensions"][0]["Value"]["Ref"] for name in sweeper)


def test_tracing_is_off_unless_asked_for(prod, everything):
    assert not prod.allowed("xray:PutTraceSegments")
    for function in everything.functions().values():
        assert function["TracingConfig"] == {"Mode": "Active"}
        assert function["Environment"]["Variables"]["FANFOLD_TRACING"] == "true"


def test_a_jwt_issuer_takes_the_place_of_iam(tmp_path):
    stack = cdk.Stack(new_app(tmp_path), "Stack")
    issuer = JwtIssuer(issuer="https://login.example.com", audience=["jobs"], tenant_claim="org")
    fanfold = Fanfold(stack, "Jobs", app=WORDCOUNT, jwt=issuer)
    with pytest.raises(DeploymentError, match="would have no effect"):
        fanfold.grant_admin(iam.AccountRootPrincipal())
    template = Template(stack)
    assert template.one("ApiGatewayV2::Route")["AuthorizationType"] == "JWT"
    assert template.one("ApiGatewayV2::Authorizer")["JwtConfiguration"] == {
        "Issuer": "https://login.example.com",
        "Audience": ["jobs"],
    }
    variables = template.one("Lambda::Function", "ApiHandler")["Environment"]["Variables"]
    assert json.loads(variables["FANFOLD_JWT_CLAIMS"]) == ["org", "scope"]
