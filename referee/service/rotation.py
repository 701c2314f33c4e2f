"""Changes to a server's key file. A server reads it when it starts, and then moves its database on to the first key."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from referee.errors import UsageError
from referee.replay import Signer
from referee.saving import drafted
from referee.service.storage.export import opened

# More would not fit in what is read of a key file.
_MOST_KEYS = 30


def rotate_key(db: str, file: Path) -> tuple[str, list[str]]:
    """Put a new key before the file's others. Gives the public halves of it and of them."""
    with opened(db) as store:
        held = _held(file, store.database.name, store.about()[1])
    if len(held) >= _MOST_KEYS:
        raise UsageError(f"{file} holds {_MOST_KEYS} keys, which is the most. Erase the old ones with --retire.")
    _save(file, [new := Signer.generate(), *held])
    return new.public_key, [signer.public_key for signer in held]


def retire_keys(db: str, file: Path) -> tuple[str, list[str]]:
    """Erase all but the first key, unless the database still needs them. Gives the public halves of it and of them."""
    with opened(db) as store:
        in_use = store.about()[1]
        first, *others = _held(file, store.database.name, in_use)
        if first.public_key != in_use:
            raise UsageError("no server has started with the new key yet. Restart it first, and then retire the old.")
        if others and (matches := store.unfinished_without([in_use])):
            raise UsageError(
                f"matches that began under an old key are not over: {len(matches):,}, such as {matches[0]}. "
                "Wait for them, or end them with `referee matches end`."
            )
    _save(file, [first])
    return in_use, [signer.public_key for signer in others]


def _held(file: Path, database: str, its_key: str) -> list[Signer]:
    if not file.exists():
        raise UsageError(f"{file}: there is no such key file. Give the server's with --key-file.")
    held = Signer.all_from_file(file)
    if its_key not in [signer.public_key for signer in held]:
        raise UsageError(f"{file} does not hold the key of {database}, whose public half is {its_key}")
    return held


def _save(file: Path, signers: Sequence[Signer]) -> None:
    owner = file.stat()
    with drafted(file, private=True) as draft:
        draft.write_bytes(b"".join(signer.pem() for signer in signers))
        # An administrator may be doing this for the server's user.
        if (draft.stat().st_uid, draft.stat().st_gid) != (owner.st_uid, owner.st_gid):
            shutil.chown(draft, owner.st_uid, owner.st_gid)
        draft.chmod(owner.st_mode & 0o777)
