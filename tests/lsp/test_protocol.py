"""Positions, URIs, and starting and stopping."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import quote

import pytest

from benchmarks.editor_client import Editor
from tests.cli.manual import blocks
from tests.lsp.desk import KN, Desk

# A byte order mark, a character of two UTF-16 units, and characters at which only Python would break a line.
AWKWARD = (
    "\ufeffextends kn_beta4\r\n# \u2028 \x0c \x85\r\nvar 𠮷數 = 0\r\nafter defeat(c)：say 「𠮷😀{𠮷數 + c.hpp}」\r\n"
)


@pytest.mark.slow_except("utf-16")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_are_right_in_chinese_text_in_each_encoding(tmp_path, encoding):
    editor = Editor(capabilities={"general": {"positionEncodings": [encoding]}})
    desk = Desk(editor, tmp_path)
    try:
        assert editor.capabilities["positionEncoding"] == encoding
        assert list(map(desk.under, desk.mistakes(AWKWARD))) == ["kn_beta4"]
        text = AWKWARD.replace("beta4", "beta46")
        assert list(map(desk.under, desk.mistakes(text))) == ["hpp"]
        shown = desk.ask("hover", text.replace("{𠮷", "{𠮷¦"))
        assert (desk.under(shown), shown["contents"]) == ("𠮷數", {"kind": "plaintext", "value": "var 𠮷數: Int"})
        assert "hp" in desk.offered(text.replace("c.hpp", "c.¦"))
    finally:
        assert editor.leave() == 0


def test_a_cursor_past_the_end_is_at_the_end(desk):
    cursor = desk.type(KN + "set ")
    for position in ({"line": 1, "character": 99}, {"line": 99, "character": 99}):
        items = desk.editor.request("textDocument/completion", cursor | {"position": position})
        assert "turn_draw" in (item["label"] for item in items)


def test_an_open_file_keeps_the_uri_that_the_editor_spelled(desk):
    """VS Code escapes the colon of a drive, and editors differ in the case of escapes."""
    desk.save("base", KN)
    path = (desk.folder / "base.rules").as_posix()
    spelled = "file:///" + quote(path.lstrip("/")).replace("%E6", "%e6").replace("base", "%62ase")
    desk.type(KN + "option bounty = 1", uri=spelled)
    (found,) = desk.ask("definition", "extends base\nset ¦bounty = 2")
    assert (found["uri"], desk.under(found)) == (spelled, "bounty")


@pytest.mark.slow
def test_the_manual_gives_neovim_and_helix_a_command_that_serves():
    page = Path(__file__).parents[2] / "docs" / "editors.md"
    helix = tomllib.loads(*blocks(page, "toml"))
    server = helix["language-server"][helix["language"][0]["language-servers"][0]]
    command = [server["command"], *server["args"]]
    assert re.findall(r"\w+", re.search("cmd = {(.*?)}", *blocks(page, "lua"))[1]) == command
    assert Editor(command=[sys.executable, "-m", *command]).leave() == 0


def test_the_server_ends_quietly_when_its_editor_goes_away():
    command = [sys.executable, "-m", "referee", "lsp", "--stdio"]
    done = subprocess.run(command, input=b"", capture_output=True, timeout=300, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (1, b"", b"")
