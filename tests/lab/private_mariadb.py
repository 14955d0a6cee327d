"""A MariaDB server of a test's own, on a free port, so that it needs no turn in the lab."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.lab import install, mariadb, processes
from tests.lab.ports import free_port


class MariaDb:
    """Logins over TCP need a password. The tools here go through the socket, as the superuser."""

    def __init__(self, folder, certificates):
        self.folder, self.port = folder, free_port()
        self._socket = folder / "socket"
        self._process = None
        self._tls = {"ssl-cert": certificates.certificate, "ssl-key": certificates.key}
        shutil.copytree(mariadb.empty_data_folder(), folder / "data")
        self.login = ["--no-defaults", f"--socket={self._socket}"]

    def start(self, *, tls=True):
        settings = (self._tls if tls else {}) | {"port": self.port, "socket": self._socket, "bind_address": "127.0.0.1"}
        command = [install.program("mariadbd"), *mariadb.server_options(self.folder / "data"), "--debug-no-sync"]
        command += ["--innodb-flush-log-at-trx-commit=2", "--innodb-file-per-table=0", "--skip-name-resolve"]
        command += [f"--{name}={value}" for name, value in settings.items()]
        log = self.folder / "log"
        with log.open("w") as out:
            self._process = process = subprocess.Popen(command, stdout=out, stderr=out)
        processes.wait_until(lambda: "ready for connections" in log.read_text() or process.poll(), "MariaDB to start")
        assert process.poll() is None, log.read_text()

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def run(self, sql, database="hive"):
        return self.tool("mariadb", "-N", "--default-character-set=utf8mb4", database, stdin=sql.encode()).decode()

    def dump(self, path, *options, database="hive"):
        path.write_bytes(self.tool("mariadb-dump", *options, database))
        return path

    def tool(self, name, *args, stdin=b""):
        command = [install.program(name), *self.login, *args]
        done = subprocess.run(command, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout


@contextmanager
def private_mariadb(certificates):
    # The path of a socket may not be as long as those of pytest's temporary folders.
    with tempfile.TemporaryDirectory(prefix="mariadb-") as folder:
        server = MariaDb(Path(folder), certificates)
        try:
            server.start()
            yield server
        finally:
            server.stop()
