"""Whatever the language and the bundled files have gained, a house rule written before may use the same names."""

import json
from random import Random

import pytest

import referee
from referee.compiler.link.files import bundled_names, gather, stem
from referee.compiler.link.hiding import LATER_BUILT_INS, declared_names
from referee.syntax import tree
from referee.syntax.parser import parse
from referee.syntax.source import Source


def added_in(*files):
    return {word.text for file in files for node in file.each(tree.Added) for word in node.words}


def test_each_name_that_a_released_file_has_gained_is_listed_as_added(unpack):
    lines = (json.loads(line) for log in unpack("logs").glob("*.jsonl") for line in log.read_bytes().splitlines())
    released = {line["name"]: line["text"] for line in lines if line["type"] == "rules"}
    bundled = [name for name in bundled_names() if stem(name) in released]
    assert "kn_beta46" in bundled
    for name in bundled:
        now = next(file for file in gather([name]) if file.source.name == stem(name))
        gained = set(declared_names(now)) - set(declared_names(parse(Source(name, released[stem(name)]))))
        assert sorted(gained - added_in(now)) == [], name


def played(game):
    state = game.start(seed=1)
    state.playout(Random(1), 60)
    return state.history(None)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["def {} = 0", "private var Card.{} = 0", "rule {}: nothing", "kind {}"])
def test_a_house_rule_that_declares_every_later_name_changes_no_bundled_game(form, tmp_path):
    for name in bundled_names():
        files = gather([name])
        later = LATER_BUILT_INS | added_in(*files)
        own = next(file for file in files if file.source.name == stem(name))
        if not later & {word.text for one in own.declarations for word in one.node.names()} and name != "kn_beta46":
            continue
        taken = {word for file in files for word in declared_names(file)} - added_in(*files)
        mine = tmp_path / "mine.rules"
        mine.write_text("\n".join([f"extends {name}", *map(form.format, sorted(later - taken))]), encoding="utf-8")
        assert played(referee.load(mine)) == played(referee.load(name)), name
