"""A throwaway PostgreSQL on loopback. `python -m tests.servers PORT` keeps one running until it is told to stop."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.sites import wait_until

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
POSTGRES_PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port):
    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(answers)


@contextmanager
def pooler(url, mode):
    """PgBouncer in front of a database."""
    target, port = urlsplit(url), free_port()
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(
            f"[databases]\n* = host={target.hostname} port={target.port} user={target.username}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nauth_type = any\npool_mode = {mode}\nunix_socket_dir =\n"
        )
        file.flush()
        os.chmod(file.name, 0o644)
        with subprocess.Popen([PGBOUNCER, "-q", file.name], user="postgres" if os.geteuid() == 0 else None) as process:
            try:
                wait_for_port(port)
                yield f"postgresql://{target.username}@127.0.0.1:{port}{target.path}"
            finally:
                process.kill()


class Cluster:
    def __init__(self, port=None):
        self.port = port or free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._folder = tempfile.mkdtemp()
        self._user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)

    def __enter__(self):
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self._folder} -F")

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "fast")

    def _run(self, program, *words):
        command = [POSTGRES_PROGRAMS / program, "-D", "data", *words]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Cluster(int(sys.argv[1])):
        signal.pause()
