"""`referee translate`: catalogues are made, kept up to date and checked."""

import json
from pathlib import Path

import pytest

from referee.cli.main import main
from referee.game import load
from referee.translation.catalogues import Catalogues, key_of, read
from tests.cli.manual import blocks, run_shell

RULES = """# Toll: a seat pays 50% of what it has.
extends kn_beta46
card gate "Toll {Gate}": Moon x1
    text "Costs {turn_draw + 1}."
after enter(me, c) as toll: say "{me} pays for {c}."
scenario "not for players":
    say "Nor is this."
"""
PO = Path("my games/toll.de.po")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PO.parent.mkdir()
    Path("my games/toll.rules").write_text(RULES)


def translate(capsys, *flags):
    status = main(["translate", "my games/toll.rules", "--lang", "DE", *flags])
    return status, "".join(capsys.readouterr())


def fill(message, text, comment=""):
    """Type a translation, and give the line of its message."""
    before, found, after = PO.read_text("utf-8").partition(f'msgid "{message}"\nmsgstr ""')
    assert found
    PO.write_text(f'{before}{comment}msgid "{message}"\nmsgstr "{text}"{after}', "utf-8")
    return before.count("\n") + 1


def test_a_house_rules_catalogue_has_just_what_it_adds(capsys):
    assert translate(capsys, "--check")[0] == 1 and not PO.exists()
    status, out = translate(capsys)
    assert status == 0 and "5 messages, 5 still to translate" in out and "referee translate referee --lang de" in out
    assert {key_of(one) for one in read(PO) if one.id} == {
        *(("file", "Toll"), ("", "A seat pays 50% of what it has."), ("card", "Toll {{Gate}}")),
        *(("", "Costs {value1}."), ("", "{me} pays for {c}.")),
    }
    assert "python-format" not in PO.read_text("utf-8") and "#: toll.rules:5" in PO.read_text("utf-8")


def test_an_update_loses_no_translation_and_no_comment(capsys):
    translate(capsys)
    fill("{me} pays for {c}.", "Für {c} zahlt {me}.", "# Ask Bo.\n")
    Path("my games/toll.rules").write_text(RULES.replace("pays for", "has paid for"))
    translate(capsys)
    assert '#~ msgstr "Für {c} zahlt {me}."' in PO.read_text("utf-8")
    Path("my games/toll.rules").write_text(RULES)
    translate(capsys)
    once = PO.read_bytes()
    assert b"# Ask Bo." in once and "4 still" in translate(capsys)[1] and PO.read_bytes() == once
    assert Catalogues([PO.parent]).translation(["de_AT"], ["toll"]).text("3 pays for 4.") == "Für 4 zahlt 3."


def test_a_wrong_placeholder_is_named_with_its_line_and_only_that_message_is_left_out(capsys):
    translate(capsys)
    line = fill("{me} pays for {c}.", "{me} zahlt {Karte}.")
    fill("Toll", "Zoll")
    status, out = translate(capsys, "--check")
    assert (
        status == 1 and f"{PO}:{line}:1: error: The message has no placeholder {{Karte}}. It has {{c}}, {{me}}." in out
    )
    assert "The translation lacks {c}." in out
    assert json.loads(translate(capsys, "--json")[1])["diagnostics"][0]["line"] == line
    found = Catalogues([PO.parent])
    assert found.translation(["de"], ["toll"]).messages == {("file", "Toll"): "Zoll"} and len(found.problems) == 2


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ('msgid "a"\nmsgstr "open\n', "straight quotes"),
        ('msgid "a"\nmsgstr “b”\n', "straight quotes"),
        ('msgctxt "file"\nmsgid "Toll"\nmsgstr "Maut"\n', "has the same message"),
        ('\nmsgid "a"\n', "missing msgstr"),
        ('msgid "a"\nmsgstr "\udcb5\udcb5"\n', "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_its_line_and_left_alone(capsys, added, cause):
    translate(capsys)
    line = PO.read_bytes().count(b"\n") + 2
    PO.write_bytes(broken := PO.read_bytes() + added.encode(errors="surrogateescape"))
    status, out = translate(capsys)
    assert status == 1 and f"{PO}:{line}:1: error" in out and cause in out and PO.read_bytes() == broken


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_catalogue_is_read_as_notepad_saves_it(capsys, encoding):
    translate(capsys)
    fill("Toll", "Zöllner")
    PO.write_bytes(PO.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert Catalogues([PO.parent]).translation(["de"], ["toll"]).name("file", "Toll") == "Zöllner"


def test_a_bundled_catalogue_is_copied_here_to_be_changed(capsys):
    assert main(["translate", "house/spy", "--lang", "zh-Hant", "--check"]) == 0
    assert main(["translate", "house/spy", "--lang", "zh-Hant"]) == 0
    own = Path("spy.zh-Hant.po")
    own.write_text(own.read_text("utf-8").replace("間諜", "密探"), "utf-8")
    assert Catalogues([Path()]).translation(["zh_HK"], ["spy"]).name("card", "Spy") == "密探"
    assert main(["translate", "house/spy", "--lang", "german"]) == 2 and "no such language" in capsys.readouterr().err


@pytest.mark.slow
def test_the_page_on_translating_works_and_leaves_the_rules_hash_alone(tmp_path):
    out = run_shell(blocks(Path(__file__).parents[2] / "docs/translating.md", "sh"), tmp_path)
    assert "召喚幸運貓。" in out and "幸運貓帶來一張牌。" in out
    header = json.loads(Path("cat.jsonl").read_bytes().partition(b"\n")[0])
    Path("lucky_cat.zh-Hant.po").unlink()
    assert header["rules_hash"] == load("lucky_cat.rules").rules_hash
