"""What the server tells Prometheus. No label is ever a user's text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, summary: str, *labels: str) -> Counter:
            return Counter(f"referee_{name}", summary, labels, registry=registry)

        def gauge(name: str, summary: str) -> Gauge:
            return Gauge(f"referee_{name}", summary, registry=registry)

        def histogram(name: str, summary: str) -> Histogram:
            return Histogram(f"referee_{name}", summary, buckets=_SECONDS, registry=registry)

        self.calls = counter("calls", "Calls that have ended.", "method", "status")
        self.refusals = counter("refusals", "Moves that were refused.", "code")
        self.timeouts = counter("timeouts", "Clocks that ran out.")
        self.created = counter("matches_created", "Matches that this server created.")
        self.finished = counter("matches_finished", "Matches that ended on this server.")
        self.slow_readers = counter("slow_readers", "Streams that were cut off for not reading.")
        self.workers_lost = counter("workers_lost", "Worker processes that died or were killed.")
        self.live = gauge("matches_unfinished", "Unfinished matches in the database.")
        self.loaded = gauge("matches_in_memory", "Matches that this server holds in memory.")
        self.streams = gauge("streams", "Open streams and waiting calls.")
        self.workers = gauge("workers", "Worker processes that are running.")
        self.database_up = gauge("database_up", "Whether the last heartbeat was stored.")
        self.move_seconds = histogram("move_seconds", "From a move's arrival until it is durable. Counts moves.")
        self.commit_seconds = histogram("commit_seconds", "One commit of a batch of moves.")
