"""The bundled files as they were while being typed. `REFEREE_TYPED=50` tries that many places in each."""

import os
import random

import pytest

from benchmarks.editor_client import Refused
from referee.compiler.link.files import gather
from referee.compiler.names.resolution import LOCAL
from referee.lsp.meanings import Meanings, spelled
from referee.resources import data_folder

PLACES = int(os.environ.get("REFEREE_TYPED", "0"))
FILES = sorted(data_folder("rules").rglob("*.rules"))
CHOSEN = FILES if PLACES else [path for path in FILES if path.stem in ("poison", "快攻", "hanabi", "gold.test")]
REQUEST_FAILED = -32803
each_file = pytest.mark.parametrize("path", CHOSEN, ids=lambda path: path.stem)


@pytest.mark.slow_except("poison")
@each_file
def test_every_request_is_answered_wherever_the_typing_has_got_to(desk, path):
    text, rng = path.read_text("utf-8"), random.Random(path.stem)
    for _ in range(PLACES or 8):
        cut = rng.randrange(len(text))
        rest = rng.choice(["", text[text.index("\n", cut) :], text[cut + rng.randrange(1, 9) :]])
        typed = text[:cut] + "¦" + rest
        for found in desk.mistakes(typed, path.stem):
            desk.under(found, desk.uri(path.stem))
        for method in ("completion", "hover", "definition", "documentSymbol", "codeLens", "formatting", "rename"):
            more = {"formatting": {"options": {"tabSize": 4, "insertSpaces": True}}, "rename": {"newName": "other"}}
            try:
                desk.ask(method, typed, path.stem, **more.get(method, {}))
            except Refused as refusal:
                assert (method, refusal.args[0]) == ("rename", REQUEST_FAILED), typed[-200:]
        desk.actions(typed, path.stem)


@pytest.mark.slow_except("poison")
@each_file
def test_the_name_that_the_author_went_on_to_type_is_offered(desk, path):
    meanings, rng = Meanings(gather([path])), random.Random(path.stem)
    file = meanings.files[0]
    uses = [one for one in meanings.occurrences(file) if not one.declares]
    for use in rng.sample(uses, min(len(uses), PLACES or 15)):
        place, lines = use.name.place, list(file.source.lines)
        line = lines[place.line - 1]
        # The loop of a comprehension is typed after the uses of its name.
        whole = (use.symbol.word == LOCAL and use.symbol.place[1:3] > place[1:3]) or rng.random() < 0.5
        lines[place.line - 1] = line[: place.column - 1] + "¦" + line[place.end_column - 1 :] * whole
        assert spelled(place) in desk.offered("\n".join(lines), path.stem), lines[place.line - 1]
