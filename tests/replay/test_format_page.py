"""The vectors on the format page are what the product writes, and its examples run."""

import json
import re
import shlex
from pathlib import Path

import pytest
import rfc8785

from referee.replay import Expected, Receipt, audit_log
from referee.replay.canonical import canonical
from referee.replay.fairness import chance_key, chance_values
from referee.replay.records import _FIELDS, RECEIPT_FIELDS
from referee.replay.verdict import CHECKS
from tests.replay.matches import TIME, command, entropy_of, game_of, seated

ROOT = Path(__file__).parents[2]
FORMAT_PAGE = (ROOT / "docs/log-format.md").read_text("utf-8")
AUDIT_PAGE = (ROOT / "docs/audit.md").read_text("utf-8")

DICE = """\
game "Dice"
seats 2
decision call "Guess the roll."
move guess(number in 1 to 6) in call:
    if roll(6) == number: finish right won by me
    finish wrong won by next(me)
rule main:
    ask active: call
"""


def vector(name):
    return re.search(f"<!-- {name} vector -->\n```json\n(.*?)```", FORMAT_PAGE, re.DOTALL)[1]


def dice_match():
    table = seated(game_of(DICE, "dice"), entropy=lambda seat: None if seat else entropy_of(seat))
    table.take(table.match.submit(0, "guess", [4], TIME))
    return table


def test_the_canonical_vector():
    given, wanted = vector("canonical").splitlines()
    assert canonical(json.loads(given)) == rfc8785.dumps(json.loads(given)) == wanted.encode()


def test_the_generator_vector():
    given = json.loads(vector("generator"))
    key = chance_key(b"", int(given["seed"]), [])
    assert key.hex() == given["key"]
    assert list(chance_values(key, given["n"])) == given["values"]


def test_the_log_and_receipt_vectors():
    table = dice_match()
    assert table.log.decode() == vector("log")
    assert table.receipt_file(0).decode() == vector("receipt").strip()
    bare = [{key: event[key] for key in event.keys() - {"text", "detail"}} for event in table.told[0]]
    assert [canonical(event).decode() for event in bare] == vector("events").splitlines()
    verdict = audit_log(vector("log").encode(), Expected(receipts=(Receipt.parse(vector("receipt").encode()),)))
    assert verdict.valid and verdict.checks["receipt"] == "passed"


def test_the_pages_name_every_record_field_and_check():
    for kind, fields in _FIELDS.items():
        listed = re.search(rf"^\| `{kind}` \| (.*?) \|", FORMAT_PAGE, re.MULTILINE)[1]
        assert re.findall(r"`(\w+)`", listed) == (["move"] if kind == "timeout" else list(fields))
    assert [field for field in RECEIPT_FIELDS if f"`{field}`" not in FORMAT_PAGE.partition("## Receipts")[2]] == []
    assert [check for check in CHECKS if f"| `{check}` |" not in AUDIT_PAGE] == []


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow_except("--csv")
@pytest.mark.parametrize("line", re.findall("^referee (.*)", AUDIT_PAGE, re.MULTILINE))
def test_the_audit_pages_commands_run(checkout, capsys, line):
    status, out, err = command(capsys, *shlex.split(line))
    assert (status, err) == (0, "")
    assert out


@pytest.mark.slow
def test_the_audit_pages_python_runs(checkout):
    names = {}
    for example in re.findall("```python\n(.*?)```", AUDIT_PAGE, re.DOTALL):
        exec(example, names)
        assert names["verdict"].valid
