"""What the commands for somebody else's server share: its address, the token, and the connection."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from referee.client.hosting import client_errors
from referee.errors import UsageError
from referee.processes import shell_line
from referee.v1.referee_pb2 import GetServerRequest
from referee_client import Connection, Report

_FIRST_PATIENCE, _PATIENCE = 3, 600


def add_server(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--server",
        default=os.environ.get("REFEREE_ADDRESS") or "127.0.0.1:50051",
        metavar="HOST:PORT",
        help="one address, or several with commas (default REFEREE_ADDRESS, or 127.0.0.1:50051)",
    )
    parser.add_argument(
        "--tls-roots",
        default=os.environ.get("REFEREE_TLS_ROOTS"),
        metavar="FILE",
        help="use TLS, and trust these PEM certificates, or with `system`, the usual ones (or set REFEREE_TLS_ROOTS)",
    )


def add_entrant(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("token", metavar="TOKEN", nargs="?", help="the entrant's token (or set REFEREE_TOKEN)")
    add_server(parser)


def entrant_token(args: argparse.Namespace) -> str:
    return token_of(args.token or os.environ.get("REFEREE_TOKEN"), "the TOKEN that `referee signup` printed")


def add_kept(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kept", type=Path, metavar="FOLDER", help="where heads and receipts go (default REFEREE_KEPT, or kept)"
    )


def token_of(text: str | None, wanted: str) -> str:
    if not (token := (text or "").strip()):
        raise UsageError(f"give {wanted}")
    if not token.isascii():
        raise UsageError("this is not a token: a token is plain ASCII")
    return token


@contextmanager
def connected(
    args: argparse.Namespace, organiser_key: str | None = None, first_patience: float | None = None
) -> Iterator[Connection]:
    """A wrong address is told at once, but a server that has answered is worth waiting for."""
    first_patience = first_patience or _FIRST_PATIENCE
    with (
        client_errors(),
        Connection(args.server, tls_roots=args.tls_roots, organiser_key=organiser_key, patience=first_patience) as way,
    ):
        way.call(lambda stub: stub.GetServer, GetServerRequest())
        way.patience = _PATIENCE
        yield way


def bot_settings(args: argparse.Namespace) -> dict[str, str]:
    """What a bot command needs to reach the same server."""
    return {"REFEREE_ADDRESS": args.server, "REFEREE_TLS_ROOTS": args.tls_roots or ""}


def command_line(args: argparse.Namespace, command: str, token: str, *flags: str) -> str:
    tls = ["--tls-roots", args.tls_roots] if args.tls_roots else []
    return shell_line(["referee", command, token, "--server", args.server, *tls, *flags])


def report_document(report: Report) -> dict[str, Any]:
    return {name: value for name, value in asdict(report).items() if name != "seat_token"}
