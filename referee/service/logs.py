"""The server's own log: one JSON object a line on stderr. It never holds a token, a seed, a move or a card."""

import logging
import os
import secrets
from contextlib import suppress
from typing import Any

import grpc
import structlog

from referee.service.database import DatabaseError
from referee.service.statuses import ServiceError, trace_of

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class _Stderr:
    def _write(self, line: str) -> None:
        # A full disk or a closed pipe loses the line, and must not stop a match.
        with suppress(OSError):
            os.write(2, line.encode() + b"\n")

    debug = info = warning = error = critical = _write


class _Relay(logging.Handler):
    """Takes what gRPC and asyncio log."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, grpc.aio.InternalError):
            return  # The client left, or its deadline passed, just as its answer was being sent.
        summary = str(record.msg).partition("\n")[0]
        log.warning("library_warning", logger=record.name, text=summary, trace=error and trace_of(error))


def configure(level: str) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso", utc=True, key="time"),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[level.upper()]),
        logger_factory=lambda: _Stderr(),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_Relay()], force=True)


def reported(error: Exception, **where: Any) -> ServiceError:
    """Log what the operator should know of a failure, and give what a client may be told."""
    if isinstance(error, DatabaseError):
        log.warning("database_failed", cause=error.cause, **where)
    if isinstance(error, ServiceError):
        return error
    incident = secrets.token_hex(6)
    log.error("internal_error", incident=incident, trace=trace_of(error), **where)
    return ServiceError(f"The server failed. Its log has the details under the incident {incident}.")
