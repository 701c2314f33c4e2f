"""One self-contained HTML page that steps through a match of any game. Its script and style are built from web/."""

import base64
import html
from hashlib import sha256
from importlib.resources import files
from string import Template

import orjson

from referee.replay.audit import audit_log
from referee.replay.page.recording import Recorder
from referee.replay.story import ALL, Story, Viewpoint


def page(data: bytes, viewpoint: Viewpoint = ALL) -> tuple[str, Story]:
    """The page for a log. For `ALL` it has every viewpoint; for any other, nothing that is hidden from that one."""
    recorder = Recorder(viewpoint)
    verdict = audit_log(data, observer=recorder)
    title = recorder.game.title if recorder.game else "Match log"
    script, style = _asset("page.js"), _asset("page.css")
    text = Template(_asset("page.html")).substitute(
        title=html.escape(title),
        # The browser runs this script and this style and nothing else, and fetches nothing.
        policy=f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; img-src data:",
        style=style,
        script=script,
        # With no `<` in it, no text can end the element that holds it.
        content=orjson.dumps(recorder.recording(verdict)).decode().replace("<", "\\u003c"),
    )
    return text, Story(verdict, title)


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(sha256(text.encode()).digest()).decode()
