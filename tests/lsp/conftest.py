import pytest

from benchmarks.editor_client import Editor
from tests.lsp.desk import CAPABILITIES, Desk


@pytest.fixture(scope="session")
def _server(tmp_path_factory):
    complaints = tmp_path_factory.mktemp("lsp") / "stderr"
    with complaints.open("wb") as stderr:
        editor = Editor(capabilities=CAPABILITIES, stderr=stderr)
        yield editor, complaints
        assert editor.leave() == 0


@pytest.fixture
def desk(_server, tmp_path):
    """An editor with an empty folder open. The server may write nothing to its standard error meanwhile."""
    editor, complaints = _server
    folder = tmp_path / "我的 規則 #1 100%"
    folder.mkdir()
    named, before = [{"uri": folder.as_uri(), "name": "mine"}], complaints.stat().st_size
    editor.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": named, "removed": []}})
    editor.heard.clear()
    yield Desk(editor, folder)
    editor.close()
    editor.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [], "removed": named}})
    assert complaints.read_bytes()[before:].decode(errors="replace") == ""
