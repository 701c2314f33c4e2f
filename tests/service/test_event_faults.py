"""Real bots in three languages finish a Swiss while they and the servers are killed, paused and late.

The full form is `REFEREE_TEST_ENTRANTS=30 REFEREE_TEST_ROUNDS=7 REFEREE_TEST_KILLS=30 pytest -s` on this file.
REFEREE_TEST_SEED gives other bots their fates, and moves the kills.
"""

import json
import os
import random
import signal
import subprocess
import time
from collections import Counter

import pytest

from referee.cli.main import main
from referee.v1.event_pb2 import EVENT_PHASE_FINISHED
from tests.clients import toolchains
from tests.service.competition import Competition
from tests.service.guest import PATIENCE, metric

ENTRANTS = int(os.environ.get("REFEREE_TEST_ENTRANTS", 7))
ROUNDS = int(os.environ.get("REFEREE_TEST_ROUNDS", 3))
KILLS = int(os.environ.get("REFEREE_TEST_KILLS", 4))
SEED = int(os.environ.get("REFEREE_TEST_SEED", 1))

CLOCK_SECONDS = 8
# A match of Goofspiel has 26 moves. The kills are spread over about half of the event's.
MOVES_BETWEEN_KILLS = 26 * (ENTRANTS // 2) * ROUNDS // (2 * KILLS)


class Bot:
    """`fate` is what happens to it each time that a server is killed, or for "gone", the first time."""

    def __init__(self, number, fate, folder):
        self.language = toolchains.LANGUAGES[number % 3]
        self.name, self.fate = f"{self.language} {number}", fate
        self.folder = folder / str(number)
        self.folder.mkdir(parents=True)
        self.command, self.process = toolchains.entrant(self.language), None
        # When it is to be started again, or woken.
        self.due = None

    def start(self, event, addresses):
        settings = {
            "REFEREE_ADDRESS": ",".join(addresses),
            "REFEREE_TOKEN": event.tokens.get(self.name) or event.sign_up(self.name),
            "XDG_STATE_HOME": str(self.folder / "state"),
        }
        with (self.folder / "output").open("a") as output:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=os.environ | settings, stdout=output, stderr=output
            )

    def crash(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None

    def meet_fate(self, rng):
        if self.fate == "gone":
            self.crash()
        elif self.due is None and self.fate in ("crashing", "slow") and rng.random() < 0.6:
            self.crash() if self.fate == "crashing" else self.process.send_signal(signal.SIGSTOP)
            # Some stay away for longer than their clocks allow.
            self.due = time.monotonic() + rng.choice([0.2, 2, 5, 2 * CLOCK_SECONDS])

    def come_back(self, event, addresses):
        self.start(event, addresses) if self.process is None else self.process.send_signal(signal.SIGCONT)
        self.due = None

    def kept(self, kind):
        """The matches for which it has a head of this type. A crash may have torn a line."""
        [file] = (self.folder / "kept").iterdir()
        lines = [line for line in file.read_text("utf-8").splitlines() if line.startswith('{"entry"')]
        entries = [json.loads(line)["entry"] for line in lines if line.endswith('"}')]
        return {entry["match"] for entry in entries if entry["type"] == kind}


def play_through_trouble(event, servers, bots, rng):
    """Gives how often a server was killed."""
    addresses = [server.address for server in servers]
    early, late = [bot for bot in bots if bot.fate != "late"], [bot for bot in bots if bot.fate == "late"]
    for bot in early:
        bot.start(event, rng.sample(addresses, len(addresses)))
    deadline = time.monotonic() + PATIENCE
    while sum(row.present for row in event.standings().values()) < len(early):
        assert time.monotonic() < deadline, "the bots did not come"
        time.sleep(0.1)
    event.call("StartEvent")
    kills, moves_at_next_kill, last = 0, 0, None
    while (info := event.info()).phase != EVENT_PHASE_FINISHED:
        if info != last:
            last, deadline = info, time.monotonic() + PATIENCE
        assert time.monotonic() < deadline, f"the event stands still: {info}"
        if kills < KILLS and sum(metric(server, "move_seconds_count") for server in servers) >= moves_at_next_kill:
            (server := rng.choice(servers)).kill()
            for bot in bots:
                bot.meet_fate(rng)
            server.start()
            kills += 1
            moves = sum(metric(server, "move_seconds_count") for server in servers)
            moves_at_next_kill = moves + rng.randint(1, 2 * MOVES_BETWEEN_KILLS)
            if late and (kills == 1 or rng.random() < 0.5):
                late.pop().start(event, addresses)
        for bot in bots:
            if bot.due is not None and bot.due <= time.monotonic():
                bot.come_back(event, addresses)
        time.sleep(0.02)
    for bot in bots:
        if bot.due is not None:
            bot.come_back(event, addresses)
    return kills


@pytest.mark.slow
def test_a_swiss_is_finished_through_crashes_with_no_pairing_lost_or_doubled(start, db, tmp_path, capsys):
    rng = random.Random(SEED)
    fates = ["gone", *(["crashing", "slow", "late", "steady", "steady", "steady"] * ENTRANTS)[: ENTRANTS - 1]]
    bots = [Bot(number, fate, tmp_path / "bots") for number, fate in enumerate(rng.sample(fates, ENTRANTS))]
    servers, guests = zip(*(start(db=db) for _ in range(2 if "://" in db else 1)), strict=True)
    clocks = {"decision_ms": CLOCK_SECONDS * 1000, "seating_ms": CLOCK_SECONDS * 1000}
    terms = {"rules": {"bundled": ["goofspiel"]}, "rounds": ROUNDS, "wait_seconds": 1, "no_show_limit": 2}
    event = Competition(guests[0], "swiss", time_control=clocks, **terms)
    try:
        kills = play_through_trouble(event, servers, bots, rng)
        stayed = [bot for bot in bots if bot.process is not None]
        for bot in stayed:
            assert bot.process.wait(PATIENCE) == 0, (bot.folder / "output").read_text("utf-8")
    finally:
        for bot in bots:
            bot.crash()

    folder, key = str(tmp_path / "export"), event.info().public_key
    assert main(["event", "export", event.id, folder, "--server", servers[-1].address]) == 0
    kept = [f"--kept={bot.folder / 'kept'}" for bot in bots if bot.name in event.tokens]
    capsys.readouterr()
    status = main(["audit", folder, "--key", key, "--rules", "goofspiel", "--json", *kept])
    [verdict] = json.loads(capsys.readouterr().out)["events"]
    assert (status, verdict["problems"], set(verdict["checks"].values())) == (0, [], {"passed"})

    entries = [json.loads(line)["entry"] for line in event.lines()]
    active, placed = set(), []
    for entry in entries:
        active ^= {entry["name"]} if entry["type"] in ("join", "leave") else set()
        if entry["type"] == "round":
            placed.append((Counter(active), Counter(entry["byes"])))
        elif entry["type"] == "pairing":
            placed[-1][1].update(entry["seats"])
    assert len(placed) == ROUNDS and all(due == seated for due, seated in placed)
    pairings = {entry["match"]: entry["seats"] for entry in entries if entry["type"] == "pairing"}
    assert sorted(match.id for match in guests[0].call("ListMatches", page_size=1000).matches) == sorted(pairings)
    for bot in stayed:
        own = {match for match, seats in pairings.items() if bot.name in seats}
        assert own <= bot.kept("pairing") & bot.kept("result"), bot.name

    reasons = Counter(entry["reason"] for entry in entries if entry["type"] == "result")
    assert kills >= 2 and 0 < reasons["timeout"] < len(pairings) and not {"aborted", "abandoned"} & reasons.keys()
    with capsys.disabled():
        if "REFEREE_TEST_ENTRANTS" in os.environ:
            print(f"\n{len(event.tokens)} entrants, {kills} kills, {len(pairings)} matches: {dict(reasons)}")
