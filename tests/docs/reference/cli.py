"""The command line's page, from click's commands."""

import inspect

import click

from fanfold.cli.common.group import fanfold
from tests.docs.reference.markdown import link, table

_INTRODUCTION = """\
# Command line

Every command of `fanfold`, or `python -m fanfold`, as `--help` describes it.
[Run jobs on your machine](../how-to/run-locally.md) and the [runbook](../how-to/runbook.md) show
them in use. [Conventions](cli-conventions.md) covers output, exit statuses and shell completion."""

_SHARED = {"--url", "--env", "--stack", "--tenant", "--scoped", "--json"}


def paragraphs():
    root = click.Context(fanfold, info_name="fanfold")
    commands = list(_below(root))
    yield _INTRODUCTION
    yield table(
        ("Command", "Does"),
        [(link(_title(each)), each.command.get_short_help_str(100)) for each in commands],
    )
    yield "## API options"
    yield "These [choose the API](cli-conventions.md#choosing-an-api) that a command talks to."
    example = next(filter(_calls_an_api, commands))
    yield _table(example, [each for each in _options(example) if each.opts[0] in _SHARED])
    for context in commands:
        yield from _section(context, "##")


def _below(context):
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            yield click.Context(group.get_command(context, name), context, name)


def _section(context, level):
    command, options = context.command, _options(context)
    usage = command.collect_usage_pieces(context)
    if _calls_an_api(context):
        options = [each for each in options if each.opts[0] not in _SHARED]
        usage = ["[API OPTIONS]", *(usage if options else usage[1:])]
    yield f"{level} {_title(context)}"
    yield f"`{' '.join([context.command_path, *usage])}`"
    yield inspect.cleandoc(command.help)
    yield _table(context, options)
    for subcommand in _below(context):
        yield from _section(subcommand, level + "#")


def _title(context):
    return f"`{context.command_path}`"


def _options(context):
    options = (each for each in context.command.params if isinstance(each, click.Option))
    return [each for each in options if not each.hidden]


def _calls_an_api(context):
    return {each.opts[0] for each in _options(context)} >= _SHARED


def _table(context, options):
    records = (each.get_help_record(context) for each in options)
    return table(("Option", "Meaning"), [(f"`{usage}`", meaning) for usage, meaning in records])
