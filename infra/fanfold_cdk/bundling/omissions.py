"""Tells the user what was left out."""

from collections.abc import Sequence
from pathlib import Path

from fanfold_cdk.bundling.selection import Reason, Selection

_MOST_NAMED = 10  # for each reason


def summary(
    selection: Selection, untold: Sequence[Reason] = (Reason.CLUTTER, Reason.EXCLUDED)
) -> str:
    """Such as "deploy.pem (keys); inbox/, notes.txt (ignored by git)". Empty if there is none."""
    groups = []
    for reason in Reason:
        paths = [path for path, why in selection.left_out.items() if why is reason]
        if paths and reason not in untold:
            groups.append(f"{_listed(selection.root, paths)} ({reason.value})")
    return "; ".join(groups)


def _listed(root: Path, paths: Sequence[Path]) -> str:
    # Modules come first, since they are the likeliest to be missed.
    named = sorted(paths, key=lambda path: (path.suffix != ".py", len(path.parts), path))
    names = [path.as_posix() + ("/" if (root / path).is_dir() else "") for path in named]
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
