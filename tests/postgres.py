"""A real, throw-away PostgreSQL server. Import both fixtures: `from postgres import postgres, postgres_url`."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest


def binaries():
    """The folder of the newest installed server, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    return Path(initdb).parent if initdb else None


class Server:
    """Listens only on a socket in its own folder, so that several can run side by side."""

    def __init__(self, folder, syncs=True):
        self.folder, self.syncs = folder, syncs
        self._numbers = itertools.count()
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "--username=armwise", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def start(self):
        options = f"-c listen_addresses='' -c unix_socket_directories='{self.folder}'"
        options += f" -c fsync={self.syncs}"
        self._run("pg_ctl", "start", "--wait", "--timeout=110", "--log", self.folder / "log", "--options", options)

    def stop(self):
        """Stops as a crash would: with no checkpoint, and no goodbye to its clients."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database="postgres"):
        return f"postgresql://armwise@/{database}?host={quote(str(self.folder))}"

    def new_database(self, options=""):
        """The URL of an empty database."""
        import psycopg

        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _run(self, program, *arguments):
        line = [binaries() / program, "--pgdata", self.folder / "data", *arguments]
        done = subprocess.run(line, user=self.user, cwd=self.folder, capture_output=True, text=True, timeout=120)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")


@contextmanager
def running_server(syncs=True):
    # Not under pytest's own folder, which another user cannot enter and whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="armwise-pg-") as folder:
        server = Server(Path(folder), syncs)
        server.start()
        try:
            yield server
        finally:
            if (server.folder / "data" / "postmaster.pid").exists():
                server.stop()


@contextmanager
def pgbouncer(server):
    """A real PgBouncer in transaction mode, on loopback, where all clients share one backend. Yields its port."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if program is None:
        pytest.skip("needs PgBouncer")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    users, settings = server.folder / "users.txt", server.folder / "pgbouncer.ini"
    users.write_text('"armwise" ""\n')
    settings.write_text(
        f"[databases]\n* = host={server.folder}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
        f"unix_socket_dir =\nauth_type = trust\nauth_file = {users}\npool_mode = transaction\ndefault_pool_size = 1\n"
        f"logfile = {server.folder / 'pgbouncer.log'}\n"
    )
    log = server.folder / "pgbouncer.log"
    log.unlink(missing_ok=True)
    with subprocess.Popen([program, "--quiet", settings], user=server.user) as process:
        try:
            deadline = time.monotonic() + 30
            while not (log.exists() and "process up" in log.read_text()):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("PgBouncer did not start.")
                time.sleep(0.02)
            yield port
        finally:
            process.kill()


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason="needs the PostgreSQL driver")
    if binaries() is None:
        pytest.skip("needs PostgreSQL's server programs")
    with running_server(syncs=False) as server:  # Tests crash the server, never the machine, so no write is lost.
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()
