"""`referee serve`: run the service, over gRPC and for browsers."""

import argparse
import asyncio
import os
import signal
import sys
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from referee.cli.arguments import organiser_key, whole_number
from referee.cli.server_files import key_file_of
from referee.process_limits import allow_many_files
from referee.processes import at_end_of_input
from referee.service import logs
from referee.service.server import serving
from referee.service.settings import Guests, Limits, Settings
from referee.service.workers.main import collect_garbage_rarely

_LEVELS = ("debug", "info", "warning", "error")
_SWITCH = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Each flag can also be set in the environment: --key-file as REFEREE_KEY_FILE, and so on. "
        "REFEREE_ORGANISER_KEY may hold the organiser key itself."
    )

    def add(group: Any, name: str, summary: str, default: str | None = None, **more: Any) -> None:
        # argparse checks a default that is text just as it checks a flag's value.
        given = os.environ.get(f"REFEREE_{name.upper()}") or default
        summary += "" if default is None else f" (default {default})"
        group.add_argument(f"--{name.replace('_', '-')}", default=given, help=summary, **more)

    def switch(name: str, summary: str) -> None:
        add(parser, name, summary, nargs="?", const=True, type=_on_or_off, metavar="on|off")

    add(parser, "listen", "where to listen; port 0 picks a free one", Settings.listen, metavar="HOST:PORT")
    add(parser, "http", "also serve the web app and the Connect protocol here", metavar="HOST:PORT")
    add(parser, "http_names", "the host names that browsers know the server by", type=_listed, metavar="NAME,...")
    add(
        parser,
        "http_proxies",
        "addresses or networks of proxies, whose X-Forwarded-For is believed",
        type=_listed,
        metavar="ADDRESS,...",
    )
    add(
        parser,
        "guests",
        "which rules may be played without the organiser key",
        "none",
        type=_guests,
        metavar="none|bundled|uploads",
    )
    add(parser, "translations", "folders of .po files to offer to players", type=_folders, metavar="FOLDERS")
    add(parser, "db", "a SQLite file or a postgresql:// URL", "referee.db", metavar="PATH_OR_URL")
    add(
        parser,
        "key_file",
        "the server's key, made if missing (default: beside the database)",
        type=Path,
        metavar="FILE",
    )
    add(parser, "organiser_key_file", "holds the key for creating matches", type=Path, metavar="FILE")
    add(parser, "tls_cert", "the certificate chain, as PEM", type=Path, metavar="FILE")
    add(parser, "tls_key", "the certificate's key, as PEM", type=Path, metavar="FILE")
    switch("allow_plaintext", "do without TLS on an address other than loopback")
    switch("search", "offer SearchService to seats")
    add(parser, "metrics", "serve Prometheus metrics here", metavar="HOST:PORT")
    add(parser, "log_level", f"one of {', '.join(_LEVELS)}", "info", type=_level, metavar="LEVEL")
    switch("stop_with_stdin", "stop when stdin ends, as it does when a parent process dies")
    limits = parser.add_argument_group("limits")
    for limit in fields(Limits):
        add(
            limits,
            limit.name,
            limit.metadata["summary"],
            str(limit.default),
            type=whole_number(1, 2**31 - 1),
            metavar="N",
        )


def run(args: argparse.Namespace) -> int:
    settings = Settings(
        db=args.db,
        key_file=key_file_of(args),
        listen=args.listen,
        organiser_key=organiser_key(args.organiser_key_file),
        tls_cert=args.tls_cert,
        tls_key=args.tls_key,
        allow_plaintext=bool(args.allow_plaintext),
        metrics=args.metrics,
        search=bool(args.search),
        limits=Limits(**{limit.name: getattr(args, limit.name) for limit in fields(Limits)}),
        http=args.http,
        http_names=args.http_names or (),
        http_proxies=args.http_proxies or (),
        guests=args.guests,
        translations=args.translations or (),
    )
    allow_many_files()
    collect_garbage_rarely()
    with logs.configured(args.log_level), asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(_serve(settings, bool(args.stop_with_stdin)))
    return 0


def new_loop() -> asyncio.AbstractEventLoop:
    """Each move wakes tasks many times, and uvloop does that for less. It is not made for Windows."""
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    # It starts a worker by `fork`, for which gRPC would stop all its threads, though the child never uses gRPC.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    return uvloop.new_event_loop()


async def _serve(settings: Settings, stop_with_stdin: bool) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def ask_to_stop(*_: object) -> None:
        with suppress(RuntimeError):  # It has stopped already.
            loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, ask_to_stop)
    # If the loop's socket cannot take the news of a signal, the loop is being woken anyway. On Windows asyncio warns.
    signal.set_wakeup_fd(signal.set_wakeup_fd(-1), warn_on_full_buffer=False)
    if stop_with_stdin:
        at_end_of_input(ask_to_stop)
    urls: list[str] = []
    async with serving(settings, urls.append) as address:
        print(f"listening on {address}", *(f"web on {url}" for url in urls), sep="\n", flush=True)
        await stop.wait()


def _on_or_off(text: str) -> bool:
    if text.lower() not in _SWITCH:
        raise argparse.ArgumentTypeError(f"{text!r} is neither on nor off")
    return _SWITCH[text.lower()]


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def _folders(text: str) -> tuple[Path, ...]:
    """They are set apart as in PATH."""
    folders = tuple(map(Path, text.split(os.pathsep)))
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise argparse.ArgumentTypeError(f"there is no folder {missing[0]}")
    return folders


def _guests(text: str) -> Guests:
    if text.upper() not in Guests.__members__:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of none, bundled, uploads")
    return Guests[text.upper()]


def _level(text: str) -> str:
    if text.lower() not in _LEVELS:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(_LEVELS)}")
    return text
