"""In both homes, an edit that sets an option with no effect is refused and not stored."""

import pytest

SUCCESSOR = {"predecessorProcessType": "ehco", "predecessorWhen": "SUCCESS"}


@pytest.mark.parametrize(
    ("name", "body", "said"),
    [
        ("blade", {"maxConcurrency": 5}, "put it on its parent 'fan'"),
        ("blade", {"maxFailures": 0}, "put it on its parent 'fan'"),
        ("fan", {"leaf": True}, "splitter would never run"),
        ("order", {"leaf": True}, "cannot be the parentProcessType of 'parcel'"),
        ("approval", {"pool": "big"}, "remove pool"),
        ("approval", {"parentProcessType": "echo"}, "'echo', which is a leaf"),
        ("approval", {"predecessorArgs": "INPUT"}, "needs predecessorProcessType"),
        ("approval", SUCCESSOR, "write 'echo'"),
    ],
)
def test_an_option_with_no_effect_is_refused(site, name, body, said):
    assert said in site.refused(400, f"PUT /definition/{name}", body)
    assert site.ok(f"GET /definition/{name}")["overridden"] == []


def test_an_added_type_is_held_to_the_same_rules(site):
    body = {"processType": "sign", "leaf": True, "external": True, "maxConcurrency": 5}
    assert "is a leaf, and maxConcurrency" in site.refused(400, "POST /definition", body)
    site.refused(404, "GET /definition/sign")
