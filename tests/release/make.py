"""Makes the archive of what users can store with a release. Run it once, with that release's own code:

    cd CHECKOUT_OF_THE_RELEASE && PYTHONPATH=. .venv/bin/python PATH/TO/make.py PATH/TO/samples/releases/VERSION.tar.xz

`0.1.0.tar.xz` was made so at commit e36d9cb. Every key and token in an archive is for tests only.

    logs/NAME.jsonl, NAME.seatN.json   A served match and each seat's receipt. `index.json` has the key and results.
    sqlite/, postgres/                 The database of a killed server (`referee.db`, or pg_dump's `dump.sql`), its
                                       `referee.key`, and in `matches.json` the tokens and what each had been told.
    tournaments/finished, halfway      Folders, with the bot and the rules beside them. `index.json` has the commands.
    rules/bundled, saved               The release's own files, and a user's file as editors save it. `index.json` has
                                       the hash and the options of the game that each gave.
    client/                            The Python client with its generated code, as `pip install` lays it out.
"""

import hashlib
import json
import random
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

from google.protobuf.json_format import MessageToDict

import referee
from referee.game import bundled_names
from referee.service.embedded import ServerProcess
from tests.service import postgres
from tests.service.guest import ADD, LEAP, SPIN, Guest, random_move, running_hash, until

ROOT = Path(referee.__file__).parents[1]
KN = "kn_beta46"
HOUSE_RULES = [name for name in bundled_names() if name.startswith("house/")]
GAMES = [name for name in bundled_names() if name not in HOUSE_RULES]
STACK = KN, "house/spy", "house/two_dice", "house/critical_hits", "house/poison", "house/veto", "house/mulligan"
FAST = "--requests-per-second=100000"

MINE = """\
# 比大小: each seat is dealt two cards, and plays one.
game "比大小 ♠ 🂡"
seats 2
kind Card:
    has 點數: Int
card 小 "小兵": Card x2, 點數 1
card 中 "Café": Card x2, 點數 2
card 大 "大將": Card x2, 點數 3
zone deck: shuffled
zone Seat.hand: private
start in deck
var Seat.score = 0
decision 出牌 "出一張牌。"
move play(card in me.hand) in 出牌:
    show card
    me.score += card.點數
rule main:
    for seat in seats:
        deal 2 from deck to seat.hand
    for seat in seats:
        ask seat: 出牌
    finish points won by last(seat for seat in seats by seat.score)
"""
SAVED = {
    "utf-8": MINE.encode(),
    "no-last-newline": MINE.rstrip().encode(),
    "tabs": MINE.replace("    ", "\t").encode(),
    "crlf": MINE.replace("\n", "\r\n").encode(),
    "cr": MINE.replace("\n", "\r").encode(),
    "ctrl-z": MINE.encode() + b"\x1a",
    "two-marks": ("\ufeff\ufeff" + MINE).encode(),
    **{name: MINE.encode(name) for name in ("utf-16-le", "utf-16-be")},
    **{
        f"{name}-marked": ("\ufeff" + MINE.replace("\n", "\r\n")).encode(name)
        for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
    },
}
BOT = "from referee_client import play\n\nplay(lambda turn: turn.moves[-1].at_random())\n"


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content, ensure_ascii=False).encode())


def entropy(seat):
    return bytes([seat + 1]) * 32


def promise(guest, match, seats):
    for seat in seats:
        guest.call("TakeSeat", token=match.seat_tokens[seat], entropy_hash=hashlib.sha256(entropy(seat)).digest())
    return match


def reveal(guest, match, seats):
    for seat in seats:
        guest.call("RevealEntropy", token=match.seat_tokens[seat], entropy=entropy(seat))
    return match


