"""The table as one viewer knows it."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class View:
    """`data` is plain lists and dicts, laid out as docs/library.md says. It is the caller's own copy."""

    data: dict[str, Any]

    def to_json(self) -> str:
        return json.dumps(self.data, ensure_ascii=False, separators=(",", ":"))
