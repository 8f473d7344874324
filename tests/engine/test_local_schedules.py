from datetime import UTC, datetime

from fanfold import App
from fanfold.adapters.clock import ShiftedClock
from fanfold.adapters.local.database import Database
from fanfold.adapters.local.home import LocalHome
from fanfold.adapters.local.schedules import LocalSchedules
from fanfold.engine.store.ports import Schedule
from fanfold.sdk.inline import InlineRunner
from fanfold.testing import Harness

MIDNIGHT = datetime(2150, 1, 1, tzinfo=UTC).timestamp()


def test_a_local_home_goes_on_firing_after_a_restart(tmp_path):
    app, clock = App("reports"), ShiftedClock()
    app.process("report").executor(lambda: None)
    app.crontab("often", "rate(10 minutes)", "report")
    for expected in (2, 4):
        runners = [InlineRunner(app, clock.now)]
        home = LocalHome(app.manifest(), runners, path=tmp_path / "dev.db", clock=clock)
        with Harness(home) as fanfold:
            fanfold.start_crontabs()
            fanfold.advance(22 * 60)
            assert len(fanfold.runs()) == expected
        clock.shift += 60 * 60


class StoppedClock:
    time = MIDNIGHT + 1

    def now(self):
        return self.time


def test_local_schedules_outlive_a_restart_without_replaying_what_they_missed(tmp_path):
    clock, path = StoppedClock(), str(tmp_path / "dev.db")
    schedules = LocalSchedules(clock, database := Database(path))
    schedules.put("a", Schedule("cron(0/5 * * * ? *)", "UTC", "cron"))
    schedules.put("b", Schedule("rate(7 minutes)", "UTC", "rate", MIDNIGHT + 60))
    schedules.put("c", Schedule("rate(1 minute)", "UTC", "deleted"))
    schedules.delete("c")

    def due():
        return [(payload, f"{time:%H:%M}") for payload, time in schedules.due()]

    clock.time += 5 * 60
    assert next(schedules.due())[0] == "rate"  # and its handler failed
    assert due() == [("rate", "00:01"), ("cron", "00:05")]
    assert due() == []

    database.close()
    clock.time += 10 * 60
    schedules = LocalSchedules(clock, database := Database(path))
    assert due() == []
    assert schedules.next_time == MIDNIGHT + 20 * 60
    clock.time += 7 * 60
    assert due() == [("cron", "00:20"), ("rate", "00:22")]

    clock.time += 8 * 3_600  # asleep
    assert all(time > "08:00" for _, time in due())
    database.close()
