"""Finds the commands, and turns whatever ends one into an exit status."""

import errno
import gc
import os
import signal
import sys
from importlib import import_module
from types import FrameType

import click

from fanfold.cli.common.text import say, sentence
from fanfold.core.refusals import Refusal

# The commands in each module of `fanfold.cli`.
_MODULES = {
    "app": ("new", "run", "resume", "dev"),
    "process": ("start", "watch", "show", "list", "cancel", "redrive", "report"),
    "deployment": ("dashboard", "smoke", "worker"),
    "crontab": ("crontab",),
    "dead_letter": ("dead-letter",),
    "definition": ("definition",),
    "manager": ("manager",),
    "trigger": ("trigger",),
}
_MODULE_OF = {command: module for module, commands in _MODULES.items() for command in commands}
MISTAKE = 2


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. click would hide which of the two a `KeyboardInterrupt` was."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULE_OF:
            return None
        members = vars(import_module(f"fanfold.cli.{_MODULE_OF[cmd_name]}")).values()
        commands = (each for each in members if isinstance(each, click.Command))
        return next(each for each in commands if each.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0] not in _MODULE_OF:
            from difflib import get_close_matches

            close = get_close_matches(args[0], self.list_commands(ctx), 1)
            remedy = f"did you mean {close[0]}?" if close else "see fanfold --help."
            ctx.fail(f"There is no command {args[0]!r}: {remedy}")
        return super().resolve_command(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fanfold")
def fanfold() -> None:
    """Run and operate jobs that split into many pieces.

    Exit status: 0 for success, 1 if the job ended with errors, 2 for a mistake in the call.
    """


def is_out_of_room(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _drop_unwritten_output() -> None:
    """Python would try it again as it exits, and fail with a traceback and status 120."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _interrupt(number: int, _: FrameType | None) -> None:
    # A second signal ends the command on the spot. Its workers die with it even so.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_DFL)
    raise Interrupted(number)


def main() -> None:
    # Imports make many objects and no garbage, and collecting them takes a tenth of a short run.
    gc.set_threshold(50_000)
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, _interrupt)
    try:
        status = fanfold.main(prog_name="fanfold", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = MISTAKE
    except (click.ClickException, Refusal) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        say(f"Error: {sentence(message)}", "red")
        status = MISTAKE
    except OSError as error:
        if not is_out_of_room(error):
            raise
        say(f"Error: {error.filename or 'The output'} cannot be written: {error.strerror}.", "red")
        status = MISTAKE
    except Interrupted as interrupted:
        status = interrupted.status
    except click.Abort:
        status = Interrupted(signal.SIGINT).status
    if status == MISTAKE:
        _drop_unwritten_output()
    gc.freeze()  # spares the last collection
    sys.exit(status)
