"""`fanfold dead-letter`."""

from typing import TYPE_CHECKING

import click

from fanfold.cli.common.text import say, when
from fanfold.cli.remote import options as operator

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote
    from fanfold.models.views import DeadLetterView


dead_letter = operator.Listed("dead-letter", "List and replay steps that failed too often.")


@dead_letter.command("list")
@operator.paged
def list_(remote: "Remote") -> None:
    """List dead letters, newest first."""
    remote.print_list(remote.client.dead_letters(), _row, "dead letters")


@dead_letter.command()
@click.argument("letter_id", metavar="ID")
def show(remote: "Remote", letter_id: str) -> None:
    """Show a dead letter, with its traceback."""
    letter = next((each for each in remote.client.dead_letters() if each.id == letter_id), None)
    if letter is None:
        raise click.UsageError(f"There is no dead letter {letter_id!r}: check the id and --tenant.")
    fields = _row(letter) | {"run": letter.run_id, "body": letter.body}
    remote.print_record(letter, fields, letter.stack_trace)


@dead_letter.command()
@click.argument("letter_ids", metavar="ID...", nargs=-1, required=True)
def replay(remote: "Remote", letter_ids: tuple[str, ...]) -> None:
    """Deliver dead letters again. It is harmless if their work is done."""
    for letter_id in letter_ids:
        letter = remote.client.replay(letter_id)
        say(f"Replayed {letter.id}.")
        remote.answer(letter)


def _row(letter: "DeadLetterView") -> dict[str, object]:
    return {
        "id": letter.id,
        "time": when(letter.created_at),
        "action": letter.action,
        "subject": letter.subject,
        "reason": letter.reason,
    }
