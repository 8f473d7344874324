"""Tells the files that hold keys or local state, whether or not git ignores them."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

_KEYS = (
    *(f"id_{kind}{end}" for kind in ("rsa", "dsa", "ecdsa", "ed25519") for end in ("", "_sk")),
    *(f"*.{kind}" for kind in ("p8", "p12", "pfx", "ppk", "jks", "keystore", "keytab", "kdbx")),
    *(f"secrets.{kind}" for kind in ("json", "toml", "yaml", "yml")),
    "credentials",
    "credentials.json",
    "credentials.csv",
    "*_credentials.csv",
    "*accesskeys.csv",
    "client_secret*.json",
    "kubeconfig",
    "*.kubeconfig",
)
_STATE = (
    "*.tfstate",
    "*.tfstate.*",
    "*.tfvars",
    "*.tfvars.json",
    "*.tfplan",
    "tfplan",
    *(f"*.{kind}{end}" for kind in ("db", "sqlite", "sqlite3") for end in ("", "-*")),
    "*.duckdb",
    "*.duckdb.wal",
)
# These names are also those of CA bundles and public keys, which workers need.
_KEYS_UNLESS_PUBLIC = ("*.pem", "*.key")
_PUBLIC = re.compile(rb"-----BEGIN [A-Z0-9 ]*(CERTIFICATE|PUBLIC KEY|CRL|PARAMETERS)")
# A line break must follow, as it is or escaped as in a service account's JSON.
_PRIVATE = re.compile(rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\r|\n|\\r|\\n)")
_SQLITE_HEADER = b"SQLite format 3\0"
_HEAD_BYTES = 64 * 1024


def holds_key(file: Path) -> bool:
    if _is_named(file, _KEYS):
        return True
    if _is_named(file, _KEYS_UNLESS_PUBLIC):
        content = file.read_bytes()
        return b"PRIVATE KEY" in content or not _PUBLIC.search(content)
    is_code = file.suffix in (".py", ".so")  # which may well parse keys, and so quote the line
    return not is_code and bool(_PRIVATE.search(_head(file, _HEAD_BYTES)))


def holds_state(file: Path) -> bool:
    return _is_named(file, _STATE) or _head(file, len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _is_named(file: Path, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(file.name.lower(), pattern) for pattern in patterns)


def _head(file: Path, size: int) -> bytes:
    with file.open("rb") as opened:
        return opened.read(size)
