"""The tenant that the page names is the one that it reads and writes."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from fanfold import Client
from tests.api.sites import behind_jwt, local_site
from tests.cli.shell import Shell
from tests.dashboard.screen import opened


@pytest.fixture
def site():
    with local_site() as site:
        for tenant in ("default", "acme", "globex"):
            Client(site.url, tenant).start("echo", description=f"Of {tenant}")
        yield site


@pytest.fixture
def dashboard(browser, tmp_path):
    @contextmanager
    def dashboard(url, *options):
        with Shell(tmp_path) as shell:
            link = shell.spawn("dashboard", "--url", url, *options).says(r"http://\S+token=\S+")
            with opened(browser, link.partition("/?")[0], None) as screen:
                screen.page.goto(link)
                yield screen

    return dashboard


def named(screen):
    return screen.page.get_by_label("Tenant", exact=True)


def assert_acts_for(tenant, screen, site):
    expect(screen.main).to_contain_text(f"Of {tenant}")
    before = len(list(Client(site.url, tenant).processes()))
    screen.link("Start a run").click()
    screen.is_at("Start a run")
    screen.choose("Type", "echo")
    screen.button("Start").click()
    screen.is_at("echo")
    expect(named(screen)).to_have_value(tenant)
    assert len(list(Client(site.url, tenant).processes())) == before + 1


def test_it_opens_the_tenant_of_the_command_and_can_leave_it(dashboard, site):
    with dashboard(site.url, "--tenant", "acme") as screen:
        assert_acts_for("acme", screen, site)
        screen.submit("Tenant", "default")
        assert_acts_for("default", screen, site)


@pytest.mark.parametrize("held_by", ["path", "token"])
def test_credentials_that_are_held_to_a_tenant_stay_there_and_say_so(dashboard, site, held_by):
    with behind_jwt(site.home.engine, tenant="acme", scope="operate") as gateway:
        scoped = site.url, "--tenant", "acme", "--scoped"
        with dashboard(*(scoped if held_by == "path" else [gateway.url])) as screen:
            assert_acts_for("acme", screen, site)
            screen.submit("Tenant", "globex")
            expect(screen.main.get_by_role("alert")).to_contain_text("tenant globex. This is acme")
            assert_acts_for("acme", screen, site)
            expect(screen.main.get_by_role("alert")).to_have_count(0)


def test_a_tenant_that_is_typed_and_not_entered_is_dropped(browser, site):
    with opened(browser, site.url, "acme") as screen:
        screen.visit("runs")
        named(screen).fill("globex")
        expect(screen.page.get_by_role("banner")).to_contain_text("Still acme")
        assert_acts_for("acme", screen, site)
