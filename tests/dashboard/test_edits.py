"""What forms and buttons send: the user's edits, exactly, and nobody else's loss."""

from decimal import Decimal

import pytest
from playwright.sync_api import expect
from pydantic import BaseModel

from fanfold import App
from tests.api.sites import deployed
from tests.dashboard.screen import opened

AMOUNT = "12345678901234567.89"


class Payment(BaseModel):
    amount: Decimal
    rate: float = 1


def pay(payment: Payment) -> str:
    return str(payment.amount)


def job(**declared):
    app = App("payments")
    app.process("pay", **{"attempts": 2, "config": {"dry": 0}} | declared).executor(pay)
    return app


@pytest.fixture
def deployment():
    with deployed(job()) as deployment:
        yield deployment


@pytest.fixture
def client(deployment):
    return deployment[0].client


@pytest.fixture
def screen(browser, deployment):
    with opened(browser, deployment[0].url, "default") as screen:
        yield screen


def sent_by(screen, button):
    with screen.page.expect_request(lambda request: request.method != "GET") as sent:
        screen.button(button).click()
    assert sent.value.headers["prefer"] == "handling=strict"
    return sent.value


def test_remove_overrides_erases_no_newer_edit(screen, client):
    client.update_definition("pay", attempts=5)
    screen.visit("definition/pay")
    expect(screen.field("Attempts")).to_have_value("5")
    newer = client.update_definition("pay", attempts=9)
    with screen.page.expect_response("**/definition/pay"):  # as on coming back to the tab
        screen.page.evaluate("dispatchEvent(new Event('visibilitychange'))")
    screen.button("Remove overrides").click()
    dialog = screen.page.get_by_role("dialog")
    dialog.get_by_role("button", name="Remove overrides").click()
    expect(dialog.get_by_role("alert")).to_contain_text("read it again")
    assert client.definition("pay") == newer


def test_a_crontab_edited_while_its_deletion_is_confirmed_stays(screen, client):
    made = client.create_crontab("old", "@yearly", event_name="Booked")
    screen.visit(f"crontab/{made.id}")
    screen.button("Delete").click()
    client.update_crontab(made, name="new")
    screen.page.evaluate("dispatchEvent(new Event('visibilitychange'))")
    expect(screen.page.locator("h1")).to_have_text("new")
    dialog = screen.page.get_by_role("dialog")
    dialog.get_by_role("button", name="Delete").click()
    expect(dialog.get_by_role("alert")).to_contain_text("read it again")
    assert client.crontab(made.id).name == "new"


def test_a_form_left_open_across_a_deployment_keeps_the_new_code(screen, client, deployment):
    _, deploy = deployment
    screen.visit("definition/pay")
    screen.field("Backoff").fill("3")
    deploy(job(attempts=5, config={"dry": 1}))
    screen.button("Save").click()
    screen.is_at("Definitions")
    assert client.definition("pay").overridden == ["backoff"]

    screen.visit("definition/pay")
    screen.field("Config").fill('{"dry": 1, "size": 2}')
    screen.field("Time-out").fill("9")
    deploy(job(attempts=5, config={"dry": True}))
    screen.button("Save").click()
    expect(screen.main.get_by_role("alert")).to_contain_text("code has changed the config")
    expect(screen.field("Config")).to_have_value('{\n  "dry": true\n}')
    screen.button("Save").click()
    screen.is_at("Definitions")
    assert sorted(client.definition("pay").overridden) == ["backoff", "timeout"]


@pytest.mark.parametrize(
    ("text", "stored"),
    [('{"dry": false}', {"dry": False}), ('{"dry": 0.0}', {"dry": 0.0}), ("", {})],
)
def test_a_config_is_stored_as_it_was_typed(screen, client, text, stored):
    screen.visit("definition/pay")
    screen.field("Config").fill(text)
    screen.button("Save").click()
    expect(screen.row("pay")).to_contain_text("Overrides config")
    assert repr(client.definition("pay").config) == repr(stored)


def test_a_successor_is_asked_when_it_starts(screen, client):
    screen.visit("definitions/new")
    screen.field("Name").fill("audit")
    screen.choose("External worker", "Yes")
    screen.field("Predecessor").fill("pay")
    screen.button("Save").click()
    expect(screen.main.locator("select:invalid")).to_have_value("")
    screen.choose("Starts when it", "Ends in any way")
    link = {"predecessorProcessType": "pay", "predecessorWhen": "ALWAYS"}
    added = {"processType": "audit", "leaf": True, "external": True}
    assert sent_by(screen, "Save").post_data_json == added | link

    screen.link("audit").last.click()
    screen.field("Attempts").fill("2")
    screen.button("Save").click()
    screen.is_at("Definitions")
    edited = client.definition("audit")
    assert (edited.leaf, edited.external, edited.predecessor_process_type) == (True, True, "pay")


def test_numbers_are_sent_digit_for_digit(screen, client, deployment):
    args = f'{{"amount":{AMOUNT},"rate":1.10}}'
    screen.visit("runs/new", type="pay")
    screen.field("amount").fill(AMOUNT)
    screen.field("rate").fill("1.10")
    assert args in sent_by(screen, "Start").post_data
    screen.is_at("pay")

    screen.visit("crontabs/new")
    screen.field("Name").fill("monthly")
    screen.choose("Type", "pay")
    screen.button("JSON").click()
    screen.field("JSON").fill(f'{{"amount": {AMOUNT}, "rate": 1.10}}')
    screen.button("Form").click()
    assert args in sent_by(screen, "Save").post_data

    deployment[0].home.drain()
    [run] = client.processes()
    assert run.output == AMOUNT
    screen.visit("runs/new", like=run.id)
    assert args in sent_by(screen, "Start").post_data
