"""How long an author waits for the language server, beside one `referee check` of the same house rule for KN.

Each wait runs from sending the changed text to reading the answer, over the real protocol, on a server that has the
file open. No text is sent twice, so no answer comes from a cache. The wait for mistakes includes the pause for typing.
"""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.editor_client import Editor
from benchmarks.measure import Figure, ratio
from referee.resources import data_folder

_HOOK = "after enter(me, c):\n    "
# What is typed at the end of the file, and one name that must then be offered.
_TYPED = {
    "a card's attributes": (_HOOK + "if c.", "poison"),
    "any value": (_HOOK + "draw(me, ", "turn_draw"),
    "a step to watch": ("after ", "defeat"),
}


def run(quick: bool) -> Iterator[Figure]:
    repeats, edits = 1 if quick else 15, itertools.count()
    saved = (data_folder("rules") / "house" / "poison.rules").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mine.rules")
        path.write_text(saved, "utf-8")
        uri, editor = path.as_uri(), Editor()

        def check() -> float:
            started = time.perf_counter()
            subprocess.run([sys.executable, "-m", "referee", "check", path], stdout=subprocess.DEVNULL, check=True)
            return (time.perf_counter() - started) * 1000

        def mistakes() -> float:
            started = time.perf_counter()
            editor.write(uri, f"{saved}{_HOOK}drew(me, {next(edits)})\n")
            (found,) = editor.diagnostics(uri)
            assert "Did you mean `draw`?" in found["message"]
            return (time.perf_counter() - started) * 1000

        def completion(typed: str, wanted: str) -> float:
            *above, last = f"{saved}# {next(edits)}\n{typed}".split("\n")
            cursor = {"textDocument": {"uri": uri}, "position": {"line": len(above), "character": len(last)}}
            started = time.perf_counter()
            editor.write(uri, "\n".join([*above, last]))
            items = editor.request("textDocument/completion", cursor)
            waited = time.perf_counter() - started
            assert wanted in (item["label"] for item in items)
            editor.diagnostics(uri)
            return waited * 1000

        def opening() -> float:
            started = time.perf_counter()
            fresh = Editor()
            fresh.write(uri, f"{saved}{_HOOK}drew(me, 1)\n")
            assert fresh.diagnostics(uri)
            waited = time.perf_counter() - started
            fresh.leave()
            return waited * 1000

        try:
            editor.write(uri, saved)
            editor.diagnostics(uri)
            yield ratio("Mistakes after an edit", mistakes, check, repeats=repeats, unit="ms", at_most=1)
            for name, case in _TYPED.items():
                ours = partial(completion, *case)
                yield ratio(f"Completing {name}", ours, check, repeats=repeats, unit="ms", at_most=0.1)
            yield ratio("Mistakes from a server that has yet to start", opening, check, repeats=repeats, unit="ms")
        finally:
            editor.leave()
