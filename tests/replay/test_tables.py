"""Logs as tables, and the page that describes them."""

import csv
import gzip
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from referee.replay.tables import TABLES
from tests.cli.manual import blocks, run_shell
from tests.replay.matches import TIME, command, eventful, opened, records_of, seated

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/replay.md"
FORMULA = '=HYPERLINK("x")\x1b 快'


@pytest.fixture
def tables(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(logs, *flags):
        Path("logs").mkdir(exist_ok=True)
        for number, log in enumerate(logs):
            Path(f"logs/{number}.jsonl").write_bytes(log)
        return command(capsys, "tables", "logs", "--workers=1", *(flags or ["--sqlite=logs.db"]))

    return run


def query(sql):
    with closing(sqlite3.connect("logs.db")) as database:
        return database.execute(sql).fetchall()


def lost_on_time():
    table = seated(match_id="m2", names=("south", FORMULA)).play(2)
    table.take(table.match.submit_index(0, 0, [], "2026-01-01T12:00:02.500Z", note="=1+1"))
    table.take(table.match.forfeit([1], "timeout", TIME))
    return table.log


def test_the_rows_are_the_logs_own_moves_and_cards(tables):
    log = eventful().log
    assert tables([log])[0] == 0
    moves = [record for record in records_of(log) if "move" in record]
    cards = [move["args"].get("card", "").partition("#")[0] or None for move in moves]
    wanted = [(move["seat"], move["move"], move["type"] == "timeout") for move in moves]
    assert query("SELECT seat, move, timed_out FROM moves ORDER BY number") == wanted
    assert [card for (card,) in query("SELECT card FROM moves ORDER BY number")] == cards
    assert query("SELECT card FROM events WHERE to_zone = 'field'") == [(card,) for card in cards if card]
    assert query("SELECT seat, count(*) FROM events WHERE from_zone = 'deck' GROUP BY 1") == [(0, 4), (1, 4)]
    rolls = [(event["outcome"],) for move in moves for event in move.get("chance", ()) if event["kind"] == "roll"]
    assert query("SELECT json_extract(data, '$.value') FROM events WHERE type = 'roll'") == rolls
    winners = records_of(log)[-2]["winners"]
    assert query("SELECT player, won, refusals FROM seats") == [("north", 0 in winners, 0), ("south", 1 in winners, 1)]


@pytest.mark.slow
def test_timeouts_count_default_moves_losses_on_time_and_seats_never_taken(tables):
    absent = opened(match_id="m3")
    absent.take(absent.match.join(0, "south", None, TIME))
    absent.take(absent.match.forfeit([1], "timeout", TIME))
    tables([eventful().log, lost_on_time(), absent.log])
    assert sorted(query(blocks(PAGE, "sql")[0]), key=str) == [(FORMULA, 1), ("north", 0), ("south", 1), (None, 1)]
    assert query("SELECT seconds, note FROM moves WHERE match_id = 'm2'") == [(0, None), (0, None), (2.5, "=1+1")]


@pytest.mark.slow
def test_csv_has_the_same_rows_and_no_formula(tables):
    assert tables([eventful().log, lost_on_time()], "--sqlite=logs.db", "--csv=out")[0] == 0
    for table, columns in TABLES.items():
        with open(f"out/{table}.csv", encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        assert header == list(columns) and len(rows) == len(query(f"SELECT * FROM {table}"))
        assert not [cell for row in rows for cell in row if cell.startswith("=") or "\x1b" in cell]
    seats = Path("out/seats.csv").read_text("utf-8")
    assert seats.startswith("\ufeff") and "'=HYPERLINK" in seats and ",-1," in seats
    assert tables([], "--csv=out")[0] == 2 and Path("out/seats.csv").read_text("utf-8") == seats
    assert tables([], "--csv=out", "--force")[0] == 0


@pytest.mark.slow
def test_a_copy_counts_once_and_bad_files_do_not_stop_the_rest(tables):
    good, cut = eventful().log, b"\n".join(lost_on_time().splitlines()[:9])
    assert tables([good, gzip.compress(good)]) == (0, "Wrote 1 match, 8 moves and 33 events to logs.db.\n", "")
    status, out, err = tables([good, seated().play().log, b"junk", cut], "--sqlite=logs.db", "--force", "--json")
    assert status == 1 and len(json.loads(out)["problems"]) == 3
    assert "1.jsonl is left out" in err and "2.jsonl: line 1" in err and "before its result" in err
    assert query("SELECT match_id, valid, moves FROM matches") == [("m1", 1, 8), ("m2", 0, 2)]


def test_with_no_match_or_no_place_to_write_nothing_is_written(tables):
    assert tables([b"junk"])[0] == 2 and not Path("logs.db").exists()
    status, _, err = tables([], "--json")
    assert status == 2 and "give --sqlite FILE or --csv FOLDER" in err


def test_the_page_names_every_column():
    for table, columns in TABLES.items():
        listed = re.search(rf"^\| `{table}` \|.*\| (.*) \|$", PAGE.read_text("utf-8"), re.MULTILINE)[1]
        assert ["match_id", *re.findall(r"`(\w+)`", listed)] == list(columns)


@pytest.mark.slow
def test_the_replay_page_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("tests", "clients"):
        Path(folder).symlink_to(ROOT / folder)
    out = run_shell(blocks(PAGE, "sh"), tmp_path)
    shown = re.search(r"^```\n(Seat .*?)^greedy", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE)[1]
    assert all(part in out for part in shown.split("  ...\n")) and "kn_bot plays" in out
    exec(blocks(PAGE, "python")[0], {})
    timeouts, squires = map(query, blocks(PAGE, "sql"))
    assert timeouts[0][1] > 0 and ("sample-kn", "tests/samples/logs/kn.jsonl.gz") in squires
