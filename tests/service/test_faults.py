"""Real servers are killed again and again under play. The full run is REFEREE_TEST_KILLS=100 pytest -s on this file.

The seed fixes every choice that the test makes. Where exactly a kill lands is up to the scheduler.
"""

import hashlib
import json
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc

from tests.service.guest import COUNTER, of_type, random_move, running_hash, until

KILLS = int(os.environ.get("REFEREE_TEST_KILLS", 3))
SEED = int(os.environ.get("REFEREE_TEST_SEED", 1))
RETRYABLE = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED"}


class Trial:
    """What the bots share: the servers to choose from, and a tally of what happened."""

    def __init__(self, guests):
        self.guests = guests
        self.tally = Counter()
        self.last_round = threading.Event()
        self.failed = threading.Event()
        self._lock = threading.Lock()

    def count(self, what):
        with self._lock:
            self.tally[what] += 1

    def persist(self, rng, attempt):
        """Try on any server until there is an answer."""
        while not self.failed.is_set():
            try:
                return attempt(rng.choice(self.guests))
            except grpc.RpcError as error:
                if error.code().name not in RETRYABLE:
                    raise
                self.count(error.code().name)
        raise RuntimeError("another part of the test failed")


class UnrulyBot:
    """Plays one seat, and remembers what it was told was accepted."""

    def __init__(self, trial, token, seed):
        self.trial, self.token, self.rng = trial, token, random.Random(seed)
        self.entropy = self.rng.randbytes(32)
        self.events, self.chosen, self.acknowledged, self.receipt = [], {}, set(), None

    def play(self):
        while self.receipt is None:
            self.trial.persist(self.rng, self._one_stream)
        # A move whose acknowledgement was lost was made all the same, and says so when it is sent again.
        for decision in self.chosen.keys() - self.acknowledged:
            self._note(self.trial.persist(self.rng, self._unary(decision)))
        return self

    def _one_stream(self, guest):
        join = {"cursor": len(self.events), "entropy_hash": hashlib.sha256(self.entropy).digest()}
        with guest.play(self.token, **join, only_when_asked=self.rng.random() < 0.5) as stream:
            for response in stream.responses:
                assert not self.trial.failed.is_set()
                if response.HasField("verdict"):
                    self._note(response.verdict)
                if not response.HasField("update"):
                    continue
                update = response.update
                self.events += update.events
                assert update.cursor == len(self.events)
                if update.HasField("receipt"):
                    self.receipt = json.loads(update.receipt.json)["receipt"]
                elif update.reveal_due:
                    stream.send(reveal=self.entropy)
                elif update.HasField("decision"):
                    self._answer(stream, update.decision)
                    if self.rng.random() < 0.05:
                        self.trial.count("streams dropped")
                        return

    def _answer(self, stream, decision):
        assert decision.id not in self.acknowledged, "an acknowledged move was lost"
        if decision.id not in self.chosen:
            move = {"index": 0} if decision.name == "turn" else random_move(decision, self.rng)
            self.chosen[decision.id] = move, decision.moves[move["index"]].name
        move, luck = self.chosen[decision.id][0], self.rng.random()
        if luck < 0.2:
            hasty = self._unary(decision.id, timeout=self.rng.uniform(0.0005, 0.005))
            try:
                self._note(hasty(self.rng.choice(self.trial.guests)))
            except grpc.RpcError as error:
                assert error.code().name in RETRYABLE
                self.trial.count("deadlines expired")
        stream.submit(decision.id, move)
        if luck > 0.8:
            self.trial.count("duplicates")
            self._note(self.trial.persist(self.rng, self._unary(decision.id)))

    def _unary(self, decision, **more):
        return lambda guest: guest.submit(self.token, decision, self.chosen[decision][0], **more)

    def _note(self, verdict):
        assert verdict.accepted, verdict.refusal
        if verdict.decision_id not in self.acknowledged:
            self.acknowledged.add(verdict.decision_id)
            self.trial.count("moves")


def keep_playing(trial, lane, rules):
    rng, played = random.Random(f"{SEED} {lane}"), []
    try:
        while not trial.last_round.is_set():
            request = {"request_id": f"{lane} {len(played)}", "rules": rules, "time_control": {"bank_ms": 10**9}}
            match, again = (
                trial.persist(rng, lambda guest, r=request: guest.call("CreateMatch", **r)) for _ in range(2)
            )
            assert match == again
            with ThreadPoolExecutor(2) as pool:
                bots = [pool.submit(UnrulyBot(trial, token, rng.random()).play) for token in match.seat_tokens]
                for bot in bots:
                    bot.add_done_callback(lambda done: done.exception() and trial.failed.set())
            played.append((match, [bot.result() for bot in bots]))
    except BaseException:
        trial.failed.set()
        raise
    return played


def test_no_acknowledged_move_is_lost_or_doubled_and_every_log_passes_audit(start, db):
    started = [start("--requests-per-second=10000", db=db) for _ in range(1 if db.endswith(".db") else 2)]
    servers, guests = zip(*started, strict=True)
    trial, rng = Trial(guests), random.Random(SEED)
    lanes = [
        {"bundled": ["kn_beta46"], "options": {"turn_limit": "12"}},
        {"bundled": ["goofspiel"]},
        {"bundled": ["leduc_poker"]},
        {"hash": guests[0].upload(COUNTER)},
    ]
    with ThreadPoolExecutor(len(lanes)) as pool:
        playing = [pool.submit(keep_playing, trial, lane, rules) for lane, rules in enumerate(lanes)]
        try:
            for _ in range(KILLS):
                goal = trial.tally["moves"] + rng.randint(20, 200)
                until(lambda goal=goal: trial.tally["moves"] >= goal or trial.failed.is_set())
                if trial.failed.is_set():
                    break
                time.sleep(rng.uniform(0, 0.02))
                victim = rng.choice(servers)
                victim.kill()
                victim.start()
        except BaseException:
            trial.failed.set()
            raise
        finally:
            trial.last_round.set()
    if errors := [lane.exception() for lane in playing if lane.exception()]:
        raise ExceptionGroup("bots failed", errors)
    played = [match for lane in playing for match in lane.result()]
    for match, bots in played:
        moves = of_type(guests[0].records(match), "move")
        for seat, bot in enumerate(bots):
            assert bot.acknowledged == set(bot.chosen)
            assert [move["move"] for move in moves if move["seat"] == seat] == [name for _, name in bot.chosen.values()]
            assert bot.receipt["running_hash"] == running_hash(bot.events)
    pages = [guests[0].call("ListMatches")]
    while pages[-1].next_page_token:
        pages.append(guests[0].call("ListMatches", page_token=pages[-1].next_page_token))
    assert sum(len(page.matches) for page in pages) == len(played)
    assert trial.tally["UNAVAILABLE"] and trial.tally["duplicates"]
    print(f"\n{KILLS} kills, {len(played)} matches: {dict(trial.tally)}")
