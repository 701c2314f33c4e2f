import random
import re

import pytest

from referee.errors import RefereeError, RulesError
from referee.resources import data_folder
from referee.syntax import formatter
from referee.syntax.formatter import formatted, meaning
from referee.syntax.parser import parse
from referee.syntax.source import Source
from referee.syntax.tokens import words

BUNDLED = sorted(data_folder("rules").rglob("*.rules"))
# It shows that a Chinese keyboard's signs are read, so it keeps them.
AS_TYPED = "快攻"


def fmt(text):
    return formatted(Source("it", text))


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("\n\nextends  house / two_dice ,x\n\n\n\nseats 2 \n\n", "extends house/two_dice, x\n\nseats 2\n"),
        ("def f ( a:[ Card ]? )->Int=- a [ 0 ] . n*( 1-2 )\n", "def f(a: [Card]?) -> Int = -a[0].n * (1 - 2)\n"),
        ("def t={a:1,b:- 2} [ a ]+(x)[1]\n", "def t = {a: 1, b: -2}[a] + (x)[1]\n"),
        (
            "rule r:\n\tif not(a)and b in[1]:stop\n\telse:\n\t\tput[c]in d\n",
            "rule r:\n    if not (a) and b in [1]: stop\n    else:\n        put [c] in d\n",
        ),
        ("rule r:\n  draw (me)\n  x=1_000+007\n", "rule r:\n    draw(me)\n    x = 1_000 + 7\n"),
        ("def a=\n  1\n         +2\n", "def a =\n    1\n    + 2\n"),
        (
            "def a=[\n 1,#one\n #two\n        f(\n 2),\n]\n",
            "def a = [\n    1,  # one\n    # two\n    f(\n        2),\n]\n",
        ),
        (
            "rule r:\n #first\n  a()\n  #last\n#next\nseats 2\n #end\n",
            "rule r:\n    # first\n    a()\n    # last\n# next\nseats 2\n# end\n",
        ),
        ("card　甲　「甲，{ x }」：　Card　×２，hp　３　＃好\n", 'card 甲 "甲，{ x }": Card x2, hp 3  # 好\n'),
        (
            'rule r:\n    say “a  "b" {1+1} #c”\n    say \'x\\"\'\n',
            'rule r:\n    say “a  "b" {1+1} #c”\n    say "x\\""\n',
        ),
        ("win w when a≥1\n", "win w when a >= 1\n"),
        ("", ""),
    ],
)
def test_there_is_one_layout(typed, tidy):
    assert fmt(typed) == tidy
    assert fmt(tidy) == tidy


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.stem)
def test_bundled_files_are_laid_out_and_come_back_from_any_spacing(path):
    text = path.read_text(encoding="utf-8")
    tidy = fmt(text)
    assert tidy == text or path.name.startswith(AS_TYPED)
    rng, source, lines = random.Random(path.name), Source("it", tidy), []
    step = rng.choice(["\t", "  ", "\u3000", " " * 7])
    for number, line in enumerate(source.lines, 1):
        # Spaces are added wherever there is one, and after each sign.
        for word in reversed(list(words(source, number))):
            if word.kind != "COMMENT" and (word.kind == "SIGN" or line[word.end - 1 : word.end] == " "):
                line = line[: word.end - 1] + " " * rng.randrange(3) + line[word.end - 1 :]
        lines.append(re.sub("^ +", lambda found: step * (len(found[0]) // 4), line) + " " * rng.randrange(2))
    mangled = "\n".join(lines) + "\n"
    assert fmt(mangled) == tidy
    assert meaning(parse(Source("it", mangled))) == meaning(parse(Source("it", text)))


def test_a_file_that_does_not_parse_is_not_laid_out():
    with pytest.raises(RulesError, match=r"it\.rules:2"):
        fmt("seats 2\nrule (\n")


def test_a_layout_that_would_change_the_meaning_is_refused(monkeypatch):
    monkeypatch.setattr(formatter, "_spelled", lambda _, word: word.text.replace("+", "-"))
    with pytest.raises(RefereeError, match="would change its meaning"):
        fmt("def a = 1 + 2\n")
