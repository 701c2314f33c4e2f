"""One event on this server. Changes queue here, and those that come during one step share the next."""

import asyncio
import secrets
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from referee.service.context import Context
from referee.service.events import presence
from referee.service.events.presence import Attendees, Present
from referee.service.events.record import EventRecord
from referee.service.events.step import Ending, Step
from referee.service.failures import DatabaseError, ServiceError
from referee.service.logs import log, reported
from referee.service.storage import event_queries as queries
from referee.service.storage.event_queries import StoredEvent
from referee.service.storage.journal import WriteConflict
from referee.service.storage.store import BATCH, Store
from referee.v1.event_pb2 import EventPhase

T = TypeVar("T")

_LINES_AT_ONCE = 250
# A step looks at every entrant, so after each the next one waits this long, and takes whatever has come by then.
_REST_SECONDS = 0.01
# Any entrant can cause steps that change nothing, so such a one is followed by a rest of so many times its cost.
_IDLE_REST = 10
# After a failure the ledger is read again, which the regular steps put off for this long.
_RETRY_SECONDS = 2
# How long other servers believe what this one has said of its attendees. It says so again every second.
_PRESENCE_MS = 5_000


class _Failed(NamedTuple):
    error: Exception


class LiveEvent:
    def __init__(self, context: Context, stored: StoredEvent) -> None:
        # As of the last step, and `present` across all servers.
        self.stored = stored
        self.present: Present = {}
        self.attendees = Attendees()
        self.stepped_at = 0.0
        self._failed_at = float("-inf")
        self._rest = _REST_SECONDS
        self.used_at = time.monotonic()
        self._context = context
        self._server = secrets.token_hex(8)
        self._record: EventRecord | None = None
        self._endings: list[tuple[Ending, asyncio.Future[Any]]] = []
        self._works: list[tuple[Callable[[Step], Any], asyncio.Future[Any]]] = []
        self._wanted = False
        self._stepping: asyncio.Task[None] | None = None

    @property
    def is_ready(self) -> bool:
        """For a step that nobody waits for."""
        return self._stepping is None and time.monotonic() - self._failed_at > _RETRY_SECONDS

    def change(self, work: Callable[[Step], T]) -> asyncio.Future[T]:
        """Do the work in the next step. Its answer comes once that is durable."""
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._works.append((work, answer))
        self.step_soon()
        return answer

    def end_match(self, ending: Ending) -> asyncio.Future[None]:
        """It fails with WriteConflict if another server has stored that entry of the match."""
        answer: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._endings.append((ending, answer))
        self.step_soon()
        return answer

    def step_soon(self) -> None:
        self._wanted = True
        if self._stepping is None:
            self._stepping = self._context.tasks.spawn(self._keep_stepping())

    async def _keep_stepping(self) -> None:
        while self._wanted or self._endings or self._works:
            endings, self._endings = self._endings[:BATCH], self._endings[BATCH:]
            works, self._works = self._works[:BATCH], self._works[BATCH:]
            self._wanted = False
            try:
                answers = await self._step([ending for ending, _ in endings], [work for work, _ in works])
            except Exception as error:
                self._record, self._failed_at = None, time.monotonic()
                # `Health` reports the database's trouble, once.
                failure = error if isinstance(error, DatabaseError) else reported(error, event_id=self.stored.id)
                answers = [_Failed(failure)] * (len(endings) + len(works))
            for (_, waiter), answer in zip([*endings, *works], answers, strict=True):
                if waiter.cancelled():
                    continue
                if isinstance(answer, _Failed):
                    waiter.set_exception(answer.error)
                else:
                    waiter.set_result(answer)
            self.stepped_at = time.monotonic()
            await asyncio.sleep(self._rest)
        self._stepping = None

    async def _step(self, endings: list[Ending], works: list[Callable[[Step], Any]]) -> list[Any]:
        context, before = self._context, self.stored
        record = self._record = self._record or await self._load()
        here = self.attendees.present()

        def transact(store: Store) -> tuple[Step, StoredEvent, list[Any]]:
            began = time.thread_time()
            with store.database.transaction():
                step = Step(context, store, before.id, record)
                step.present = self._everybody(store, here)
                conflicts = step.end_matches(endings) if endings else set()
                answers = [_Failed(WriteConflict()) if entry.key in conflicts else None for entry, _ in endings]
                answers += [_answer(work, step) for work in works]
                after = step.finish()
                if after.progress.last_practice != before.progress.last_practice:
                    record.concerned.update(queries.practising(store, after.key, before.progress.last_practice))
            self._rest = max(_REST_SECONDS, _IDLE_REST * (time.thread_time() - began) if after is step.event else 0)
            return step, after, answers

        step, self.stored, answers = await context.journal.write(transact)
        self.present = step.present
        self._wanted |= step.has_more and not context.stopping
        self._announce(step, before)
        return answers

    def _everybody(self, store: Store, here: Present) -> Present:
        if not store.database.shared:
            return here
        ours = presence.to_json(here) if here else None
        return presence.merged(here, queries.share_presence(store, self.stored.key, self._server, ours, _PRESENCE_MS))

    def _announce(self, step: Step, before: StoredEvent) -> None:
        old, new = before.progress, self.stored.progress
        self.attendees.wake(step.record.concerned if (old.phase, old.round) == (new.phase, new.round) else None)
        step.record.concerned.clear()
        for terms in step.created:
            self._context.metrics.created.inc()
            log.info("match_created", match=terms.id, game=terms.game, rules_hash=terms.rules_hash, event_id=before.id)
        if (step.event.progress.phase, step.event.progress.round) != (new.phase, new.round):
            phase = EventPhase.Name(EventPhase.ValueType(new.phase)).removeprefix("EVENT_PHASE_").lower()
            log.info("event_advanced", event_id=before.id, phase=phase, round=new.round)

    async def _load(self) -> EventRecord:
        """Read the ledger piece by piece, so that matches go on meanwhile."""
        record, read = EventRecord(), self._context.journal.read
        while lines := await read(queries.lines, self.stored.key, record.ledger.size, _LINES_AT_ONCE):
            for line in lines:
                record.follow(line)
            if len(lines) < _LINES_AT_ONCE:
                break
        return record


def _answer(work: Callable[[Step], Any], step: Step) -> Any:
    try:
        return work(step)
    except DatabaseError:
        raise
    except ServiceError as refusal:
        return _Failed(refusal)
