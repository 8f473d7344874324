"""An app that stores every kind of row, and `python -m tests.format.sample`, which saves them.

Save the rows once for each stored format. The file of a released format never changes.
"""

import json
from dataclasses import asdict
from pathlib import Path

from fanfold import App, Context, PermanentError, RetryAfter
from fanfold.engine.crontabs import edits
from fanfold.engine.store.ports import FORMAT, Key
from fanfold.models.crontabs import CrontabRequest
from fanfold.testing import Harness

FOLDER = Path(__file__).parent
LARGE = "é" * 2_000


def app(mended):
    made = App("sample")
    made.limit("slow", per_second=0.001)
    root = made.process("root", max_concurrency=8)
    leaf = made.process("leaf", parent=root)
    limited = made.process("limited", parent=root, limit="slow")
    made.process("outside", external=True, leaf=False)
    made.process("after", after=root, when="success", receives="output").executor(lambda x: x)

    @root.splitter
    def split(n: int, context: Context):
        for i in range(context.cursor or 0, n):
            yield (limited if i in (5, 6) else leaf).child(LARGE if i == 4 else i, key=f"k{i}")
            context.checkpoint(i + 1)

    @leaf.executor
    @limited.executor
    def run(i, context: Context):
        if not mended and i in (1, 2):
            raise PermanentError("broken") if i == 1 else RetryAfter(600)
        return [i, context.config.get("version")]

    root.aggregator(lambda outputs: [i for i, _ in outputs])
    made.subscriber("Ping")(lambda: 1 / mended)
    return made


def save():
    with Harness.of(app(mended=False)) as default:
        acme = default.as_tenant("acme")
        acme.configure("leaf", config={"version": 2})
        acme.trigger("Ping", idempotency_key="ping")
        acme.start("root", 12, description="under way", headers={"x-source": "sample"})
        outside = acme.start("outside")
        for n in (7, 8):
            children = [{"processType": "leaf", "args": n, "childId": f"c{n}"}]
            acme.report(
                outside, "splitPartiallyDone", subProcesses=children, idempotency_key=f"{n}"
            )
        payload = {"processDefName": "leaf", "args": 9}
        request = CrontabRequest(name="yearly", cron_expression="@yearly", payload=payload)
        edits.create(acme.engine, "acme", request)
        acme.home.drain()

        ports, lines = acme.engine.ports, [{"time": acme.engine.clock.now()}]
        for name in ("rows", "definitions"):
            keys = getattr(ports, name)._database.fetch(f"SELECT part, sort FROM fanfold_{name}")
            lines += [{name: asdict(getattr(ports, name).get(Key(*key)))} for key in sorted(keys)]
        lines += [{"blob": [name, data.decode()]} for name, data in ports.blobs._blobs.items()]
    text = "".join(f"{json.dumps(line)}\n" for line in lines)
    checkout = f"{FOLDER.parents[1]}/"  # in stack traces
    (FOLDER / f"format-{FORMAT}.jsonl").write_text(text.replace(checkout, ""))


if __name__ == "__main__":
    save()