def play(guest, match, moves=10**9):
    """Deal with every seat's entropy, and play the kinds of move that were played least, to reach the rare ones."""
    seats, rng, played = range(len(match.seat_tokens)), random.Random(1), Counter()
    reveal(guest, promise(guest, match, seats), seats)
    seen = guest.update(match.organiser_token)
    while moves and not seen.HasField("result"):
        token = match.seat_tokens[seen.view.to_act[-1]]
        decision = guest.update(token).decision
        tries = [random_move(decision, rng) for _ in range(8)]
        move = min(tries, key=lambda move: played[decision.moves[move["index"]].name])
        played[decision.moves[move["index"]].name] += 1
        moves -= guest.submit(token, decision.id, move).accepted
        seen = guest.update(match.organiser_token, cursor=seen.cursor)
    return match


def endings(guest):
    """A match for each way to end other than by the rules."""
    clock = {"decision_ms": 100, "on_timeout": "ON_TIMEOUT_DEFAULT_MOVE"}
    yield "default_moves", guest.seated(guest.create("kuhn_poker", time_control=clock))
    yield "timeout", guest.seated(guest.create("goofspiel", time_control={"bank_ms": 100}))
    yield "one_never_sat", promise(guest, guest.create("kuhn_poker", time_control={"seating_ms": 500}), [0])
    yield "nobody_sat", guest.create("kuhn_poker", time_control={"seating_ms": 100})
    match = promise(guest, guest.create("kuhn_poker", time_control={"seating_ms": 1000}), [0, 1])
    yield "never_revealed", reveal(guest, match, [1])
    for name, move in (("illegal_moves", LEAP), ("fault", SPIN)):
        match = guest.seated(guest.counter(max_illegal_moves=1))
        guest.submit(match.seat_tokens[0], 1, move)
        yield name, match
    for name, how in (("forfeit", {"forfeit_seat": 2}), ("aborted", {"note": "停電"})):
        match = play(guest, guest.create("hearts", players=["甲", "乙", "c", ""], label="cup"), 6)
        guest.call("EndMatch", token=match.organiser_token, **how)
        yield name, match


def make_logs(folder, scratch):
    with ServerProcess(scratch, FAST) as server, Guest(server.address) as guest:
        matches = {name: play(guest, guest.create(name)) for name in GAMES}
        matches["stacked"] = play(guest, guest.create(*STACK))
        matches["uploaded"] = play(guest, guest.call("CreateMatch", rules={"hash": guest.upload(MINE, "比大小.rules")}))
        for name in HOUSE_RULES:
            match = matches[name.replace("/", "_")] = play(guest, guest.create(KN, name, seed=1), 100)
            guest.call("Resign", token=match.seat_tokens[0])
        matches |= endings(guest)
        index = {"key": guest.call("GetServer").public_key, "results": {}}
        for name, match in matches.items():
            guest.result(match)
            end = guest.records(match)[-2]
            index["results"][name] = {field: end[field] for field in ("winners", "reason", "payoffs", "decisions")}
            write(folder / f"{name}.jsonl", guest.log(match).encode())
            for seat, token in enumerate(match.seat_tokens):
                write(folder / f"{name}.seat{seat}.json", guest.call("GetReceipt", token=token).receipt.json.encode())
    write(folder / "index.json", index)


