"""The TextMate grammar. Its patterns keep to what Python's `re` and the editors' engine both understand."""

import json
import random
import re
from pathlib import Path

from referee.syntax import tables, tokens
from referee.syntax.source import Mistake, Source

EDITORS = Path(__file__).parents[2] / "editors"
GRAMMAR = json.loads((EDITORS / "rules.tmLanguage.json").read_text(encoding="utf-8"))


def flat(patterns):
    for one in patterns:
        if "include" in one:
            included = GRAMMAR["repository"][one["include"][1:]]
            yield from flat(included.get("patterns", [included]))
        else:
            yield one


def scopes(line):
    """Each piece of a line with its scope: the earliest match wins, then the first pattern. Texts are not entered."""
    at, found = 0, []
    rules = [(re.compile(one["match"]), one) for one in flat(GRAMMAR["patterns"])]
    while hits := [(hit, rule) for pattern, rule in rules if (hit := pattern.search(line, at))]:
        hit, rule = min(hits, key=lambda pair: pair[0].start())
        named = {} if "name" in rule else rule["captures"]
        parts = [(hit[int(group)], one["name"]) for group, one in named.items() if hit[int(group)]]
        found += [(text.strip(), ".".join(scope.split(".")[:2])) for text, scope in parts or [(hit[0], rule["name"])]]
        at = hit.end()
    return found


def test_the_highlighted_keywords_are_those_of_the_grammar():
    keywords = {one.pattern.value for one in tables.parser().terminals if one.pattern.value.isalpha()}
    rules = [one for one in flat(GRAMMAR["patterns"]) if one.get("name", "keyword").startswith("keyword")]
    listed = {word for one in rules for word in re.findall("[a-z]{2,}", re.sub(r"\\.", " ", one["match"]))}
    assert listed == keywords


def test_a_word_is_a_keyword_only_where_it_acts_as_one():
    assert scopes("replace move set(card in me.hand):  # ok") == [
        ("replace", "storage.modifier"),
        ("move", "storage.type"),
        ("set", "entity.name"),
        ("card", "variable.other"),
        ("in", "keyword.operator"),
        ("me", "variable.language"),
        ("hand", "variable.other"),
        ("# ok", "comment.line"),
    ]
    assert scopes('    say "No # here" to me')[:2] == [("say", "keyword.control"), ('"No # here"', "string.quoted")]
    assert scopes("    show(top)")[0] == ("show", "entity.name")
    assert scopes("　　say　「你好」") == [("say", "keyword.control"), ("「你好」", "string.quoted")]


def test_what_stands_under_a_card_or_a_family_is_highlighted():
    assert scopes("    private var used = false")[0] == ("private var", "keyword.control")
    assert scopes('    card suit_n "{n}": Number')[0] == ("card", "keyword.control")
    assert scopes("    card = other")[0] == ("card", "variable.other")
    assert ("until before", "keyword.other") in scopes("    adjust power(c) by 1 until before dawn")


def test_a_text_is_highlighted_as_far_as_the_language_takes_it_in_any_quotes():
    rng, seen = random.Random(0), set()
    quotes = sorted({*tokens._CLOSERS, *"".join(tokens._CLOSERS.values())})
    for _ in range(3000):
        line = rng.choice(list(tokens._CLOSERS)) + "".join(rng.choices([*quotes, *"\\a#{}"], k=12))
        try:
            text = line[: next(tokens.words(Source("", line), 1)).end - 1]
            seen.add(text[0] + text[-1])
        except Mistake:
            text = line
        assert scopes(line)[0] == (text, "string.quoted")
    assert seen == {opener + closer for opener, closers in tokens._CLOSERS.items() for closer in closers}


def test_the_editor_extension_points_at_the_grammar():
    (grammar,) = json.loads((EDITORS / "package.json").read_text("utf-8"))["contributes"]["grammars"]
    assert json.loads((EDITORS / grammar["path"]).read_text(encoding="utf-8"))["scopeName"] == grammar["scopeName"]
