"""A PostgreSQL server for the tests. Run as a program, it installs one if none is found."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

SETTING = "FANFOLD_POSTGRES"
MISSING = f"PostgreSQL's server is missing: install it, or set {SETTING} to its folder of programs."
IS_ROOT = os.geteuid() == 0


def find() -> Path | None:
    """The folder with the server's programs: the setting, one on PATH, or Debian's."""
    chosen = os.environ.get(SETTING)
    usual = [*os.get_exec_path(), *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    for folder in map(Path, [chosen] if chosen else usual):
        # A package of clients may have `initdb` without the server.
        if all(shutil.which(folder / name) for name in ("postgres", "initdb", "pg_ctl")):
            return folder
    return None


@contextmanager
def serve() -> Iterator[dict[str, object]]:
    """Runs a new server on loopback, and gives its login in the form of an RDS secret."""
    if (programs := find()) is None:
        raise RuntimeError(f"{MISSING} `make postgres` installs Debian's.")
    user = "nobody" if IS_ROOT else None  # the server refuses to run as root
    password = secrets.token_hex()
    # Not in pytest's folder, nor root's own TMPDIR, which that user may be unable to enter.
    with TemporaryDirectory(prefix="fanfold-postgres-", dir="/tmp" if user else None) as folder:

        def run(program: str, *arguments: str) -> None:
            command = [programs / program, "--pgdata=data", *arguments]
            environment = {"PATH": os.defpath, "LC_ALL": "C"}
            subprocess.run(command, cwd=folder, env=environment, user=user, check=True)

        Path(folder, "password").write_text(password)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        login = ["--username=tests", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", "--no-sync", "--encoding=UTF8", *login)
        port = _free_port()
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        try:
            yield {"host": "127.0.0.1", "port": port, "username": "tests", "password": password}
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def main() -> str | None:
    if find():
        return None
    if os.environ.get(SETTING):
        return f"{SETTING} does not name a folder with PostgreSQL's server."
    rights = [] if IS_ROOT else ["sudo", "--non-interactive"]
    if shutil.which("apt-get") and (IS_ROOT or shutil.which("sudo")):
        install = ["install", "-qq", "--yes", "--no-install-recommends", "postgresql"]
        for arguments in (["update", "-qq"], install):
            print(*(command := [*rights, "apt-get", *arguments]), flush=True)
            subprocess.run(command, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
    return None if find() else MISSING


if __name__ == "__main__":
    sys.exit(main())
