"""Arguments are checked when they are submitted, and their numbers keep their digits."""

import json
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

import pytest
from pydantic import BaseModel, Field, model_validator

from fanfold import App
from fanfold.core.refusals import Invalid
from tests.api.sites import local_site, moto_site

AMOUNT = "12345678901234567.89"
STRICT = {"Prefer": "handling=strict"}

app = App("arguments")
purge, loose, pay, both = map(app.process, ["purge", "loose", "pay", "both"])
app.process("leaf", parent=both).executor(lambda: 1)


class Purge(BaseModel):
    before: date = date.min
    keep: int = Field(0, ge=0, le=10)
    dry_run: bool = False


class Loose(Purge):
    @model_validator(mode="before")
    @classmethod
    def from_text(cls, given):
        return {"before": given} if isinstance(given, str) else given


class Payment(BaseModel):
    amounts: list[Decimal | None]
    rate: float = 0


class Title(BaseModel):
    title: str = ""


@purge.executor
def delete(order: Purge):
    return order.dry_run


@loose.executor
def delete_loosely(order: Loose):
    return order.before


@pay.executor
def book(payment: Payment):
    return [*map(str, payment.amounts), payment.rate]


@both.splitter
def split(order: Purge):
    return []


@both.aggregator
def report(outputs, order: Title):
    return order.title


@app.subscriber("Purge")
def on_purge(order: Purge):
    pass


@pytest.fixture(scope="module", params=[local_site, moto_site], ids=["local", "moto"])
def shared_site(request):
    with request.param(app) as site:
        yield site


def requests_for(process_type, args):
    start = {"processDefName": process_type, "args": args}
    return [
        ("POST /process", start),
        ("POST /trigger", {"eventId": "ProcessCreate", "payload": start}),
        ("POST /crontab", {"name": "n", "cronExpression": "@daily", "payload": start}),
    ]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"dryRun": True}, "dryRun: there is no such field; write it as dry_run"),
        ({"before": "2027-02-30"}, "before: Input should be a valid date"),
        ({"keep": 11}, "keep: Input should be less than or equal to 10"),
        ({"keep": "5"}, "keep: Input should be a valid integer"),
        (None, "Input should be an object"),
    ],
)
def test_wrong_arguments_are_refused_at_once(site, args, cause):
    for line, body in requests_for("purge", args):
        assert cause in site.refused(400, line, body)
    assert site.ok("GET /process")["items"] == site.ok("GET /crontab")["items"] == []


def test_an_unknown_field_is_refused_only_for_a_strict_caller(site):
    subscribed = ("POST /trigger", {"eventId": "Purge", "payload": {"dry_rum": True}})
    for line, body in [*requests_for("purge", {"dry_rum": True}), subscribed]:
        assert "did you mean dry_run?" in site.refused(400, line, body, STRICT)
        assert site.call(line, body).status < 300


def test_a_field_that_only_the_aggregator_knows_is_not_unknown(site):
    body = {"processDefName": "both", "args": {"keep": 1, "title": "May"}}
    run = site.ok("POST /process", body, STRICT, 201)
    site.home.drain()
    assert site.client.process(run["id"]).output == "May"


def test_what_a_validator_may_take_is_left_to_the_worker(site):
    assert site.start("loose", "2027-01-04").output == "2027-01-04"
    assert site.start("loose", {"dryRun": True}).errors[0].code == "bad_input"


def test_a_misspelt_args_in_a_payload_is_refused(site):
    body = {"eventId": "ProcessCreate", "payload": {"processDefName": "purge", "arg": {}}}
    assert "write 'args'" in site.refused(400, "POST /trigger", body)


def test_a_number_reaches_a_decimal_with_every_digit(site):
    args = f'{{"amounts":[{AMOUNT},1.10,1e-400],"rate":{AMOUNT}}}'
    for line, body in requests_for("pay", "ARGS"):
        made = site.call(line, json.dumps(body).replace('"ARGS"', args).encode()).json()
    site.client.update_crontab(made["id"], name="renamed")
    site.client.fire_crontab(made["id"])
    site.home.drain()
    site.start("pay", next(iter(site.client.processes())).input)

    outputs = [run.output for run in site.client.processes()]
    assert outputs == [[AMOUNT, "1.10", "1E-400", float(AMOUNT)]] * 4
    assert site.call("GET /process").data.count(args.encode()) == 4


def test_a_config_that_is_written_with_more_zeros_is_the_same(site):
    edited = site.ok("PUT /definition/pay", b'{"backoff": 1.00}')
    assert edited["overridden"] == []


def test_the_client_refuses_a_record_that_would_change(site):
    @dataclass
    class Counted:
        seen: int = field(default=0, init=False)

    counted = Counted()
    counted.seen = 3
    with pytest.raises(ValueError, match=r"seen: 3 would arrive as 0.*init=False"):
        site.client.start("leaf", [counted])


def test_a_declared_crontabs_arguments_are_checked_when_the_app_loads():
    nightly = App("nightly")
    nightly.process("purge").executor(delete)
    nightly.crontab("night", "@daily", "purge", {"dryRun": True})
    with pytest.raises(Invalid, match=r"'night' is wrong.*write it as dry_run"):
        nightly.manifest()
