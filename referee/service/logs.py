"""The server's own log: one JSON object a line on stderr. It never holds a token, a seed, a move or a card."""

import faulthandler
import logging
import os
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import structlog

from referee.service.failures import DatabaseError, ServiceError, Unavailable, trace_of

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class _Output:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def _write(self, line: str) -> None:
        # A full disk or a closed pipe loses the line, and must not stop a match.
        with suppress(OSError):
            os.write(self._descriptor, line.encode() + b"\n")

    debug = info = warning = error = critical = _write


class _Relay(logging.Handler):
    """Turns what libraries log, such as gRPC and asyncio, into entries."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        summary = str(record.msg).partition("\n")[0]
        log.warning("library_warning", logger=record.name, text=summary, trace=error and trace_of(error))


@contextmanager
def configured(level: str) -> Iterator[None]:
    """Keep stderr for the log. gRPC's core writes to it directly, and such lines become entries too."""
    stderr = os.dup(2)
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso", utc=True, key="time"),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[level.upper()]),
        logger_factory=lambda: _Output(stderr),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_Relay()], force=True)
    # A process that crashes cannot relay its own traceback, so that is written directly.
    faulthandler.enable(stderr, all_threads=False)
    source, sink = os.pipe()
    # In a flood, lines are lost rather than the server held up.
    if sys.platform != "win32" or sys.version_info >= (3, 12):
        os.set_blocking(sink, False)
    os.dup2(sink, 2)
    os.close(sink)
    relay = threading.Thread(target=_relay_lines, args=(source,), name="stderr", daemon=True)
    relay.start()
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        relay.join(1)


def _relay_lines(source: int) -> None:
    with open(source, encoding="utf-8", errors="replace") as lines:
        for line in filter(None, map(str.strip, lines)):
            log.warning("library_warning", logger="stderr", text=line)


def reported(error: Exception, **where: Any) -> ServiceError:
    """Log what the operator should know of a failure, and give what a client may be told."""
    if isinstance(error, DatabaseError):
        log.warning("database_failed", cause=error.cause, **where)
    if isinstance(error, ServiceError):
        return error
    if isinstance(error, (MemoryError, OSError)):
        log.error("system_refused", cause=getattr(error, "strerror", "out of memory"), trace=trace_of(error), **where)
        return Unavailable("The server's machine refused it memory or a file. Try again.")
    incident = secrets.token_hex(6)
    log.error("internal_error", incident=incident, trace=trace_of(error), **where)
    return ServiceError(f"The server failed. Its log has the details under the incident {incident}.")
