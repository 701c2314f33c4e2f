"""Each forgery of an event: as anybody can make it with the files, and as the organiser can with its key."""

import json
import shutil

from tests.ledger.cups import Cup, is_late, resigns
from tests.replay.matches import DUEL, FORGER, game_of

NO_CLOCKS = {"time_control": {}}


def cup(first=lambda cup: cup.match("m1", "ab").match("m2", "ab"), names="abc", **terms):
    """The forgeries are of what `a` and `b` play first. `c`, the witness, plays only after that."""
    return first(Cup(names, **terms)).match("m3", "bc").match("m4", "ac").end()


def with_first(*how, **more):
    return lambda cup: cup.match("m1", "ab", *how, **more).match("m2", "ab")


def log(folder, number):
    return folder / f"logs/{number:06}.jsonl"


def replace(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def swap_logs(folder):
    one, other = log(folder, 1).read_bytes(), log(folder, 2).read_bytes()
    log(folder, 1).write_bytes(other)
    log(folder, 2).write_bytes(one)


def put_log(file, first):
    return lambda folder: (folder / file).write_bytes(cup(first).logs["m1"])


def swap_names(name):
    def swap(folder):
        text = (folder / name).read_text()
        (folder / name).write_text(text.replace('"a"', '"?"').replace('"b"', '"a"').replace('"?"', '"b"'))

    return swap


def edit_json(name, change):
    def edit(folder):
        document = json.loads((folder / name).read_text())
        change(document)
        (folder / name).write_text(json.dumps(document))

    return edit


def drop_line(name, index):
    def drop(folder):
        lines = (folder / name).read_text().splitlines(True)
        del lines[index]
        (folder / name).write_text("".join(lines))

    return drop


FIRST = "logs/000001.jsonl"
# What is done to an honest folder, the check that fails, and its words.
IN_THE_FILES = {
    "log withheld": (lambda folder: log(folder, 2).unlink(), "one_log_each", "the log of b and a is missing"),
    "log emptied": (lambda folder: log(folder, 2).write_text(""), "logs_valid", "the file is empty"),
    "log doubled": (lambda folder: shutil.copy(log(folder, 1), log(folder, 5)), "one_log_each", "a copy of"),
    "log over another": (lambda folder: shutil.copy(log(folder, 1), log(folder, 2)), "one_log_each", "not of match 2"),
    "logs swapped": (swap_logs, "one_log_each", "the log of match 2, and not of match 1"),
    "played again": (put_log(FIRST, with_first(deal="again")), "logs_as_announced", "another ending of match 1"),
    "two endings": (put_log("logs/more.jsonl", with_first(resigns(0))), "one_log_each", "a second ending of match 1"),
    "log never announced": (
        lambda folder: log(folder, 5).write_bytes(Cup().match("m9", "ab").logs["m9"]),
        "one_log_each",
        "never announced",
    ),
    "names swapped in a log": (swap_names(FIRST), "logs_valid", "was changed"),
    "names swapped in the ledger": (swap_names("ledger.jsonl"), "ledger_intact", "its signature is false"),
    "entry taken out": (drop_line("ledger.jsonl", 4), "ledger_intact", "where entry 5 should be"),
    "ledger cut short": (
        lambda folder: [drop_line("ledger.jsonl", -1)(folder) for _ in "12"],
        "one_log_each",
        "no result",
    ),
    "ledger taken away": (lambda folder: (folder / "ledger.jsonl").unlink(), "ledger_intact", "missing"),
    "names swapped in the results": (swap_names("results.jsonl"), "results_correct", "`seats` is"),
    "result edited": (
        lambda folder: replace(folder / "results.jsonl", '"winners": [0]', '"winners": [1]'),
        "results_correct",
        "`winners` is [1], and by the ledger it is [0]",
    ),
    "result taken out": (drop_line("results.jsonl", -1), "results_correct", "lacks the result of match 4"),
    "names swapped in the standings": (swap_names("standings.json"), "standings_correct", "`name` is"),
    "standings edited": (
        edit_json("standings.json", lambda document: document["standings"][0].update(wins=9)),
        "standings_correct",
        "`wins` is 9",
    ),
    "row taken out of the table": (drop_line("standings.csv", 1), "standings_correct", "`rank` is 2"),
    "options misreported": (
        edit_json("tournament.json", lambda document: document["options"].update(rounds=5)),
        "results_correct",
        "`options` is",
    ),
}

# Events that the organiser has signed throughout, and that still give themselves away.
AGAINST_THE_TERMS = {
    "names swapped": (lambda: cup(with_first(joined_as="ba")), "logs_as_announced", '`players` is ["b","a"]'),
    "other rules": (
        lambda: cup(with_first(game=game_of(DUEL.replace("power 5", "power 6")))),
        "logs_as_announced",
        "`rules_hash` is",
    ),
    "a shorter clock": (
        lambda: cup(with_first(is_late(2), time_control={"decision_ms": 1000})),
        "logs_as_announced",
        "`time_control` is",
    ),
    "another's key": (lambda: cup(with_first(signer=FORGER)), "logs_as_announced", "is not one of the ledger's"),
    "timeout with no clock": (lambda: cup(with_first(is_late(3600)), **NO_CLOCKS), "logs_valid", "has no clock here"),
    "timeout with no clock stated": (
        lambda: cup(with_first(is_late(3600), time_control=None), **NO_CLOCKS),
        "logs_as_announced",
        "the match has no clock",
    ),
    "timeout too soon": (lambda: cup(with_first(is_late(8))), "logs_valid", "after 8.000 s, and it had 10.000 s"),
}

# Events that hold together, so that only what an entrant kept can show them false. Each has the terms of the true one.
SIGNED_ANEW = {
    "withheld": ({"first": lambda cup: cup.match("m2", "ab")}, {}),
    "doubled": ({"first": lambda cup: with_first()(cup).match("m1 again", "ab", deal="m1")}, {}),
    "swapped": ({"first": lambda cup: cup.match("m2", "ab").match("m1", "ab")}, {}),
    "played again": ({"first": with_first(deal="again")}, {}),
    "played again under a new id": ({"first": lambda cup: cup.match("m9", "ab").match("m2", "ab")}, {}),
    "names swapped": ({"names": "bac"}, {}),
    "results and standings edited": (
        {"first": lambda cup: cup.match("m1", "ab", resigns(1)).match("m2", "ab", resigns(0))},
        {},
    ),
    "another ending": ({"first": with_first(resigns(0))}, {}),
    "timeout where there was no clock": ({"first": with_first(is_late(11))}, NO_CLOCKS),
    "timeout with its time put off": ({"first": with_first(is_late(11))}, {}),
}