def make_database(folder, scratch, db=None):
    with ServerProcess(scratch, FAST, db=db) as server, Guest(server.address) as guest:
        short = {"bundled": STACK, "options": {"captives_to_win": "2"}}
        clocks = {"bank_ms": 3_600_000, "increment_ms": 1000, "decision_ms": 600_000}
        matches = {
            "finished": play(guest, guest.create("leduc_poker")),
            "stacked": play(guest, guest.call("CreateMatch", rules=short, request_id="stacked"), 30),
            "half_passed": play(guest, guest.create("hearts", time_control=clocks), 2),
            "half_bid": play(guest, guest.create("goofspiel", seed=7), 5),
            "uploaded": play(guest, guest.call("CreateMatch", rules={"hash": guest.upload(MINE, "比大小.rules")}), 1),
            "refused": guest.seated(guest.counter(2, max_illegal_moves=5)),
            "seating": promise(guest, guest.create("kuhn_poker", players=["甲", "乙"], label="盃"), [0]),
            "revealing": reveal(guest, promise(guest, guest.create("kuhn_poker"), [0, 1]), [1]),
        }
        for move in (LEAP, ADD):
            guest.submit(matches["refused"].seat_tokens[0], 1, move)
        kept = {}
        for name, match in matches.items():
            updates = [guest.update(token) for token in (*match.seat_tokens, match.spectator_token)]
            dealt = updates[0].HasField("view")
            kept[name] = {
                "created": MessageToDict(match),
                "told": [[one.phase, one.cursor, one.decision.id, running_hash(one.events)] for one in updates],
                "receipts": [guest.call("GetReceipt", token=one).receipt.json for one in match.seat_tokens if dealt],
            }
        kept["finished"]["log"] = guest.log(matches["finished"])
        server.kill()
    write(folder / "matches.json", kept)
    for file in (server.key_file, *scratch.glob("referee.db*")):
        shutil.copy(file, folder)


def make_postgres(folder, scratch):
    with postgres.cluster() as admin, postgres.new_database(admin) as url:
        make_database(folder, scratch, url)
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url])
    # These lines are for psql, and the tests load the dump without it.
    write(folder / "dump.sql", re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump))


def make_tournaments(folder):
    write(folder / "bot.py", BOT.encode())
    shutil.copy(ROOT / "rules/leduc_poker.rules", folder)
    both = ["tournament", "leduc_poker.rules", "甲=random", "bot.py"]
    index = {
        "finished": [*both, "greedy", "--workers=1", "--rounds=1", "--seed=1", "--out=finished"],
        "halfway": [*both, "--workers=1", "--rounds=2", "--out=halfway"],
    }
    subprocess.run([sys.executable, "-m", "referee", *index["finished"]], cwd=folder, check=True)
    results = folder / "halfway/results.jsonl"
    with subprocess.Popen([sys.executable, "-m", "referee", *index["halfway"]], cwd=folder) as running:
        until(lambda: results.exists() and results.read_bytes().count(b"\n") >= 2)
        running.send_signal(signal.SIGKILL)
    assert results.read_bytes().count(b"\n") < 4
    write(folder / "index.json", index)


def make_rules(folder):
    shutil.copytree(ROOT / "rules", folder / "bundled")
    stacks = {f"bundled/{name}.rules": [] for name in GAMES}
    stacks |= {f"bundled/{name}.rules": [f"bundled/{KN}.rules"] for name in HOUSE_RULES}
    for name, content in SAVED.items():
        write(folder / f"saved/{name}/比大小.rules", content)
        stacks[f"saved/{name}/比大小.rules"] = []
    index = {}
    for name, below in stacks.items():
        files = [*below, name]
        game = referee.load(folder / files[0], house_rules=[folder / file for file in files[1:]])
        index[name] = {"files": files, "hash": game.rules_hash, "options": game.options}
    write(folder / "index.json", index)


def copy_client(folder):
    for source, target in (("clients/python/referee_client", "referee_client"), ("referee/v1", "referee/v1")):
        shutil.copytree(ROOT / source, folder / target, ignore=shutil.ignore_patterns("__pycache__", "*.pyi"))


def main(archive):
    with tempfile.TemporaryDirectory() as temporary:
        made = Path(temporary, "made")
        make_rules(made / "rules")
        copy_client(made / "client")
        make_tournaments(made / "tournaments")
        for name, make in (("sqlite", make_database), ("postgres", make_postgres), ("logs", make_logs)):
            make(made / name, Path(tempfile.mkdtemp(dir=temporary)))
        with tarfile.open(archive, "x:xz") as tar:
            for part in sorted(made.iterdir()):
                tar.add(part, part.name)


if __name__ == "__main__":
    main(sys.argv[1])
