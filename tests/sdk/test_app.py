import asyncio
from datetime import timedelta
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanfold import App, Context, testing
from fanfold.core.refusals import Invalid
from fanfold.sdk.loader import load_app

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


def leaf_app(function, **options):
    app = App("one")
    app.process("leaf", **options).executor(function)
    return app


@given(JSON)
def test_any_json_comes_back_as_it_went_in(value):
    assert repr(testing.run(leaf_app(lambda given: given), "leaf", value).output) == repr(value)


def test_decorators_return_the_function_unchanged():
    def double(n: int):
        return 2 * n

    assert App("a").process("leaf").executor(double) is double


def test_times_may_be_timedeltas():
    app = leaf_app(lambda: 1, timeout=timedelta(minutes=2), backoff=timedelta(seconds=3))
    definition = app.manifest().definitions["leaf"]
    assert (definition.timeout, definition.backoff, definition.leaf) == (120, 3, True)


def context_first(context: Context, n: int):
    return [n, context.attempt]


def context_by_keyword(n: int, scale=1, *, context: "Context | None" = None):
    return [n * scale, context.attempt]


@pytest.mark.parametrize("worker", [context_first, context_by_keyword])
def test_any_parameter_may_take_the_context(worker):
    assert testing.run(leaf_app(worker), "leaf", 5).output == [5, 1]


def test_a_parameter_that_nothing_supplies_is_named():
    [error] = testing.run(leaf_app(lambda n, ctx: n), "leaf", 5).errors
    assert "ctx" in error.message
    assert "Annotate it `Context`" in error.message


def test_an_async_worker_runs_from_an_async_test():
    async def double(n: Any):
        return 2 * n

    async def test():
        return testing.run(leaf_app(double), "leaf", 2).output

    assert asyncio.run(test()) == 4


def test_the_fixture_skips_waits(fanfold):
    def third_time_lucky(context: Context):
        return 1 / (context.attempt == 3)

    assert fanfold(leaf_app(third_time_lucky, backoff=3600)).run("leaf").output == 1


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda app: app.process("leaf"), "twice"),
        (lambda app: app.process("a/b"), "without / % ?"),
        (lambda app: app.process("next", after="leaf"), "needs when="),
        (lambda app: app.process("next", when="always"), "need after="),
        (lambda app: app.process("next", after="leaf", when="soon"), "'SUCCESS'"),
        (lambda app: app.process("other", attempts=0), "attempts"),
        (lambda app: app.process("other", parent="nobody"), "'nobody'"),
        (lambda app: app.process("other", limit="api"), "app.limit"),
        (lambda app: app.process("loop", after="loop", when="always"), "cycle"),
        (lambda app: app["leaf"].executor(print), "already has"),
        (lambda app: app["leaf"].splitter(print), "is a leaf"),
        (lambda app: app.limit("api"), "concurrency="),
        (lambda app: app.crontab("daily", "@daily", "nothing"), "'nothing'"),
    ],
)
def test_a_mistake_in_a_declaration_is_named(declare, said):
    def build():
        app = leaf_app(lambda: 1)
        declare(app)
        app.manifest()

    with pytest.raises(Invalid, match=said):
        build()


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("", "no fanfold.App"),
        ("from fanfold import App\na = App('a')\nb = App('b')", "2 fanfold.App"),
        ("import nowhere", r"No module named 'nowhere' \(at .*, line 1\)"),
        ("def (", "SyntaxError"),
    ],
)
def test_an_app_that_cannot_be_loaded_gets_one_sentence(tmp_path, monkeypatch, source, said):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "job.py").write_text(source)
    with pytest.raises(Invalid, match=said) as raised:
        load_app(str(tmp_path / "job.py"))
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("attribute", ["", ":app"])
def test_a_path_may_hold_a_colon(tmp_path, monkeypatch, attribute):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "02:30.py").write_text("from fanfold import App\napp = App('late')")
    assert load_app(f"{tmp_path}/02:30.py{attribute}").name == "late"


def test_a_package_of_the_same_name_is_not_loaded_in_place_of_the_file(tmp_path, monkeypatch):
    for copy in ("old", "new"):
        (package := tmp_path / copy / "twin_jobs").mkdir(parents=True)
        (package / "__init__.py").write_text(f"from fanfold import App\napp = App({copy!r})")
    monkeypatch.syspath_prepend(tmp_path)

    assert load_app(f"{tmp_path}/old/twin_jobs/__init__.py").name == "old"
    with pytest.raises(Invalid, match=r"twin_jobs is already .*old"):
        load_app(f"{tmp_path}/new/twin_jobs/__init__.py")
