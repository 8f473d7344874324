"""Whatever users call things, the project is tidy, works, and holds their words unchanged."""

import json
import tomllib
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fanfold.scaffold.names import field_names, package_name
from fanfold.testing import run
from tests.scaffold.projects import assert_tidy, commands, generate_from, imported

AWKWARD = [
    *("order-id", "order id", "order_id", "orderId", "OrderID", "order_id_2", "a1", "a_1"),
    *("class", "class_", "None", "import", "match", "2fast", "_private", "__init__", "-x", "l"),
    *("str", "int", "list", "self", "json", "copy", "schema", "model_config", "model_dump_x"),
    *("os", "app", "models", "definitions", "conftest", "Model", "Field", "child", "mro", "con"),
    *("注文", "顧客", "Größe", "ﬁle", "file", "🙂", "é" * 60, "a very long name " * 3, " a "),
    *('"""', "'", "\\", "`", "```", "{{ 1 }}", "*a*", "<b>", "[a](b)", "a|b", "$HOME", "\u2028"),
]


def texts(**limits):
    characters = st.characters(codec="utf-8", **limits) | st.sampled_from("\"'\\`{}*_ ")
    return st.sampled_from(AWKWARD) | st.text(characters, min_size=1, max_size=40)


NAMES = texts(exclude_categories=["Cc"], exclude_characters="/%?#")
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts(), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("project", "package"),
    [
        ("Nightly Import", "nightly_import_jobs"),
        ("email", "email_jobs"),
        ("etl-jobs", "etl_jobs"),
        ("3d", "my_3d_jobs"),
        ("注文", "my_jobs"),
    ],
)
def test_a_package_is_named_after_its_project(project, package):
    assert package_name(project) == package


def test_a_name_that_is_fine_keeps_its_spelling():
    assert field_names(["order-id", "order_id", "order_id_2", "id", "class", "Größe"]) == {
        "order-id": "order_id_3",
        "order_id": "order_id",
        "order_id_2": "order_id_2",
        "id": "id",
        "class": "class_",
        "Größe": "grosse",
    }


def test_every_awkward_name_at_once(tmp_path):
    fields = dict.fromkeys(AWKWARD, "int")
    types = {name: {"parentProcessType": "root"} for name in AWKWARD}
    project, _ = generate_from(tmp_path, {"root": {"inputFields": fields}} | types)
    value = {name: number for number, name in enumerate(AWKWARD)}

    with warnings.catch_warnings(action="error"), imported(project) as (app, models):
        assert models.RootInput.model_validate(value).model_dump() == value
        assert all(app[name].workers.keys() == {"executor"} for name in AWKWARD)
    assert_tidy(project)


@settings(max_examples=40)
@given(
    name=NAMES.filter(lambda name: name.strip() and name.strip(".")),
    names=st.lists(NAMES, min_size=4, max_size=4, unique=True),
    fields=st.lists(texts(), min_size=1, max_size=5, unique=True),
    value=JSON,
)
def test_users_text_stays_text(name, names, fields, value):
    root, child, successor, label = names
    types = {
        root: {"inputFields": dict.fromkeys(fields, "string"), "config": {"value": value}},
        child: {"parentProcessType": root, "limit": label},
        successor: {"predecessorProcessType": root, "predecessorWhen": "ALWAYS"},
    }
    payload = {"processDefName": child, "args": value}
    crontabs = [
        {"name": label, "cronExpression": "@daily", "payload": payload},
        {"name": root, "cronExpression": "@daily", "payload": value, "eventName": label},
    ]
    with TemporaryDirectory() as folder:
        project, _ = generate_from(Path(folder), types, crontabs, name)
        assert_tidy(project)
        tomllib.loads((project / "pyproject.toml").read_text())
        ((*_, event, text, _, saved, _),) = commands(project, "Crontabs to save")
        assert (saved, event) == (root, f"--event={label}")
        assert json.loads(text.removeprefix("--payload=")) == value

        blocks = MarkdownIt().enable("table").parse((project / "README.md").read_text())
        inline = [token for block in blocks for token in block.children or ()]
        assert {token.type for token in inline} == {"text", "softbreak", "code_inline"}
        assert {name, root, child, successor} <= {token.content for token in inline}
        (words,) = commands(project, "Run")
        assert root in (words[3], words[-1])
        args = json.loads(words[words.index("--args") + 1])

        with imported(project) as (app, _):
            manifest = app.manifest()
            failure = run(app, root, args).errors[0].message
        assert list(args) == list(manifest.input_schemas[root]["properties"]) == fields
        assert failure.startswith(f"The splitter of {root!r} is not implemented")
        assert (manifest.name, list(manifest.limits)) == (name, [label])
        assert manifest.definitions[root].config == {"value": value}
        assert [(each.name, each.args) for each in manifest.crontabs] == [(label, value)]
