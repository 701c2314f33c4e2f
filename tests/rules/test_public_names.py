"""Users' house rules depend on the names in the bundled files, so a name that has shipped stays as it is.

`python -m tests.rules.test_public_names` adds new names to the list. It never takes one away.
"""

import functools
from pathlib import Path

import pytest

import referee
from referee.game import bundled_names
from tests.rules.bundled import HOUSE_RULES, KN, path_of

LIST = Path(__file__).with_name("public_names.txt")


def names_in(game):
    described = game.describe()
    names = {f"{name['kind']} {name['signature']}" for name in described["names"]}
    names |= {f"member {enum['name']}.{member}" for enum in described["enums"] for member in enum["members"]}
    names |= {f"offer {decision['name']}.{move}" for decision in described["decisions"] for move in decision["moves"]}
    for kind in described["kinds"]:
        names |= {f"attribute {kind['name']}.{name}: {of}" for name, of in kind["attributes"].items()}
        names |= {f"parent {kind['name']} is {parent}" for parent in kind["parents"]}
    return names


@functools.cache
def present(name):
    names = names_in(referee.load(name))
    return names - present(KN) if name in HOUSE_RULES else names


def listed():
    files = {}
    for line in LIST.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            names = files[line[1:-1]] = set()
        elif line:
            names.add(line)
    return files


@pytest.mark.slow_except("kn_beta46", "poker", "goofspiel", "hearts")
@pytest.mark.parametrize("name", listed())
def test_no_public_name_is_removed_or_changed(name):
    assert sorted(listed()[name] - names_in(referee.load(name))) == []


@pytest.mark.slow
def test_every_public_name_is_listed():
    """Mark a new name `private`, or add it to the list and keep it for good."""
    files = listed()
    assert set(bundled_names()) <= set(files)
    assert [f"{file}: {name}" for file in bundled_names() for name in sorted(present(file) - files[file])] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("def prey", "private def prey", "def prey"),
        ("can_target(c: Character, target: Card)", "can_target(c: Character, aim: Card)", "check can_target"),
        ("require once:", "require only_once:", "require can_attack.once"),
    ],
)
def test_an_edit_that_would_break_a_house_rule_is_noticed(old, new, lost, tmp_path):
    edited = tmp_path / f"{KN}.rules"
    edited.write_text(path_of(KN).read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    (gone,) = listed()[KN] - names_in(referee.load(edited))
    assert gone.startswith(lost)


if __name__ == "__main__":
    files = listed()
    for name in bundled_names():
        files[name] = files.get(name, set()) | present(name)
    sections = ("\n".join([f"[{name}]", *sorted(names), ""]) for name, names in sorted(files.items()))
    LIST.write_text("\n".join(sections), encoding="utf-8")
