"""The `fanfold` command.

Each module here holds the commands of one subject, and is imported only when one of them is used
or listed. So each keeps slow imports inside its functions.
"""

from fanfold.cli.common.group import main

__all__ = ["main"]
