"""The same rules give the same game, however they are compiled or looked at. tests/random_games makes up the rules."""

import re
from pathlib import Path

import pytest

from tests.random_games import forms
from tests.random_games.author import Author
from tests.random_games.ways import compare

ROOT = Path(__file__).parents[2]
BATCH = 10
SEEDS = range(300)


@pytest.mark.parametrize(
    "first", [pytest.param(first, marks=[pytest.mark.slow] * (first >= 10)) for first in SEEDS[::BATCH]]
)
def test_a_random_game_plays_alike_in_every_way(first):
    games = []
    for seed in range(first, first + BATCH):
        try:
            games.append(compare(seed))
        except Exception as error:
            error.add_note(f"To see the rules: python -m tests.random_games {seed} --rules")
            raise
    assert sum(game.decisions >= 10 for game in games) >= BATCH // 2


@pytest.fixture(scope="module")
def written():
    """The text of all the games, and the forms that it was made from."""
    authors = [Author(seed) for seed in SEEDS]
    text = "".join(text for author in authors for text in author.game()[0].values())
    return text, {form for author in authors for form in author.used}


def test_random_games_use_every_keyword_and_sign_of_the_grammar(written):
    grammar = (ROOT / "grammar" / "rules.lark").read_text("utf-8")
    # A scenario is no part of play.
    grammar = re.sub(r"// Scenarios.*?(?=// Expressions)|//[^\n]*", "", grammar, flags=re.DOTALL)
    phrases = {" ".join(run.replace('"', "").split()) for run in re.findall(r'(?:"[^" ]+" *)+', grammar)}
    words = f" {' '.join(re.findall(r'[a-zA-Z_0-9]+|->|[-+=!<>]=|[^ ]', written[0]))} "
    assert len(phrases) > 90
    assert {phrase for phrase in phrases if f" {phrase} " not in words} == set()


def test_random_games_use_every_built_in_of_the_reference(written):
    page = (ROOT / "docs" / "language.md").read_text("utf-8").split("## Expressions")[1].split("\n## ")[0]
    rows = page[page.index("| `count`") :].split("\n\n")[0].splitlines()
    built_ins = {name for row in rows for name in re.findall(r"`(\w+)", row.split(" | ")[0])}
    assert len(built_ins) > 20
    assert built_ins - set(re.findall(r"(\w+)\(", written[0])) == set()


def test_random_games_use_every_form_that_their_author_knows(written):
    tables = (*forms.LEAVES.values(), *forms.VALUES.values(), forms.STATEMENTS, forms.COMPOUND_STATEMENTS)
    assert {form for table in (*tables, forms.RUNAWAYS) for form in table} - written[1] == set()
