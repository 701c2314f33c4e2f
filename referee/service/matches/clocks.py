"""The clocks of one match. All times are milliseconds of server time, which stands still while no server is up."""

from collections.abc import Collection
from typing import Any

from referee.service.terms import TimeControl

# A built-in bot that is slow shows only that the server is busy. Its clock just ends a match that no server has in use.
_BUILT_IN_MS = 120_000


class Clocks:
    def __init__(self, control: TimeControl, seats: int, now: int, built_in: Collection[int] = ()) -> None:
        self.control = control
        self._built_in = built_in
        self.playing = False
        self.banks = [control.bank_ms] * seats
        # Since when each seat has been waited on, if it is.
        self.asked: list[int | None] = [now] * seats
        # When a seat last did something itself. A default move does not count.
        self.active_at = now
        # The end of a pause. The times above have been put off by the whole of it already.
        self.resume_at: int | None = None

    def pause(self, since: int, until: int) -> None:
        """Charge nobody for this span, which may reach into the future."""
        if self.resume_at is not None:
            since, until = max(since, self.resume_at), max(until, self.resume_at)
        self.asked = [None if asked is None else asked + max(0, until - max(since, asked)) for asked in self.asked]
        self.active_at += max(0, until - max(since, self.active_at))
        self.resume_at = until

    def advance(self, now: int, actor: int | None, waiting: Collection[int], playing: bool) -> None:
        """`actor` has done what it was waited on for, and `waiting` are the seats that are waited on now."""
        if self.resume_at is not None and self.resume_at > now:
            now = self.resume_at
        else:
            self.resume_at = None
        for seat, since in enumerate(self.asked):
            if since is not None and (seat == actor or seat not in waiting):
                if self.playing and self.control.bank_ms:
                    self.banks[seat] = self.bank(seat, now) + self.control.increment_ms
                self.asked[seat] = since = None
            if since is None and seat in waiting:
                self.asked[seat] = now
        self.playing = playing

    def allowance(self, seat: int) -> int | None:
        """How long the seat may take over what it is asked now."""
        control = self.control
        if seat in self._built_in:
            return max(_BUILT_IN_MS, control.seating_ms, control.decision_ms, self.banks[seat])
        if not self.playing:
            return control.seating_ms or None
        if not control.bank_ms:
            return control.decision_ms or None
        return min(self.banks[seat], control.decision_ms or self.banks[seat])

    def used(self, seat: int, now: int) -> int:
        since = self.asked[seat]
        if self.resume_at is not None:
            now = max(now, self.resume_at)
        # After a crash, server time goes on from the last heartbeat, which may lie just before the last move.
        return 0 if since is None else max(0, now - since)

    def bank(self, seat: int, now: int) -> int:
        return max(0, self.banks[seat] - min(self.used(seat, now), self.allowance(seat) or 0))

    def deadlines(self) -> list[tuple[int, int]]:
        """The time and the seat of each running clock, earliest first."""
        return sorted(
            (since + allowance, seat)
            for seat, since in enumerate(self.asked)
            if since is not None and (allowance := self.allowance(seat)) is not None
        )

    def due(self, abandon_ms: int) -> int:
        """When the server must step in if nothing happens until then."""
        deadlines = self.deadlines()
        return deadlines[0][0] if deadlines else self.active_at + abandon_ms

    def save(self) -> list[Any]:
        return [self.playing, self.banks, self.asked, self.active_at]

    def restore(self, saved: list[Any]) -> None:
        self.playing, self.banks, self.asked, self.active_at = saved
