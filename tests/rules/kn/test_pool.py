"""The cards, the options and the figures of random play, against those that came with the rulebook."""

import csv
import json
import math
import subprocess
import sys

import pytest

from benchmarks.baseline import plain_kn
from tests.rules.kn.oracle import kn

REFERENCE = json.loads(plain_kn.POOL.with_name("reference.json").read_text())
GAMES = 3000


def test_all_118_cards_are_those_of_the_card_list():
    with plain_kn.POOL.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    wanted = {}
    for row in rows:
        attributes = {name: row[name] for name in ("rank", "series") if row[name]}
        attributes |= {name: int(row[name]) for name in ("power", "hp", "value") if row[name]}
        if row["rank"] == "X":
            attributes |= {"power": 0, "hp": 0}
        wanted[row["id"]] = row["name"], row["kind"].title().replace("_", ""), int(row["copies"]), attributes
    cards = kn().describe()["cards"]
    assert {card["name"]: (card["title"], card["kind"], card["copies"], card["attributes"]) for card in cards} == wanted
    assert sum(card["copies"] for card in cards) == 118


def test_every_option_of_the_rulebook_exists_with_its_default():
    assert kn().options == plain_kn.OPTIONS | {"win_fd": True}


def test_moves_and_wins_have_the_names_of_the_rulebook():
    described = kn().describe()
    assert {move["name"] for move in described["moves"]} == set(REFERENCE["moves"])
    assert [win["name"] for win in described["wins"]] == [*plain_kn.WINS, "fd"]


@pytest.fixture(scope="module")
def simulated():
    command = ["simulate", "kn_beta46", "--games", str(GAMES), "--seed", "1", "--workers", "1", "--json"]
    done = subprocess.run([sys.executable, "-m", "referee", *command], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def standard_errors(count, reference, deviation=None):
    """How far apart two means per game are. With no `deviation`, the counts are of games."""
    if deviation is None:
        share = (count + reference) / (GAMES + REFERENCE["games"])
        deviation = math.sqrt(share * (1 - share))
    error = deviation * math.sqrt(1 / GAMES + 1 / REFERENCE["games"])
    return abs(count / GAMES - reference / REFERENCE["games"]) / error


@pytest.mark.slow
def test_random_play_is_within_four_standard_errors_of_the_reference(simulated):
    assert simulated["games"] == GAMES
    assert set(simulated["reasons"]) <= set(REFERENCE["reasons"])
    deviation = REFERENCE["deviation"]
    apart = {"decisions": standard_errors(simulated["decisions"], REFERENCE["decisions"], deviation["decisions"])}
    for seat, wins in enumerate(REFERENCE["wins"]):
        apart[f"seat {seat}"] = standard_errors(simulated["wins"][seat], wins)
    for reason, games in REFERENCE["reasons"].items():
        apart[reason] = standard_errors(simulated["reasons"].get(reason, 0), games)
    for name, times in REFERENCE["moves"].items():
        apart[name] = standard_errors(simulated["moves"][name], times, deviation[name])
    assert {name: errors for name, errors in apart.items() if errors > 4} == {}
