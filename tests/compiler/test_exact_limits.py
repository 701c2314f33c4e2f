"""Each limit in docs/language.md allows its stated number, and refuses one more."""

import re
from random import Random

import pytest

from referee import RulesError
from referee.game import Source, compile_sources
from referee.runtime.budget import untimed

BASE = "seats 2\nzone bag: public\nstart in bag\n"
MAIN = "rule main: nothing\n"
ASK = "decision d\nrule main: ask 0: d\n"
GAME = BASE + MAIN
slow = pytest.mark.slow


def lines(form, count):
    return "".join(form.format(n=n, next=n + 1, margin=" " * (n + 1)) for n in range(count))


def listed(form, count):
    return ", ".join(form.format(n=n) for n in range(count))


def padded(text, size):
    return text + "#" * (size - len(text) - 1) + "\n"


def house_rules(*texts):
    return {"base": GAME} | {f"f{n}": text for n, text in enumerate(texts)}


def cards(count):
    return lines("card c{n}: Card x1000\n", count // 1000) + f"card rest: Card x{count % 1000}\n" * bool(count % 1000)


def limit(name, number, rules, *marks):
    return pytest.param(number, rules, id=name, marks=marks)


FILES = [
    limit("values inside values", 6, lambda n: f"{GAME}var x: {'[' * n}Int{']' * n}\n"),
    limit("fields", 100, lambda n: f"{GAME}record R({listed('x{n}: Int', n)})\n"),
    limit("bytes", 2_000_000, lambda n: padded(GAME, n)),
    limit(
        "a text in loops",
        12,
        lambda n: BASE + "rule main:\n" + lines("{margin}repeat 1:\n", n) + " " * 20 + "say '{1 / 0}'",
    ),
    limit("files", 64, lambda n: house_rules(*["extends base\n"] * (n - 1))),
    limit(
        "characters",
        4_000_000,
        lambda n: house_rules(padded("extends base\n", 2_000_000), padded("extends base\n", n - 2_000_000 - len(GAME))),
    ),
    limit("extends", 16, lambda n: house_rules("extends base\n", *(f"extends f{k}\n" for k in range(n - 1)))),
    limit("name", 100, lambda n: f"{GAME}def {'a' * n} = 1"),
    limit("text", 2_000, lambda n: f"{GAME}def a = '{'x' * n}'"),
    limit("blocks", 16, lambda n: f"{BASE}rule main:\n{lines('{margin}if true:' + chr(10), n - 1)}{' ' * n}nothing"),
    limit("brackets", 30, lambda n: f"{GAME}def a = {'(' * n}1{')' * n}"),
    limit("operators", 100, lambda n: f"{GAME}def a = {'1 + ' * (n - 1)}1"),
    limit("loops", 12, lambda n: f"{GAME}def a = [1 {'for s in bag ' * n}]"),
    limit("loop statements", 12, lambda n: BASE + "rule main:\n" + lines("{margin}repeat 1:\n", n) + " " * 20 + "stop"),
    limit("loops in a requirement", 6, lambda n: f"{BASE}{ASK}move m in d: require r: all(true {'for s in bag ' * n})"),
    limit("loops in a text", 6, lambda n: f"{BASE}rule main: say '{{sum(1 {'for s in bag ' * n})}}'"),
    limit("loops in a win", 6, lambda n: f"{GAME}win w when any(true {'for s in bag ' * n})"),
    limit(
        "calls",
        200,
        lambda n: BASE + "rule main: r0()\n" + lines("rule r{n}: r{next}()\n", n - 1) + f"rule r{n - 1}: stop",
    ),
    limit("parameters of a rule", 30, lambda n: f"{GAME}rule r({listed('p{n}: Int', n)}): stop"),
    limit("parameters of a move", 6, lambda n: f"{BASE}{ASK}move m({listed('p{n} in seats', n)}) in d"),
    limit("lets", 250, lambda n: BASE + "rule main:\n" + lines(" let x{n} = 1\n", n)),
    limit(
        "loop names", 250, lambda n: BASE + "rule main:\n" + lines(" let x{n} = 1\n", n - 1) + " for s in seats: stop"
    ),
    limit("requirements", 2_000, lambda n: f"{BASE}{ASK}move m in d:\n" + lines(" require r{n}: true\n", n), slow),
    limit("seats", 16, lambda n: GAME.replace("2", str(n))),
    limit("kinds", 500, lambda n: GAME + lines("kind K{n}\n", n)),
    limit("copies", 1_000, lambda n: f"{GAME}card c: Card x{n}"),
    limit("cards", 50_000, lambda n: GAME + cards(n)),
    limit(
        "zones and variables",
        1_000_000,
        lambda n: GAME + cards(1000) + lines("var Card.v{n}: Int\n", 999) + lines("var t{n}: Int\n", n - 999_001),
        slow,
    ),
]


def compiled(rules):
    files = rules if isinstance(rules, dict) else {"base": rules.rstrip("\n") + "\n"}
    return compile_sources([Source(name, text) for name, text in files.items()])


@pytest.mark.parametrize(("number", "rules"), FILES)
def test_a_limit_on_files_is_exact(number, rules):
    compiled(rules(number))
    with pytest.raises(RulesError) as refusal:
        compiled(rules(number + 1))
    assert refusal.value.diagnostics[0].code in ("too_large", "too_deep", "out_of_range", "extends_cycle")


@slow
@pytest.mark.parametrize(("words", "code"), [(400_000, "syntax"), (400_001, "too_large")])
def test_the_limit_on_words_and_signs_is_exact(words, code):
    """GAME has 13, in several lines. The others are nonsense, which is quicker to refuse than sense is to compile."""
    with pytest.raises(RulesError) as refusal:
        compiled(GAME + "def\n" + " = =\n" * 100 + " =" * (words - 214))
    assert [found.code for found in refusal.value.diagnostics] == [code]


@pytest.mark.parametrize("mistake", ["def d{n} = nothing_{n}\n", "def d{n} = = 1\n"])
@pytest.mark.parametrize(("made", "reported"), [(199, 199), (200, 200), (201, 200)])
def test_at_most_200_errors_are_reported(mistake, made, reported):
    with pytest.raises(RulesError) as refusal:
        compiled(GAME + lines(mistake, made))
    assert len(refusal.value.diagnostics) == reported


# Each of these rules has the number in the variable `n`.
PLAY = [
    limit("number", 10**15, "rule main: n = n + 0"),
    limit("negative number", 10**15, "rule main: n = -n"),
    limit("product", 10**15, "rule main: n = n * 1 % 2"),
    limit("payoff", 10**15, "rule main: finish paid paying [n, 0]"),
    limit("die", 10**9, "rule main: n = roll(n)"),
    limit("range", 100_000, "rule main: n = count(1 to n)"),
    limit("joined list", 100_000, "rule main: n = count((2 to n) + [1])"),
    limit("built list", 100_000, "rule main:\n let xs = [a for a in [0, 1] for b in 1 to (n + a) / 2]\n n = xs[0]"),
    limit("items in variables", 2_000_000 // 40, lines("var Seat.v{n}: [Int]\n", 20) + "rule main: active.v0 = 1 to n"),
    limit("legal moves", 20_000, ASK + "move m(a in 1 to n) in d"),
    limit("picks", 1_000, ASK + "move m(a in 1 to 2000 pick n) in d"),
    limit("things to pick from", 20_000, ASK + "move m(a in 1 to n pick 2) in d"),
    limit("repeat", 100_000, "rule main:\n repeat n: nothing"),
    limit("while", 100_000, "rule main:\n while n > 0: n -= 1"),
    limit(
        "calls as steps", 100_000, "rule r(k: Int):\n if k > 0: r(k - 1)\nrule main:\n r(100)\n repeat n - 100: nothing"
    ),
    limit("depth of rules", 200, "rule r(k: Int):\n if k > 0: r(k - 1)\nrule main: r(n)"),
    limit("depth of definitions", 200, "def f(k: Int) -> Int = if k > 0 then f(k - 1) else 0\nrule main: n = f(n)"),
    limit("decisions", 100_000, "decision d\nmove m in d\nrule main:\n repeat n: ask 0: d", slow),
]


@pytest.mark.parametrize(("number", "rules"), PLAY)
def test_a_limit_on_play_is_exact(number, rules):
    def aborts(more):
        # One more is added in play, since no variable may start past the limit on numbers.
        text = re.sub(r"(?<![\w.])n\b(?! [-+]?=)", f"(n + {more})", rules)
        with untimed():
            state = compiled(f"{BASE}var n = {number}\n{text}").start(seed=1)
            if "repeat n: ask" in rules:
                state.playout(Random(1))
        return state.result is not None and state.result.reason == "aborted"

    assert (aborts(0), aborts(1)) == (False, True)
