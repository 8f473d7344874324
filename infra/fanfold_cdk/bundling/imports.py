"""Finds the project's modules that an app imports, including those that a worker imports late."""

import ast
from collections.abc import Iterable, Iterator
from importlib.machinery import all_suffixes
from pathlib import Path


def imported_files(starts: Iterable[Path], import_root: Path) -> set[Path]:
    """`starts`, and every module under `import_root` that they cannot do without."""
    found: set[Path] = set()
    waiting = list(starts)
    while waiting:
        if (file := waiting.pop()) in found:
            continue
        found.add(file)
        for statement in _imports_in(file):
            waiting += _files_of(statement, file, import_root)
    return found


def _imports_in(file: Path) -> Iterator[ast.Import | ast.ImportFrom]:
    try:
        waiting: list[ast.AST] = [ast.parse(file.read_bytes())]
    except (SyntaxError, ValueError):  # an extension module, or source for a newer Python
        return
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node
        elif not _is_optional(node):
            waiting += ast.iter_child_nodes(node)


def _is_optional(node: ast.AST) -> bool:
    """Whether it is a block that a Lambda does not run, or whose imports may fail."""
    if isinstance(node, ast.If):
        return any(word in ast.unparse(node.test) for word in ("TYPE_CHECKING", "__main__"))
    if isinstance(node, ast.Try):
        guards = [ast.unparse(handler.type) for handler in node.handlers if handler.type]
    elif isinstance(node, ast.With):  # `with suppress(ImportError)`
        guards = [ast.unparse(item) for item in node.items]
    else:
        return False
    return any("ImportError" in guard or "ModuleNotFoundError" in guard for guard in guards)


def _files_of(statement: ast.Import | ast.ImportFrom, file: Path, root: Path) -> Iterator[Path]:
    names = [alias.name for alias in statement.names]
    if isinstance(statement, ast.ImportFrom):
        names = [f"{statement.module}.{name}" if statement.module else name for name in names]
        if statement.level:
            root = file.parents[min(statement.level, len(file.parents)) - 1]
    for name in names:
        folder = root
        for part in name.split("."):
            forms = [f"{part}/__init__.py", *(part + suffix for suffix in all_suffixes())]
            yield from (folder / form for form in forms if (folder / form).is_file())
            folder /= part
