"""A stack that holds Fanfold, set up by an environment of cdk.json."""

from pathlib import Path

import aws_cdk as cdk
from aws_cdk import aws_logs as logs
from aws_cdk import aws_secretsmanager as secretsmanager
from aws_cdk import aws_sns as sns
from constructs import Construct

from fanfold import App
from fanfold_cdk.construct import Fanfold
from fanfold_cdk.environments import CONTEXT_KEY, PoolOptions, choose
from fanfold_cdk.pool import Pool

_RETENTION = {
    1: logs.RetentionDays.ONE_DAY,
    3: logs.RetentionDays.THREE_DAYS,
    7: logs.RetentionDays.ONE_WEEK,
    14: logs.RetentionDays.TWO_WEEKS,
    30: logs.RetentionDays.ONE_MONTH,
    90: logs.RetentionDays.THREE_MONTHS,
    180: logs.RetentionDays.SIX_MONTHS,
    365: logs.RetentionDays.ONE_YEAR,
}


class FanfoldStack(cdk.Stack):
    """The stack `{name}-{env}`, for `-c env=` (`dev` unless given) and `-c app=` (`app`)."""

    def __init__(self, scope: Construct, name: str = "Fanfold", *, app: str | Path | App) -> None:
        context = scope.node.try_get_context
        chosen = context("env") or "dev"
        environment = choose(context(CONTEXT_KEY), chosen)
        super().__init__(
            scope,
            f"{name}-{chosen}",
            env=cdk.Environment(account=environment.account, region=environment.region),
        )
        topic = environment.alarm_topic_arn
        self.fanfold = Fanfold(
            self,
            "Fanfold",
            app=context("app") or app,
            pools={each: self._pool(each, options) for each, options in environment.pools.items()},
            alarm_topic=sns.Topic.from_topic_arn(self, "AlarmTopic", topic) if topic else None,
            settings=environment.settings,
            retain_data=environment.retain_data,
            log_retention=_RETENTION[environment.log_retention_days],
            throttle=environment.throttle,
            jwt=environment.jwt,
            exclude=environment.exclude,
            include=environment.include,
            tracing=environment.tracing,
            emulator=environment.emulator,
        )

    def _pool(self, name: str, options: PoolOptions) -> Pool:
        secrets = {
            key: secretsmanager.Secret.from_secret_complete_arn(self, f"Secret-{name}-{key}", arn)
            for key, arn in options.secrets.items()
        }
        return Pool(**{**dict(options), "secrets": secrets})
