"""`referee site`: an event as static pages."""

import re
import shutil
from pathlib import Path

import pytest

from referee.cli.main import main
from referee.ledger import site
from tests.ledger.events import Event


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "cup"
    bots = "ann=random", "王牌=random", "cy=greedy:5"
    assert main(["tournament", "kuhn_poker", *bots, "--rounds", "1", "--workers", "1", "--out", str(folder)]) == 0
    return folder


@pytest.fixture(autouse=True)
def here(cup, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(cup, "cup")


def reached(page, found):
    """Add every file that links lead to. A link that leads nowhere fails."""
    found.add(page)
    text = page.read_text("utf-8")
    is_listing = page.suffix == ".html" and not page.name.startswith("replay")
    for link in re.findall('<a href="([^"]*)"', text) if is_listing else ():
        if (target := (page.parent / link).resolve()) not in found:
            reached(target, found)
    return found


def test_the_site_links_every_match_holds_no_key_and_passes_an_audit(monkeypatch, capfd):
    monkeypatch.setattr(site, "_ROWS", 2)
    monkeypatch.setattr(site, "_LATEST", 1)
    assert main(["site", "cup", "--replays", "2"]) == 0
    assert main(["site", "cup"]) == 0
    logs = len(list(Path("cup/logs").iterdir()))
    assert f"{logs - 2} new replay" in capfd.readouterr().out
    found = reached(Path("cup-site/index.html").resolve(), set())
    assert found >= {*Path("cup-site/pages").resolve().iterdir(), *Path("cup-site/logs").resolve().iterdir()}
    assert sum(path.name.startswith("replay") for path in found) == logs
    assert "王牌" in Path("cup-site/pages/entrant-2.html").read_text("utf-8")
    assert not [path for path in Path("cup-site").rglob("*") if path.is_file() and b"PRIVATE KEY" in path.read_bytes()]
    assert main(["audit", "cup-site"]) == 0


def test_it_is_not_made_beside_a_private_key_or_among_other_files(capfd):
    shutil.copytree("cup", "copy")
    Path("mine").mkdir()
    Path("mine/index.html").write_text("mine")
    for words in (["cup", "--out", "cup"], ["cup", "--out", "copy"], ["cup", "--out", "mine"], ["mine"]):
        assert main(["site", *words]) == 2
    assert [path.read_text() for path in Path().rglob("index.html")] == ["mine"]


def test_a_changed_ledger_or_a_swapped_log_is_refused(capfd):
    shutil.copy("cup/logs/000001.jsonl", "cup/logs/000002.jsonl")
    assert main(["site", "cup"]) == 1
    assert "the log of match 2 is not" in capfd.readouterr().err
    ledger = Path("cup/ledger.jsonl")
    ledger.write_bytes(ledger.read_bytes().replace(b'"ann"', b'"bob"'))
    assert main(["site", "cup", "--out", "other"]) == 1
    assert ("ledger.jsonl:" in capfd.readouterr().err, Path("other").exists()) == (True, False)


def test_a_name_stays_text_and_a_match_that_is_being_played_is_listed():
    event = Event("ladder", 1)
    event.write("join", "../<b>x</b>&amp;")
    assert event.advance()
    Path("live").mkdir()
    Path("live/ledger.jsonl").write_text("".join(f"{head.line}\n" for head in event.heads))
    assert main(["site", "live"]) == 0
    for page in ("index.html", "pages/entrant-2.html"):
        text = Path("live-site", page).read_text("utf-8")
        assert ("../&lt;b&gt;x&lt;/b&gt;&amp;amp;" in text, "<b>x" in text, "Being played" in text) == (1, 0, 1)
