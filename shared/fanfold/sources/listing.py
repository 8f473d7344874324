"""Lists the files below a folder, on disk or in S3, in an order that a retry can rely on."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from pydantic import BaseModel

from fanfold.sdk.errors import PermanentError
from fanfold.sources import cursors, disk, s3
from fanfold.sources.hidden import is_hidden
from fanfold.sources.not_found import has_wildcard, missing
from fanfold.sources.objects import Location, locate


class _Listed(BaseModel):
    after: str


def list_objects(
    url: Location,
    *,
    match: str = "*",
    hidden: bool = False,
    missing_ok: bool = False,
    ctx: cursors.Checkpoints | None = None,
) -> Iterator[str]:
    """The absolute path or `s3://` URL of every file at or below `url`, in sorted order.

    Args:
        url: A folder or a file, by its whole name.
        match: A shell pattern for the file's own name, such as `"*.csv"`.
        hidden: True to list hidden files too, and tools' side files such as `_temporary/`.
        missing_ok: True to list nothing if `url` does not exist. In S3, an emptied folder does not.
        ctx: The splitter's context, so that a retry carries on after the last finished file.
    """
    root = locate(url)
    if not isinstance(match, str) or re.search(r"\{.*,.*\}", match):
        raise PermanentError(f"match={match!r} is not one pattern: list once for each of them.")
    if not match or "/" in match:
        raise PermanentError(
            f"match={match!r} fits no file: it is a pattern for a file's own name, with no folder."
        )
    resumed = cursors.claim(ctx, _Listed)
    saver = cursors.Saver(ctx)
    after = resumed.after if resumed else ""

    def is_shown(name: str) -> bool:
        return hidden or not is_hidden(name)

    remote = root.startswith(s3.SCHEME)
    files = (s3.listing if remote else disk.listing)(root, after, is_shown)
    if files is None:
        if missing_ok and not has_wildcard(root):
            return
        raise missing(root)
    # As in a shell, the pattern `.*` asks for hidden files.
    asks_for_hidden = is_hidden(match)
    for found in files:
        name = os.path.basename(found)
        if fnmatchcase(name, match) and (is_shown(name) or asks_for_hidden or found == root):
            if not remote and os.path.islink(found) and not os.path.exists(found):
                raise PermanentError(f"{found} is a link to something that does not exist.")
            yield found
            saver.save(_Listed(after=found))
