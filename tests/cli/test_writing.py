"""No command destroys a user's file."""

import argparse
import errno
import importlib
import itertools
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from referee import cli, saving
from referee.cli.main import COMMANDS, main
from referee.cli.writing import Requested
from referee.errors import UsageError
from referee.replay import Signer, audit_log
from referee.saving import LOG, PAGE, RECEIPT, Output

SAMPLES = Path(__file__).parents[1] / "samples"
LOGS = [path.read_bytes() for path in sorted((SAMPLES / "tournament/logs").iterdir())]
NOBODY = "--server=127.0.0.1:0"

# For each output flag, a command line that lacks only that flag, and a file that it reads.
OUTPUTS = {
    ("play", "--log"): ("mine.rules", "base.rules"),
    ("join", "--log"): (f"--new mine.rules {NOBODY}", "base.rules"),
    ("join", "--receipt"): (f"--new mine.rules {NOBODY}", "base.rules"),
    ("compile", "--wasm"): ("mine.rules", "base.rules"),
    ("cards", "--html"): ("mine.rules", "base.rules"),
    ("cards", "--csv"): ("mine.rules", "base.rules"),
    ("cards", "--xlsx"): ("mine.rules", "base.rules"),
    ("cards", "--output"): ("mine.rules --import table.csv", "table.csv"),
    ("simulate", "--html"): ("mine.rules --compare --games 1000000000", "base.rules"),
    ("replay", "--html"): ("a.jsonl", "a.jsonl"),
    ("tables", "--sqlite"): ("a.jsonl", "a.jsonl"),
    ("export", "--backup"): ("--db server.db", "server.db"),
}
# The other flags that take a path. The first are only read. The rest are never replaced, and have tests of their own.
READ = {
    "--import",
    "--translations",
    "--key",
    "--organiser-key-file",
    "--tls-cert",
    "--tls-key",
    "--tls-roots",
    ("audit", "--receipt"),
}
KEPT = {
    "--db",
    "--key-file",
    ("export", "--out"),
    ("tournament", "--out"),
    ("site", "--out"),
    ("conformance", "--keep"),
    ("tables", "--csv"),
    ("audit", "--kept"),
    ("signup", "--kept"),
    ("enter", "--kept"),
    ("withdraw", "--kept"),
    ("results", "--logs"),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLES / "tournament/coin.rules", "base.rules")
    Path("mine.rules").write_text("extends base\n")
    Path("table.csv").write_text("name,kind\n")
    Path("a.jsonl").write_bytes(LOGS[0])
    Path("server.db").write_text("a database")


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_every_flag_that_takes_a_path_is_known_to_the_writer():
    through_the_writer, others = set(), set()
    os.mkdir("1")
    for command in COMMANDS:
        importlib.import_module(f"referee.cli.{command}").configure(parser := argparse.ArgumentParser())
        nested = [one.choices.values() for one in parser._actions if isinstance(one, argparse._SubParsersAction)]
        actions = [action for one in itertools.chain([parser], *nested) for action in one._actions]
        for action in (action for action in actions if action.option_strings and action.nargs != 0):
            flag = action.option_strings[0]
            if action.type is Path or re.search(r"FILE|FOLDER|DIR|PATH|[Ww]rit", f"{action.metavar} {action.help}"):
                is_output = action.type is not None and isinstance(action.type("1"), Requested)
                (through_the_writer if is_output else others).add((command, flag))
    assert through_the_writer == OUTPUTS.keys()
    assert not [found for found in others if not {found, found[1]} & (READ | KEPT)], "declare it with add_output"


def test_no_command_writes_a_file_by_itself():
    writes = re.compile(r"""\.write_(bytes|text)\(|open\([^)]*["'][wax]b?\+?["']|O_CREAT""")
    assert not [path.name for path in Path(cli.__file__).parent.glob("*.py") if writes.search(path.read_text("utf-8"))]


@pytest.mark.parametrize(("command", "flag"), OUTPUTS)
def test_neither_an_input_nor_a_file_of_another_kind_is_replaced(command, flag, capfd):
    words, read = OUTPUTS[command, flag]
    Path("notes.txt").write_text('{"my": "notes"}')
    Path("index.html").write_text("<!doctype html>\n<html>\n<head>\n<title>Mine</title>")
    os.mkdir("folder")
    os.symlink(read, "link")
    os.link(read, "twin")
    before = files()
    for path, force, cause in [
        *((path, ["--force"], "would write over the") for path in (read, f"folder/../{read}", "link", "twin")),
        *((path, [], "Add --force") for path in ("notes.txt", "index.html")),
        ("folder", ["--force"], "is a folder"),
        ("missing/file", [], "there is no folder"),
    ]:
        assert main([command, *words.split(), flag, path, *force]) == 2
        assert cause in capfd.readouterr().err
    assert files() == before


