"""One self-contained HTML page that steps through a match of any game. Its script and style are built from web/."""

import base64
import html
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template

import orjson

from referee.data import Data
from referee.game import Game
from referee.replay.audit import audit_log
from referee.replay.page.recording import Recorder
from referee.replay.story import ALL, Story, Viewpoint
from referee.translation import UNTRANSLATED, Translation


def page(
    data: bytes,
    viewpoint: Viewpoint = ALL,
    folders: Sequence[Path] = (),
    translate: Callable[[Game], Translation] | None = None,
) -> tuple[str, Story]:
    """The page for a log. For `ALL` it has every viewpoint; for any other, nothing that is hidden from that one.

    It has each language of the bundled catalogues and of those in `folders`. It opens in that of `translate`, or else
    in the browser's.
    """
    recorder = Recorder(viewpoint)
    verdict = audit_log(data, observer=recorder)
    title = recorder.game.title if recorder.game else "Match log"
    content = recorder.recording(verdict)
    content |= _translations([file["name"] for file in content.get("game", {}).get("files", ())], folders)
    if translate and recorder.game:
        content["language"] = translate(recorder.game).language
    script, style = _asset("page.js"), _asset("page.css")
    text = Template(_asset("page.html")).substitute(
        language=html.escape(content.get("language", "en")),
        title=html.escape(title),
        # The browser runs this script and this style and nothing else, and fetches nothing.
        policy=f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; img-src data:",
        style=style,
        script=script,
        # With no `<` in it, no text can end the element that holds it.
        content=orjson.dumps(content).decode().replace("<", "\\u003c"),
    )
    return text, Story(verdict, title)


def _translations(names: list[str], folders: Sequence[Path]) -> Data:
    """A row for each message, with a column for each language."""
    from referee.translation.catalogues import WEB, Catalogues

    catalogues, names = Catalogues(folders), [WEB, *names]
    languages = catalogues.languages(names)
    columns = [(catalogues.translation([tag], names) or UNTRANSLATED).messages for tag in languages]
    keys = dict.fromkeys(key for column in columns for key in column)
    return {"languages": languages, "messages": [[*key, *(one.get(key, "") for one in columns)] for key in keys]}


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(sha256(text.encode()).digest()).decode()
