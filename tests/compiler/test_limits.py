import random
import re
from pathlib import Path

import pytest

import referee
from referee import limits
from tests.compiler.writing import game_of, line_of, mistakes, story

MAIN = "\nrule main: nothing"


def nested(header, depth, last):
    return "rule main:\n" + "".join(f"{' ' * (n + 1)}{header}:\n" for n in range(depth)) + " " * (depth + 1) + last


@pytest.mark.slow_except("too_deep", "out_of_range", "xxx")
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("#" + "x" * limits.FILE_BYTES, "too_large"),
        ("def a = [" + "1," * limits.TOKENS + "1]", "too_large"),
        ("def " + "a" * 101 + " = 1", "too_large"),
        ('def a = "' + "x" * 2001 + '"', "too_large"),
        ("def a = 1" + "0" * 5000, "too_large"),
        ("def a = " + "(" * 31 + "1" + ")" * 31, "too_deep"),
        ("def a = " + "1 + " * 5000 + "1", "too_deep"),
        ("def a = " + "not " * 5000 + "true", "too_deep"),
        ("card a: Tool x1001", "out_of_range"),
        ("\n".join(f"card c{n}: Tool x1000" for n in range(51)), "too_large"),
        ("\n".join(f"def d{n} = d{n + 1}" for n in range(2000)) + "\ndef d2000 = 1", "too_deep"),
        ("def a = [1 " + "for x in bag " * 13 + "]", "too_deep"),
    ],
    ids=lambda value: value[:14],
)
def test_a_file_past_a_limit_is_refused(text, code):
    assert [found.code for found in mistakes(game_of, text + MAIN)] == [code]


def test_blocks_and_extends_have_a_depth():
    assert mistakes(game_of, nested("if true", 16, "nothing"))[0].code == "too_deep"
    chain = {f"f{n}": f"extends f{n - 1}" if n else "extends base" for n in range(17)}
    assert mistakes(game_of, MAIN, **chain)[0].code == "extends_cycle"
    del chain["f16"]
    assert len(game_of(MAIN, **chain).sources) == 17


@pytest.mark.slow_except("blocks", "loops", "operators")
@pytest.mark.parametrize(
    ("text", "told"),
    [
        (nested("if count(bag) > 1", 15, 'say "in"'), "in"),
        (nested("for x in seats if x == active", 11, 'say "in"'), "in"),
        ("var n = 1\nrule main: say '{" + "n + " * 80 + "n}'", "81"),
        (
            "var n = 1\ndef a = "
            + " and ".join(["any(s == active for s in seats if n > 0)"] * 500)
            + "\nrule main: say '{a}'",
            "True",
        ),
        (
            "var n = 1\nrule main:\n if n == 0: nothing\n"
            + "".join(f" elif n == {-k}: nothing\n" for k in range(2000))
            + " else: say 'last'",
            "last",
        ),
        (
            "var n = 1\n"
            + "".join(f"def d{k} = d{k + 1} + n\n" for k in range(190))
            + "def d190 = n\nrule main: say '{d0}'",
            "191",
        ),
        ("def a = 0\n" + "adjust a by 1 when count(bag) > 0\n" * 2000 + "rule main: say '{a}'", "2000"),
    ],
    ids=["blocks", "loops", "operators", "ands", "elifs", "calls", "modifiers"],
)
def test_a_file_just_within_the_limits_runs(text, told):
    assert story(text) == [told]


@pytest.mark.parametrize(
    ("text", "part", "message"),
    [
        ("rule main:\n while true:\n  nothing", "while", "100,000 steps"),
        ("rule main:\n repeat 1000000000000:\n  nothing", "repeat", "100,000 steps"),
        ("rule a: nothing\nafter a: a()\nrule main: a()", "after a", "200 deep"),
        ("def f(n: Int) -> Int = f(n + 1)\nvar x = 0\nrule main: x = f(0)", "def f", "200 deep"),
        ("var x = 2\nrule main:\n repeat:\n  x = x * x", "x * x", "A number has passed"),
        ("var x = [1]\nrule main:\n repeat:\n  x += x", "x += x", "100,000 items"),
        ("var x = 9999999\nrule main:\n let y = 1 to x\n say '{y}'", "1 to x", "100,000 items"),
        ("var x = 0\nrule main:\n x = 1 / x", "1 / x", "divides by zero"),
        ("var x = 0\nrule main:\n x = [1][x + 1]", "[1][", "no item 1"),
        ("var x = 0\nrule main:\n x = roll(x)", "roll", "not 0"),
        ("var g: Gem?\nvar x = 0\nrule main:\n x = g.worth", "g.worth", "`g` is none"),
        ("decision d\nrule main:\n ask active: d", "ask", "no legal move"),
        ("decision d\nmove m(a in 1 to 9999, b in 1 to 9999) in d\nrule main: ask active: d", "move m", "20,000 legal"),
        (
            "zone pile: shuffled\ndecision d\nmove m(c in pile) in d\nrule main:\n put bag in pile\n ask active: d",
            "move m",
            "cannot see",
        ),
    ],
)
def test_a_rule_that_cannot_go_on_aborts_its_match_and_names_its_line(text, part, message):
    result = game_of(text).start(seed=1).result
    assert (result.reason, result.winners, result.payoffs) == ("aborted", (), (0, 0))
    assert (result.fault.file, result.fault.line, result.fault.guard) == ("base.rules", line_of(text, part), False)
    assert message in result.fault.message


@pytest.mark.parametrize(
    "costly",
    [
        "def cost = sum(a * b + c for a in 1 to x for b in 1 to x for c in 1 to x)",
        "def f(n: Int) -> Int = if n == 0 then 0 else f(n - 1) + f(n - 1)\ndef cost = f(90)",
        "".join(f"def d{n} = d{n + 1} + d{n + 1}\n" for n in range(60)) + "def d60 = x\ndef cost = d0",
    ],
    ids=["loops", "recursion", "doubling"],
)
def test_the_guard_cuts_off_costly_pure_work(costly, monkeypatch):
    monkeypatch.setattr(limits, "GUARD_SECONDS", 0.05)
    result = game_of(f"var x = 9999\n{costly}\nrule main: x = cost % 2").start(seed=1).result
    assert (result.reason, result.fault.guard) == ("aborted", True)


def test_a_game_that_asks_for_ever_is_aborted():
    state = game_of("decision d\nmove m in d\nrule main:\n repeat: ask active: d").start(seed=1)
    state.playout(random.Random(1))
    assert (state.result.reason, state.decisions) == ("aborted", limits.DECISIONS)


def test_a_text_that_cannot_be_worked_out_stops_nothing():
    assert story("var g: Gem?\nrule main:\n say 'worth {g.worth}'\n say 'on'") == ["worth ?", "on"]


def test_rule_text_never_becomes_code():
    hostile = "'); import os; os._exit(1) # \\\\ \\{0\\} Z[0]"
    game = game_of(f'var __import__ = "{hostile}"\nrule main: say "{{__import__}}"')
    assert "import" not in game.compiled.python
    assert game.start(seed=1).view(None).data["values"] == {
        "__import__": hostile.replace("\\\\", "\\").replace("\\{0\\}", "{0}")
    }


def test_the_reference_states_every_limit():
    page = (Path(referee.__file__).parent.parent / "docs" / "language.md").read_text("utf-8").split("## Limits")[1]
    stated = set(re.findall(r"\d[\d,]*\d|\d", page))
    assert {name for name, value in vars(limits).items() if name.isupper() and f"{value:,.0f}" not in stated} == set()
