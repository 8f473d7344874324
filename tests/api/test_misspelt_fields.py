"""A misspelt field of a request does not silently leave the real one at its default."""

import pytest

CRONTAB = {"name": "c", "cronExpression": "@daily", "eventName": "Booked"}
REPORT = "PATCH /process/run_0/splitDone"


@pytest.mark.parametrize(
    ("line", "body", "meant"),
    [
        ("POST /process", {"processDefName": "echo", "arg": 1}, "args"),
        ("POST /trigger", {"eventId": "Booked", "idempotency-key": "k"}, "idempotencyKey"),
        ("POST /crontab", CRONTAB | {"timeZone": "Asia/Tokyo"}, "timezone"),
        ("PUT /crontab/cron_0", CRONTAB | {"enable": False}, "enabled"),
        ("POST /definition", {"processType": "new", "External": True}, "external"),
        ("PUT /definition/fan", {"maxConcurency": 1}, "maxConcurrency"),
        (REPORT, {"subprocesses": [{"processType": "item"}]}, "subProcesses"),
        (REPORT, {"subProcesses": [{"processType": "item", "childID": "a"}]}, "childId"),
        ("POST /manager/m/handle", {"idempotencykey": "k"}, "idempotencyKey"),
    ],
)
def test_it_is_refused_with_the_field_that_was_meant(site, line, body, meant):
    assert f"write {meant!r}" in site.refused(400, line, body)


def test_other_unknown_fields_are_ignored_so_an_answer_can_be_sent_back(site):
    site.ok("POST /process", {"processDefName": "echo", "colour": "red"}, status=201)
    made = site.ok("POST /crontab", CRONTAB | {"enabled": False}, status=201)
    site.ok("POST /crontab", made, status=201)
    accepted = site.ok("POST /trigger", {"eventId": "Booked"}, status=202)
    site.ok("POST /trigger", site.ok(f"GET /trigger/{accepted['triggerId']}"), status=202)
