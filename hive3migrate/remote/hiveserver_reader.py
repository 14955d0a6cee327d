"""Statements that only read, and so can be repeated when the server goes away and comes back."""

import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from hive3migrate.common.access import Access
from hive3migrate.common.errors import UserError
from hive3migrate.remote.hiveserver import ConnectionLost, HiveError, Row, Session, TimedOut, connect

# HiveServer2 is up, but the metastore or its database is not, or it is shutting down: no fault of the statement's.
_OUTAGE = re.compile(
    r"TTransportException|Could not connect to meta ?store|Unable to instantiate \S*MetaStoreClient|ConnectException"
    r"|SocketTimeoutException|JDO\w*DataStoreException|Communications link failure|Unable to open a test connection"
    r"|Unable to get jdbc connection|Error communicating with the metastore|Unable to connect to transaction database"
    r"|background threadpool cannot accept|Cannot modify .* while shutting down|Filesystem closed"
    r"|cancelled on the server"
)
_LONGEST_PAUSE = 30.0


class Reader:
    """Gives each thread a session of its own, and opens it again, with back-off, when it is lost."""

    def __init__(self, url: str, access: Access, *, setup: Sequence[str] = ()) -> None:
        """`setup` is run in each new session; a server may refuse any of it."""
        self._url, self._access, self._setup = url, access, setup
        self._sessions: dict[int, Session] = {}
        self._stopped = threading.Event()
        self.version = self._session().version  # A server that was never there is not waited for.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for session in self._sessions.values():
            session.close()

    def stop(self) -> None:
        """Make every thread give up at its next statement or pause."""
        self._stopped.set()

    def rows(self, sql: str, *, database: str | None = None) -> list[Row]:
        """`database`, quoted, is made current first. A statement that outlasts the time limit is tried twice."""
        failures = timeouts = 0
        while True:
            if self._stopped.is_set():
                raise ConnectionLost("The scan was stopped. Run it again to resume.")
            session = None
            try:
                session = self._session()
                if database:
                    session.execute(f"USE {database}")
                return session.rows(sql)
            except UserError as error:
                if not isinstance(error, ConnectionLost) and not _OUTAGE.search(str(error)):
                    raise
                if lost := self._sessions.pop(threading.get_ident(), None):
                    lost.close()
                timeouts += session is not None and isinstance(error, TimedOut)
                if timeouts == 2:
                    raise
                if failures >= self._access.retries:
                    raise _outage(error) from None
                self._stopped.wait(min(2.0**failures, _LONGEST_PAUSE))
                failures += 1

    def _session(self) -> Session:
        thread = threading.get_ident()
        if thread not in self._sessions:
            self._sessions[thread] = session = connect(self._url, self._access)
            for statement in self._setup:
                with suppress(HiveError):
                    session.execute(statement)
        return self._sessions[thread]


def _outage(error: UserError) -> ConnectionLost:
    if isinstance(error, HiveError):
        return ConnectionLost(
            f"HiveServer2 cannot serve now: {error.message}. Check its metastore, and run this again."
        )
    return ConnectionLost(str(error))
