"""A crontab as callers send and see it."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, StrictBool

from fanfold.core.crontab import Overlap
from fanfold.core.definitions import Model, Name


class CrontabRequest(Model):
    name: Name
    cron_expression: Annotated[str, Field(min_length=1, max_length=256)]
    timezone: str = "UTC"
    enabled: StrictBool = True
    event_name: Name = "ProcessCreate"
    payload: Any = None
    headers: dict[str, str] = Field(default_factory=dict)
    overlap: Overlap = Overlap.ALLOW


class CrontabView(CrontabRequest):
    id: str
    tenant: str
    in_words: str
    next_fire_times: list[datetime]  # also while it is disabled: the times that it would fire
    version: int  # send it back with an edit, so that another's edit is not lost
    declared: bool  # in the deployed code, so the API may only pause and resume it
    synced: bool  # the scheduler holds this version
    sync_error: str | None
    last_trigger_id: str | None
    last_fired_at: datetime | None
    last_skipped_at: datetime | None
    created_at: datetime
    updated_at: datetime
    updated_by: str | None