@pytest.mark.slow
def test_a_page_replaces_a_page_and_a_log_only_by_force():
    Path("b.jsonl").write_bytes(LOGS[1])
    Path("page.html").touch()
    for words in ["cards mine.rules", "simulate mine.rules --compare --games 2", "replay a.jsonl", "cards mine.rules"]:
        before = Path("page.html").read_bytes()
        assert main([*words.split(), "--html", "page.html"]) == 0 and Path("page.html").read_bytes() != before
    assert main(["replay", "--html", "a.jsonl", "b.jsonl"]) == 2 and Path("a.jsonl").read_bytes() == LOGS[0]
    assert main(["replay", "--html", "a.jsonl", "b.jsonl", "--force"]) == 0
    assert Path("a.jsonl").read_bytes().startswith(b"<!doctype")


def test_two_outputs_cannot_share_a_file(capfd):
    assert main(["cards", "mine.rules", "--html", "new", "--csv", "./new", "--force"]) == 2
    assert "the file for --html" in capfd.readouterr().err and not Path("new").exists()


@pytest.mark.slow
def test_playing_to_the_same_log_again_keeps_the_earlier_one(capfd):
    assert main(["play", "mine.rules", "--log", "a.jsonl"]) == 0
    assert "Kept the earlier a.jsonl as a.1.jsonl" in capfd.readouterr().err
    assert Path("a.1.jsonl").read_bytes() == LOGS[0] != Path("a.jsonl").read_bytes()
    assert audit_log(Path("a.jsonl").read_bytes()).valid


def test_a_signed_file_is_set_aside_unless_it_is_the_same_or_force_is_given():
    kept = [Output(Path("a.jsonl"), LOG).write(log) for log in (LOGS[0], LOGS[1], LOGS[0])]
    assert kept == [None, Path("a.1.jsonl"), Path("a.2.jsonl")] and [path.read_bytes() for path in kept[1:]] == LOGS
    assert Output(Path("a.jsonl"), LOG, force=True).write(LOGS[1]) is None and Path("a.jsonl").read_bytes() == LOGS[1]
    shutil.copy(SAMPLES / "logs/kn.receipt.json", "r.json")
    assert Output(Path("r.json"), RECEIPT).write(b"{}") == Path("r.1.json")


def test_a_file_that_appears_during_the_work_is_not_lost():
    log, page = Output(Path("new.jsonl"), LOG), Output(Path("new.html"), PAGE)
    for output in (log, page):
        output.path.write_text("mine")
    assert log.write(LOGS[0]).read_text() == "mine"
    with pytest.raises(UsageError, match="would be lost"):
        page.write(b"a page")


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files()
    monkeypatch.setattr(os, "fsync", full)
    for force in (False, True):
        with pytest.raises(UsageError, match=r"a\.jsonl: No space left"):
            Output(Path("a.jsonl"), LOG, force=force).write(LOGS[1])
    assert files() == before


@pytest.mark.slow
def test_standard_output_and_pipes_are_added_to():
    command = [sys.executable, "-m", "referee", "replay", "a.jsonl", "--html", "/dev/stdout"]
    Path("out.txt").write_bytes(b"before\n")
    with open("out.txt", "ab") as out:
        subprocess.run(command, stdout=out, check=True)
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
        assert main(["replay", "a.jsonl", "--html", "pipe"]) == 0
        page = reader.communicate()[0]
    assert page.endswith(b"</html>\n") and Path("out.txt").read_bytes() == b"before\n" + page


def test_a_log_on_standard_input_is_an_input_too():
    with open("a.jsonl", "rb") as log:
        command = [sys.executable, "-m", "referee", "replay", "-", "--html", "a.jsonl", "--force"]
        assert subprocess.run(command, stdin=log, capture_output=True, check=False).returncode == 2
    assert Path("a.jsonl").read_bytes() == LOGS[0]


def test_keys_backups_and_exports_need_no_hard_links_or_permissions(monkeypatch, capfd):
    def unsupported(*_, **__):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    with closing(sqlite3.connect("old.db")) as database:
        database.executescript((SAMPLES / "db/schema_1.sql").read_text("utf-8"))
    monkeypatch.setattr(os, "link", unsupported)
    monkeypatch.setattr(os, "chmod", unsupported)
    key = Signer.from_file("new.key").public_key
    saving.create_secret(Path("new.key"), b"too late")
    assert Signer.from_file("new.key").public_key == key
    assert main(["export", "--db", "old.db", "--backup", "copy.db"]) == 0
    assert Path("copy.db").stat().st_mode & 0o077 == 0
    assert main(["export", "--db", "copy.db"]) == 0
    exported = files()
    assert main(["export", "--db", "copy.db"]) == 0 and files() == exported
    (log := next(Path("logs").iterdir())).write_text("my notes")
    assert main(["export", "--db", "copy.db"]) == 2 and log.read_text() == "my notes"
    assert main(["export", "--db", "copy.db", "--force"]) == 0 and files() == exported
