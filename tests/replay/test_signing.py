import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives import serialization

from referee.errors import UsageError
from referee.replay import Signer
from referee.replay.signing import public_key_from
from tests.replay.matches import FORGER, ORGANISER


def test_a_key_is_made_once_and_only_its_owner_can_read_it(tmp_path):
    path = tmp_path / "server.key"
    with ThreadPoolExecutor(8) as pool:
        keys = {signer.public_key for signer in pool.map(Signer.from_file, [path] * 8)}
    assert keys == {Signer.from_file(path).public_key}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [path]


def test_a_key_that_others_can_read_is_refused(tmp_path):
    Signer.from_file(tmp_path / "server.key")
    (tmp_path / "server.key").chmod(0o644)
    with pytest.raises(UsageError, match="chmod 600"):
        Signer.from_file(tmp_path / "server.key")


def test_a_key_works_on_a_drive_where_no_file_can_be_private(tmp_path, monkeypatch):
    """Linux gives every file on a FAT drive the same mode, whatever was asked for."""
    real_open = os.open

    def open_on_fat(path, flags, *mode):
        descriptor = real_open(path, flags, *mode)
        os.fchmod(descriptor, 0o755)
        return descriptor

    monkeypatch.setattr(os, "open", open_on_fat)
    path = tmp_path / "server.key"
    assert Signer.from_file(path).public_key == Signer.from_file(path).public_key
    assert stat.S_IMODE(path.stat().st_mode) == 0o755
    assert list(tmp_path.iterdir()) == [path]


def test_a_damaged_key_file_is_refused_and_kept(tmp_path):
    path = tmp_path / "server.key"
    path.write_text("not a key")
    path.chmod(0o600)
    with pytest.raises(UsageError, match="not an Ed25519 private key"):
        Signer.from_file(path)
    assert path.read_text() == "not a key"


def test_derived_bytes_depend_on_the_key_and_the_label():
    assert len({ORGANISER.derive("a"), ORGANISER.derive("a"), ORGANISER.derive("b"), FORGER.derive("a")}) == 3


def test_an_expected_key_may_be_digits_or_a_file_in_any_usual_form(tmp_path):
    signer = Signer.from_file(tmp_path / "private.pem")
    public = signer._key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    (tmp_path / "public.pem").write_bytes(public)
    (tmp_path / "digits.txt").write_text(signer.public_key + "\r\n", "utf-16")
    given = [signer.public_key.upper(), *map(str, tmp_path.iterdir())]
    assert {public_key_from(one) for one in given} == {signer.public_key}
    with pytest.raises(UsageError, match="64 hexadecimal digits"):
        public_key_from(signer.public_key[1:])
