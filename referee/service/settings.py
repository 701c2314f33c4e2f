"""What an operator can set."""

from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from referee.process_limits import CAVEAT


def _limit(default: int, summary: str) -> int:
    return field(default=default, metadata={"summary": summary})


@dataclass(frozen=True)
class Limits:
    """Each is also a flag of `referee serve`, an environment variable, and an entry of `GetServer`."""

    message_bytes: int = _limit(4 * 2**20, "the size of one request")
    matches: int = _limit(10_000, "unfinished matches in the database")
    streams: int = _limit(25_000, "open streams and waiting calls on this server")
    streams_per_seat: int = _limit(8, "open streams, waiting calls and searches of one seat")
    spectators: int = _limit(100, "open streams and waiting calls on one spectator or organiser token")
    backlog_bytes: int = _limit(2**20, "updates queued for one stream before it is cut off")
    requests_per_second: int = _limit(200, "requests on one token, or from one address without a good token")
    organiser_requests_per_second: int = _limit(2_000, "requests that need the organiser key")
    guest_requests_per_minute: int = _limit(60, "requests as a guest, rematches and replay pages, from one address")
    upload_megabytes: int = _limit(1_024, "all uploaded rule files in the database")
    upload_queue: int = _limit(16, "uploads that are being compiled or wait for it")
    workers: int = _limit(8, "processes that play uploaded rules")
    spare_workers: int = _limit(3, "processes that share the bundled rules' matches of a busy server")
    worker_megabytes: int = _limit(1_024, f"the memory of one worker process{CAVEAT}")
    worker_seconds: int = _limit(30, f"processor time for one job in a worker, such as a compile{CAVEAT}")
    idle_seconds: int = _limit(60, "how long an unused match, world or worker stays in memory")
    abandon_seconds: int = _limit(3_600, "how long a match lasts in which no seat does anything")
    heartbeat_seconds: int = _limit(5, "silence on a stream before a heartbeat")
    search_workers: int = _limit(2, "processes that search")
    searches_per_second: int = _limit(2_000, "search requests of one seat")
    worlds: int = _limit(256, "worlds of one seat; one more drops the one least recently used")
    rollout_moves: int = _limit(200_000, "moves in one rollout request")
    events: int = _limit(100, "unfinished events in the database")
    practices_at_once: int = _limit(2, "unfinished practice matches of one entrant")
    practices_per_hour: int = _limit(120, "practice matches that one entrant asks for in an hour")
    bot_workers: int = _limit(1, "processes that think for the built-in bots")


class Guests(IntEnum):
    """What a caller without the organiser key may do. Each allows more than the last, and has its number in the API."""

    NONE = 1
    BUNDLED = 2
    UPLOADS = 3


def share(limit: int, for_guest: bool) -> int:
    """Guests can fill only half of what the server has room for, so that they cannot keep the organiser out."""
    return (limit + 1) // 2 if for_guest else limit


@dataclass(frozen=True)
class Settings:
    db: str
    key_file: Path
    listen: str = "127.0.0.1:50051"
    organiser_key: str | None = field(default=None, repr=False)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    allow_plaintext: bool = False
    metrics: str | None = None
    search: bool = False
    limits: Limits = field(default_factory=Limits)
    http: str | None = None
    http_names: tuple[str, ...] = ()
    # Addresses and networks whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed.
    http_proxies: tuple[str, ...] = ()
    guests: Guests = Guests.NONE
    # Folders with catalogues, which anybody may read.
    translations: tuple[Path, ...] = ()
