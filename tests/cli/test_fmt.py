import io
from pathlib import Path

import pytest

from tests.authoring.commands import referee  # noqa: F401

# ruff: noqa: F811

UNTIDY, TIDY = "set  甲=1 #好\n", "set 甲 = 1  # 好\n"


@pytest.mark.parametrize(
    "data", [UNTIDY.encode(), TIDY.encode("utf-16"), TIDY.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_check_fails_and_changes_nothing_until_the_file_is_laid_out(referee, data):
    (path := Path("a.rules")).write_bytes(data)
    assert (referee("fmt", "--check", path).status, referee("fmt", "--diff", path).status) == (1, 1)
    assert path.read_bytes() == data
    assert referee("fmt", path, "--json").json["changed"] == ["a.rules"]
    assert path.read_bytes() == TIDY.encode()
    assert referee("fmt", "--check", path).status == 0


def test_a_broken_file_is_left_alone_and_the_others_are_laid_out(referee):
    Path("a.rules").write_text("set  (\n")
    Path("b.rules").write_bytes(UNTIDY.encode("big5"))
    Path("c.rules").write_bytes(UNTIDY.encode())
    ran = referee("fmt", ".")
    assert (ran.status, "a.rules:1:6" in ran.err, "Big5" in ran.err) == (1, True, True)
    assert [Path(f"{name}.rules").read_bytes() for name in "abc"] == [b"set  (\n", UNTIDY.encode("big5"), TIDY.encode()]


def test_links_and_permissions_are_kept(referee):
    (path := Path("a.rules")).write_bytes(UNTIDY.encode())
    path.chmod(0o640)
    (link := Path("link.rules")).symlink_to(path)
    assert referee("fmt", link).status == 0
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, TIDY.encode(), 0o640)


def test_a_failed_write_loses_nothing(referee, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := Path("a.rules")).write_bytes(UNTIDY.encode())
    monkeypatch.setattr("os.fsync", full)
    ran = referee("fmt", path)
    assert (ran.status, "a.rules: No space left" in ran.err) == (2, True)
    assert ([*Path().iterdir()], path.read_bytes()) == ([path], UNTIDY.encode())


def test_a_dash_goes_from_standard_input_to_standard_output(referee, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(UNTIDY.encode())))
    assert referee("fmt", "-").out == TIDY
