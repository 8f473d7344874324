"""Which exception decides a retry, and what its message says."""

import asyncio

import pytest

from fanfold import App, Context, PermanentError, RetryAfter


def noted(error, note):
    error.add_note(note)
    return error


def syntax_error():
    with pytest.raises(SyntaxError) as caught:
        compile("1 +", "rule.py", "eval")
    return caught.value


def run_raising(home, errors):
    """Each of `errors` is raised by a task of one group, until the fourth call."""
    app, attempts = App("groups"), []

    async def fail(error):
        raise error

    @app.process("job", attempts=2).executor
    async def job(context: Context):
        attempts.append(context.attempt)
        async with asyncio.TaskGroup() as tasks:
            for error in errors if len(attempts) < 4 else ():
                tasks.create_task(fail(error))

    return home(app).run("job"), attempts


@pytest.mark.parametrize(
    ("errors", "code", "message", "attempts"),
    [
        ([PermanentError("closed")], "permanent", "closed", [1]),
        ([OSError("down"), RetryAfter(5), PermanentError("closed")], "permanent", "closed", [1]),
        (
            [ExceptionGroup("in", [PermanentError("a"), PermanentError("b")])],
            "permanent",
            "a\nb",
            [1],
        ),
        ([RetryAfter(5), OSError("down"), OSError("down")], "exception", "OSError: down", [1, 2]),
        ([KeyError("k"), OSError("down")], "exception", "KeyError: 'k'\nOSError: down", [1, 2]),
    ],
)
def test_a_group_counts_as_the_worst_that_it_holds(home, errors, code, message, attempts):
    run, made = run_raising(home, errors)
    assert ([(each.code, each.message) for each in run.errors], made) == (
        [(code, message)],
        attempts,
    )


def test_a_group_of_waits_uses_no_attempt_and_waits_the_longest(home):
    run, attempts = run_raising(home, [RetryAfter(5), ExceptionGroup("in", [RetryAfter(100)])])
    assert (run.state, attempts) == ("PROCESSED", [1, 1, 1, 1])
    assert (run.ended_at - run.created_at).total_seconds() >= 300


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (syntax_error(), "SyntaxError: invalid syntax (rule.py, line 1)"),
        (noted(ValueError("bad"), "in row 7"), "ValueError: bad\nin row 7"),
        (noted(PermanentError("bad"), "in row 7"), "bad\nin row 7"),
        (
            noted(ExceptionGroup("two rows", [KeyError(1)]), "of a.csv"),
            "KeyError: 1\n(in ExceptionGroup: two rows)\nof a.csv",
        ),
    ],
)
def test_a_message_names_the_cause(home, error, message):
    app = App("messages")

    @app.process("job", attempts=1).executor
    def job():
        raise error

    assert [each.message for each in home(app).run("job").errors] == [message]
