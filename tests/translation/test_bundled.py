"""The bundled catalogues are complete, and fit what the referee really says."""

import random
import re
import shutil
import subprocess
from contextlib import suppress
from functools import cache

import pytest

import referee
from referee.authoring import extracting
from referee.errors import IllegalMove
from referee.game import ALL_SEEING, bundled_names
from referee.replay.drawing import Drawing
from referee.resources import data_folder
from referee.story import Wording
from referee.translation import Translation, catalogues
from referee.translation.catalogues import ENGINE, WEB, Catalogues
from referee.translation.messages import TOLD, move_message

FOLDER = data_folder("translations")
KN = ["kn_beta46", *(name for name in bundled_names() if name.startswith("house/"))]
OTHERS = [name for name in bundled_names() if name not in KN]
# The house rules that bring other kinds of event.
UNUSUAL = "ambush auction battle_cry best_of_three foresight play_on teams tokens transform 快攻"
SCRIPTS = {"zh-Hant": "big5", "zh-Hans": "gb2312"}
# The source itself calls the game and its ways to win by these letters.
LETTERS = re.compile("KN|FKL|SAO|RM|RKB|SSS|FD")
load = cache(referee.load)


def english_in(text):
    return re.findall("[A-Za-z]{2,}", LETTERS.sub("", text))


def translation(game, language):
    return Catalogues().translation([language], [file["name"] for file in game.describe()["files"]])


def played(game, seed, moves):
    """Every event of a random game, the refusals of moves whose arguments are mixed up, and the last table."""
    state, rng, refusals = game.start(seed), random.Random(seed), []
    while state.result is None and (moves := moves - 1):
        seat = state.to_act[0]
        cards = [
            {"handle": card["handle"]} for zone in state.view(seat).data["zones"] for card in zone.get("cards", ())
        ]
        for move in state.decision(seat)["moves"][:1] + rng.sample(state.decision(seat)["moves"], 1):
            args = {
                name: rng.choice(cards) if "handle" in str(value) else value for name, value in move["args"].items()
            }
            try:
                state.clone().submit(seat, move["name"], args)
            except IllegalMove as error:
                refusals += [error.message] * (error.code != "bad_arguments")
        state.playout(rng, 1)
    with suppress(IllegalMove):
        state.drop_out(0)
    return [*state.history(ALL_SEEING), *state.history(None)], refusals, state.view(ALL_SEEING).data


@pytest.mark.slow_except("referee", "kn_beta46")
@pytest.mark.parametrize("rules", [ENGINE, WEB, *KN])
def test_each_script_has_every_message_and_no_other(rules):
    name = rules.removeprefix("house/")
    own = {ENGINE: extracting.of_engine, WEB: extracting.of_web}
    wanted = own[rules]() if rules in own else extracting.of_rules(load(rules), name)
    for language, encoding in SCRIPTS.items():
        catalog = catalogues.read(path := FOLDER / f"{name}.{language}.po")
        found = {catalogues.key_of(one): one.string for one in catalog if one.id and one.string and not one.fuzzy}
        assert found.keys() == {one[:2] for one in wanted}, (
            f"In {FOLDER}, run: referee translate {rules} --lang {language}"
        )
        assert not [mistake for one in catalog if one.id for mistake in catalogues.mistakes(path, one)]
        assert "Model-translated" in catalog.header_comment
        # Each of these old encodings has the characters of one script only.
        "".join(re.findall("[\u4e00-\u9fff]", "".join(found.values()))).encode(encoding)


@pytest.mark.slow_except("kn_beta46")
@pytest.mark.parametrize("rules", [KN[0], *(f"house/{name}" for name in UNUSUAL.split())])
def test_all_that_is_said_in_kn_reads_as_chinese(rules):
    game = load(rules)
    description = game.describe()
    wording = Wording(description, translation(game, "zh-Hant"))
    events, refusals, view = played(game, 1, 300 if rules in (KN[0], "house/battle_cry") else 20)
    said = [*refusals, *(card["text"] for card in description["cards"])]
    said += [decision["prompt"] for decision in description["decisions"]]
    docs = [one["doc"] for part in ("wins", "options", "moves") for one in description[part]]
    docs += [paragraph for file in description["files"] for paragraph in file["doc"].split("\n")]
    told = [*map(wording.event, events), *map(wording.tr.text, said), *map(wording.tr.doc, docs)]
    told += Drawing(game, wording).lines(view, [])
    assert refusals and not [sentence for sentence in told if english_in(sentence)]
    # The facts of an event are not used to translate it, so they show whether its sentence was read rightly.
    for event in events:
        named = event.get("values", []) if event["type"] == "say" else [event.get("from"), event.get("to")]
        for value in named:
            if value is not None and not any(mark in str(value) for mark in ("host", "(n")):
                assert wording.value(value) in wording.event(event) or wording.value(value) == "一張卡"


@pytest.mark.slow_except("kuhn", "hanabi")
@pytest.mark.parametrize("rules", OTHERS)
def test_the_engines_sentences_are_known_in_any_game(rules):
    game = load(rules)
    own = {one[:2]: one.message for one in extracting.of_rules(game, rules) if one.context != TOLD}
    # The game's own words become a mark, so any letter that is left is the engine's.
    marks = {key: "◇" + "".join(re.findall(r"\{\w[\w.]*\}", text)) for key, text in own.items()}
    wording = Wording(game.describe(), Translation("zh-Hant", {**translation(game, "zh-Hant").messages, **marks}))
    events, refusals, _ = played(game, 1, 40)
    told = [*map(wording.event, events), *map(wording.tr.text, refusals)]
    assert not [sentence for sentence in told if english_in(sentence)]


@pytest.mark.slow_except("kn_beta46")
@pytest.mark.parametrize("rules", [*KN[:1], *OTHERS])
def test_each_move_of_a_bundled_game_has_an_english_sentence(rules):
    game = load(rules)
    moves = {move_message(one["name"], [param["name"] for param in one["params"]]) for one in game.describe()["moves"]}
    assert moves == {message for context, message in translation(game, "en").messages if context == TOLD}


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
def test_gettexts_own_tool_accepts_every_catalogue(tmp_path):
    for path in FOLDER.glob("*.po"):
        subprocess.run(["msgfmt", "--check", "-o", tmp_path / "out.mo", path], check=True)
