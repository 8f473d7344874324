import json

import pytest

from fanfold import App
from fanfold.core.refusals import Invalid
from fanfold.testing import run

TYPES = {
    "Bücher": {"config": {"ratio": 0.5, "Big": 2**70}, "maxConcurrency": 5},
    "page": {"parentProcessType": "Bücher", "leaf": True},
    "index": {
        "predecessorProcessType": "Bücher",
        "predecessorArgs": "OUTPUT",
        "predecessorWhen": "SUCCESS",
    },
}
CLEAN = json.dumps({"processMap": TYPES}, indent=2, ensure_ascii=False)


@pytest.fixture
def load(tmp_path):
    def loaded(content):
        path = tmp_path / "defs.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return App("books", definitions=path)

    return loaded


def test_a_clean_file_gives_types_to_decorate(load):
    app = load(CLEAN)
    app["Bücher"].splitter(lambda pages: [app["page"].child(each) for each in pages])
    app["page"].executor(lambda text: len(text))
    app["Bücher"].aggregator(lambda sizes: sum(sizes))

    assert run(app, "Bücher", ["ab", "cde"]).output == 5
    assert app["Bücher"].definition.config == {"ratio": 0.5, "Big": 2**70}
    assert app["index"].definition.predecessor_args == "OUTPUT"


SPELLINGS = {
    "a BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "escapes": json.dumps({"processMap": TYPES}),
    "unknown keys": json.dumps(
        {
            "$schema": "defs.schema.json",
            "inputFields": {"page": {"text": "no such type"}},
            "processMap": {name: each | {"note": ["ours"]} for name, each in TYPES.items()},
        }
    ),
    "a whole number with a point": CLEAN.replace('"maxConcurrency": 5', '"maxConcurrency": 5.0'),
    "nulls": CLEAN.replace('"leaf"', '"timeout": null, "leaf"'),
    "snake case": CLEAN.replace("parentProcessType", "parent_process_type"),
    "other capitals": CLEAN.replace("processMap", "ProcessMap").replace("OUTPUT", "output"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_reads_as_the_clean_file_does(load, spelling):
    assert load(SPELLINGS[spelling]).manifest() == load(CLEAN).manifest()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"processMap": {"a": {}, "a": {}}}', "duplicate key 'a'"),
        ('{"processMap": {"a": {"leaf": true, "leaf": false}}}', "duplicate key 'leaf'"),
        ('{"processMap": {"a": {"leaf": true, "Leaf": false}}}', "'a' .* duplicate key 'Leaf'"),
        ('{"processMap": {\n"a": {}\n"b": {}}}', "not valid JSON.* line 3 column 1"),
        ("", "not valid JSON"),
        (CLEAN.encode("cp1252"), "not valid JSON.*utf-8"),
        ('{"processMap": {"a": {"config": {"x": NaN}}}}', "NaN is not a finite number"),
        ('{"processMap": {"a": {"timeout": 1e999}}}', "1e999 is not a finite number"),
        ("[]", "must be an object"),
        ('{"a": {}}', "processMap"),
        ('{"processMap": {"a": true}}', "'a' .* must be an object"),
        ('{"processMap": {"a": {"maxFailures": "3"}}}', "'a' .* maxFailures: .* integer"),
        ('{"processMap": {"a/b": {}}}', "'a/b' .* without /"),
    ],
)
def test_a_mistake_is_named_with_its_file(load, content, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        load(content)
    assert "defs.json" in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(Invalid, match=r"absent\.json cannot be read"):
        App("books", definitions=tmp_path / "absent.json")
