"""Real servers and their workers are killed again and again under play, with the clocks on.

The full run is REFEREE_TEST_KILLS=100 pytest -s on this file. The seed fixes every choice that the test makes. Where
exactly a kill lands is up to the scheduler.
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
import pytest

from referee.resources import data_folder
from tests.service.guest import COUNTER, PATIENCE, logged, of_type, random_move, running_hash, until
from tests.service.trouble import HAS_PRLIMIT, kill_workers, no_descriptors, workers_keep_dying

KILLS = int(os.environ.get("REFEREE_TEST_KILLS", 2))
SEED = int(os.environ.get("REFEREE_TEST_SEED", 1))
DECISION_SECONDS = 5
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
                time.sleep(0.05)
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
            clocks = {"decision_ms": DECISION_SECONDS * 1000, "seating_ms": DECISION_SECONDS * 1000}
            request = {"request_id": f"{lane} {len(played)}", "rules": rules, "time_control": clocks}
            match, again = (
                trial.persist(rng, lambda guest, r=request: guest.call("CreateMatch", **r)) for _ in range(2)
            )
            assert match == again
            with ThreadPoolExecutor(len(match.seat_tokens)) as pool:
                bots = [pool.submit(UnrulyBot(trial, token, rng.random()).play) for token in match.seat_tokens]
                for bot in bots:
                    bot.add_done_callback(lambda done: done.exception() and trial.failed.set())
            played.append((match, [bot.result() for bot in bots]))
    except BaseException:
        trial.failed.set()
        raise
    return played


def make_trouble(trial, servers, rng):
    """Each time, one server loses its workers once, is without them for a while, and is then killed itself."""

    def victim():
        goal = trial.tally["moves"] + rng.randint(20, 100)
        until(lambda: trial.tally["moves"] >= goal or trial.failed.is_set())
        time.sleep(rng.uniform(0, 0.02))
        return rng.choice(servers)

    for number in range(KILLS):
        if trial.failed.is_set():
            return
        kill_workers(victim())
        spell = no_descriptors if number % 2 and HAS_PRLIMIT else workers_keep_dying
        with spell(victim()):
            # Two spells in five outlast the clocks.
            time.sleep(DECISION_SECONDS + 1 if number % 5 < 2 else rng.uniform(0.1, 1))
        server = victim()
        server.kill()
        server.start()
        grpc.channel_ready_future(trial.guests[servers.index(server)].channel).result(PATIENCE)


@pytest.mark.slow
def test_no_move_is_lost_or_doubled_and_no_match_is_aborted_or_forfeited(start, db):
    started = [start("--requests-per-second=10000", db=db) for _ in range(1 if db.endswith(".db") else 2)]
    servers, guests = zip(*started, strict=True)
    trial, rng = Trial(guests), random.Random(SEED)
    lanes = [
        {"bundled": ["kn_beta46"], "options": {"turn_limit": "12"}},
        {"bundled": ["goofspiel"]},
        {"bundled": ["leduc_poker"]},
        {"hash": guests[0].upload(COUNTER)},
        # With a comment it is not the bundled file, and so is played in a worker.
        {"hash": guests[0].upload((data_folder("rules") / "hearts.rules").read_text("utf-8") + "#\n", "mine.rules")},
    ]
    for guest in guests:
        guest.call("GetServer")
        guest.waits = False  # A bot goes on to another server, and does not wait for one that is down.
    with ThreadPoolExecutor(len(lanes)) as pool:
        playing = [pool.submit(keep_playing, trial, lane, rules) for lane, rules in enumerate(lanes)]
        try:
            make_trouble(trial, servers, rng)
        except BaseException:
            trial.failed.set()
            raise
        finally:
            trial.last_round.set()
    if errors := [lane.exception() for lane in playing if lane.exception()]:
        raise ExceptionGroup("bots failed", errors)
    played = [match for lane in playing for match in lane.result()]
    for match, bots in played:
        records = guests[0].records(match)
        assert not [record for record in records if record["type"] in ("abort", "forfeit") or "fault" in record]
        moves = of_type(records, "move")
        for seat, bot in enumerate(bots):
            assert bot.acknowledged == set(bot.chosen)
            assert [move["move"] for move in moves if move["seat"] == seat] == [name for _, name in bot.chosen.values()]
            assert bot.receipt["running_hash"] == running_hash(bot.events)
    pages = [guests[0].call("ListMatches")]
    while pages[-1].next_page_token:
        pages.append(guests[0].call("ListMatches", page_token=pages[-1].next_page_token))
    assert sum(len(page.matches) for page in pages) == len(played)
    assert trial.tally["UNAVAILABLE"] and trial.tally["duplicates"]
    lost = sum(len(logged(server, "worker_lost")) for server in servers)
    assert lost
    print(f"\n{KILLS} kills, {lost} workers lost, {len(played)} matches: {dict(trial.tally)}")
