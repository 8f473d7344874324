"""The names that a listing leaves out, because what they hold is a copy or is not data."""

import re

# Known names only. Hadoop leaves out all that start with `_`, which would lose `_2027.csv`.
_HIDDEN = re.compile(
    r"""
      \..*
    # Hadoop, Spark, Databricks, Delta Lake and Athena
    | _temporary | __magic(_job-.*)? | .*\._COPYING_ | .*_\$folder\$
    | _SUCCESS(\.crc)? | _(started|committed)_(vacuum)?\d+
    | _(common_|spark_)?metadata | _delta_log | _symlink_format_manifest | .*\.csv\.metadata
    # File managers and file systems
    | __MACOSX | Thumbs\.db | [Dd]esktop\.ini | \$RECYCLE\.BIN | @eaDir | lost\+found
    # Office's locks, editors' backups, unfinished downloads and Python's bytecode
    | ~\$.* | .*~ | \#.*\# | .*\.crdownload | __pycache__
    """,
    re.VERBOSE | re.DOTALL,
)


def is_hidden(name: str) -> bool:
    """Whether a file or a folder of this name is hidden, or is a tool's side file."""
    return _HIDDEN.fullmatch(name) is not None
