"""Writes a file so that it is either whole or as it was."""

import os
import secrets
import shutil
from pathlib import Path

from referee.errors import UsageError


def save(path: Path, text: str) -> None:
    """A link stays a link, and a file keeps its permissions."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(text.encode())
            return
        if target.exists() and not os.access(target, os.W_OK):
            raise UsageError(f"{path} is read-only.")
        with draft.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()
