"""The vectors on the ledger's format page are what the product writes, and the samples of the format still open."""

import gzip
import json
import re
from pathlib import Path

import pytest

from referee.ledger import Ledger, audit_event
from referee.ledger.entries import FIELDS
from referee.ledger.verdict import CHECKS
from referee.replay import Expected
from tests.ledger.cups import Cup, signed_anew

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "tests/samples/event"
PAGE = (ROOT / "docs/ledger-format.md").read_text("utf-8")


def vector(name):
    return re.search(f"<!-- {name} vector -->\n```json\n(.*?)```", PAGE, re.DOTALL)[1]


def shortest_event():
    return Cup(["north", "south"]).match("m1", ["north", "south"], absent=["south"]).end()


def test_the_ledger_vector_is_what_the_product_writes_and_what_the_page_says():
    event, lines = shortest_event(), vector("ledger").splitlines()
    assert event.lines == lines
    heads = list(map(json.loads, lines))
    assert list(map(json.loads, signed_anew(head["entry"] for head in heads).splitlines())) == heads
    points = {row.name: row.points for row in event.ledger.standings.rows()}
    assert json.loads(vector("standings")) == {"hash": event.ledger.head.hash, "points": points}


def test_the_pages_name_every_field_and_check():
    for kind, fields in FIELDS.items():
        assert re.findall(r"`(\w+)`", re.findall(rf"^\| `{kind}` \|(.*?)\|.*\|$", PAGE, re.MULTILINE)[0]) == list(
            fields
        )
    assert [check for check in CHECKS if f"| `{check}` |" not in (ROOT / "docs/audit.md").read_text("utf-8")] == []


def test_the_sample_event_passes_every_check_that_can_be_made():
    expected = Expected(keys=((SAMPLE / "key.txt").read_text().strip(),))
    verdict = audit_event(SAMPLE / "cup", expected, [SAMPLE / "ada.jsonl"])
    assert verdict.checks == dict.fromkeys(CHECKS, "passed") | {"expected_rules": "not_made"}


@pytest.mark.parametrize("name", ["swiss-2", "swiss-teams", "ladder-3", "round-robin-teams", "round-robin-8"])
def test_the_sample_pairings_are_still_the_due_ones_and_give_the_same_standings(name):
    ledger = Ledger()
    for line in gzip.decompress((SAMPLE / f"pairings/{name}.jsonl.gz").read_bytes()).splitlines():
        ledger.follow(line)
    stored = json.loads((SAMPLE / "pairings/standings.json").read_text())[name]
    assert stored == [
        [row.name, row.points, row.rating, row.uncertainty, row.rating_floor] for row in ledger.standings.rows()
    ]
