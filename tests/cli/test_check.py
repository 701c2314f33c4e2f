import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.authoring.commands import referee  # noqa: F401

# ruff: noqa: F811


def test_sound_rules_pass_with_an_empty_list_of_diagnostics(referee):
    ran = referee("check", "kn_beta46", "--with", "house/two_dice", "--set", "die_sides=8", "--json")
    assert (ran.status, ran.json) == (0, {"ok": True, "diagnostics": []})


def test_every_mistake_is_reported_in_the_form_that_editors_read(referee):
    Path("mine.rules").write_text("extends kn_beta46\nset turn_drow = 3\nadjust powr(c) by 1\n")
    ran = referee("check", "mine.rules")
    assert ran.status == 1
    assert re.findall(r"^mine.rules:(\d+:\d+): error: .* Did you mean `(\w+)`", ran.out, re.MULTILINE) == [
        ("2:5", "turn_draw"),
        ("3:8", "power"),
    ]
    assert ran.out.endswith("mine.rules: 2 errors.\n")
    first = referee("check", "mine.rules", "--json").json["diagnostics"][0]
    assert [first[key] for key in ("file", "line", "column", "code")] == ["mine.rules", 2, 5, "unknown_name"]


@pytest.mark.slow
def test_a_warning_fails_only_a_strict_check(referee):
    Path("mine.rules").write_text("extends kn_beta46\ndef idle = 1\n")
    ran = referee("check", "mine.rules", "--json")
    assert (ran.status, [one["code"] for one in ran.json["diagnostics"]]) == (0, ["unreachable"])
    assert referee("check", "mine.rules", "--strict").status == 1


def test_a_missing_file_or_option_is_wrong_usage_and_still_gives_json(referee):
    for words in (["nowhere.rules"], ["kn_beta46", "--set", "nonsense=1"]):
        ran = referee("check", *words, "--json")
        assert (ran.status, ran.json["diagnostics"]) == (2, [])


def test_check_loads_nothing_heavy():
    code = "import sys; from referee.cli.main import main; main(['check', 'kuhn_poker']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "lark" in loaded
    assert not {"grpc", "rich", "jinja2", "numpy", "cryptography"} & set(loaded)
