"""Finds all that there is to translate, in a rule file or in Referee itself, and brings a catalogue up to date."""

import ast
import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from babel.messages import Catalog, Message
from babel.messages.pofile import write_po

import referee
from referee.compiler.link.files import parents
from referee.data import Data
from referee.game import Game, compile_sources
from referee.game.numbers_in_force import with_numbers
from referee.replay.verdict import CHECKS, DOUBTS
from referee.syntax import tree
from referee.translation import engine
from referee.translation.catalogues import WEB_CONTEXT, key_of
from referee.translation.messages import TOLD, Key, escaped, for_players, move_message
from referee.wording import words


class Wanted(NamedTuple):
    """A message that wants a translation, with a note for the translator and its line in the rule file."""

    context: str
    message: str
    note: str = ""
    line: int = 0


def of_rules(game: Game, name: str) -> list[Wanted]:
    """What the file of this name adds to the files that it extends. `game` is made of just those."""
    files = game.compiled.symbols.linked.files
    file = next(one for one in files if one.source.name == name)
    inherited = set()
    if parents(file):
        base = compile_sources(one.source for one in files if one is not file)
        inherited = {one[:2] for one in _described(base)}
    found = [*(one for one in _described(game) if one[:2] not in inherited), *_written(game, file)]
    return [one for one in found if re.search(r"[^\W\d]", re.sub(r"\{[\w.]+\}", "", one.message))]


def of_engine() -> list[Wanted]:
    found = [Wanted("", sentence) for sentence in engine.SENTENCES]
    found += [Wanted(context, name) for context, names in engine.NAMES.items() for name in names]
    for path in sorted(Path(referee.__file__).parent.rglob("*.py")):
        if "tr(" in (text := path.read_text(encoding="utf-8")):
            for node in ast.walk(ast.parse(text)):
                match node:
                    case ast.Call(ast.Name("tr") | ast.Attribute(attr="tr" | "_tr"), [ast.Constant(str(message)), *_]):
                        found.append(Wanted("", message))
    return found


def of_web() -> list[Wanted]:
    """The sentences that the build found in web/src/text.ts, and an audit's findings, which a replay page shows."""
    built = json.loads((Path(referee.__file__).parent / "app/messages.json").read_bytes())
    return [Wanted(WEB_CONTEXT, message) for message in (*built, *CHECKS.values(), *DOUBTS)]


def updated(old: Catalog, wanted: Iterable[Wanted], file: str) -> Catalog:
    """The catalogue with just these messages. A translation that has lost its message is kept, as an obsolete entry."""
    earlier = {key_of(one): one for one in (*old.obsolete.values(), *old) if one.id}
    for one in list(old):
        old.delete(one.id, one.context)
    fresh: dict[Key, Message] = {}
    for context, text, note, line in wanted:
        if (message := fresh.get((context, text))) is None:
            was = earlier.pop((context, text), Message(text))
            message = Message(was.id, was.string, (), was.flags, (), was.user_comments, (), was.lineno, context or None)
            # Babel takes `50% of` for a placeholder, and gettext knows only ASCII names for one.
            message.flags -= {"python-format", *["python-brace-format"] * (not text.isascii())}
            fresh[context, text] = old[text] = message
        message.auto_comments += [note] * bool(note and note not in message.auto_comments)
        message.locations += [(file, line)] * bool(line and (file, line) not in message.locations)
    old.obsolete = {(text, context): one for (context, text), one in earlier.items() if one.string or one.user_comments}
    return old


def new_catalogue(name: str, language: str) -> Catalog:
    header = f"# {name} in {language}. Leave each {{placeholder}} as it is, in any order."
    nobody = {"last_translator": "-", "language_team": "-", "msgid_bugs_address": "-", "version": "1"}
    catalog = Catalog(language.replace("-", "_"), None, header, name, fuzzy=False, **nobody)
    catalog.revision_date = catalog.creation_date
    return catalog


def as_bytes(catalog: Catalog) -> bytes:
    catalog.charset = "utf-8"
    write_po(stream := io.BytesIO(), catalog, width=120)
    return stream.getvalue().rstrip() + b"\n"


def _name(context: str, name: str, note: str = "", line: int = 0) -> Wanted:
    return Wanted(context, escaped(words(name.partition("@")[0])), note, line)


def _described(game: Game) -> Iterator[Wanted]:
    """The names, which come from the compiled game, as a family of cards has many."""
    described = game.describe()

    def shown(one: Data) -> str:
        return str(one.get("look", {}).get("title", ""))

    for file in described["files"]:
        yield _name("file", file["title"])
        yield from (_comment(game, paragraph, f"About {file['title']}.") for paragraph in file["doc"].split("\n"))
    for kind in described["kinds"]:
        yield _name("kind", kind["name"])
        yield from (_name("attribute", name) for name in kind["attributes"])
    for enum in described["enums"]:
        yield from (_name("member", member, f"A {enum['name']}.") for member in enum["members"])
    for record in described["records"]:
        yield _name("record", record["name"])
        yield from (_name("parameter", field["name"]) for field in record["fields"])
    for card in described["cards"]:
        yield _name("card", card["title"], f"A {card['kind']}.")
    for context, part in (("zone", "zones"), ("ability", "abilities")):
        yield from (_name(context, one["title"]) for one in described[part])
    # A stored log may have the rules as they were before a zone got its title.
    yield from (_name("zone", one["name"]) for one in described["zones"] if one["name"].isidentifier())
    for context in ("variable", "decision", "option", "win"):
        yield from (_name(context, one["name"], shown(one)) for one in described[f"{context}s"])
    for move in described["moves"]:
        params = [param["name"] for param in move["params"]]
        yield _name("move", move["name"], shown(move))
        yield from (_name("parameter", param) for param in params)
        yield Wanted(TOLD, move_message(move["name"], params), "Write a sentence that tells of the move.")


def _comment(game: Game, doc: str, note: str) -> Wanted:
    """A name in backticks is a placeholder, if a number takes its place."""

    def placeholder(code: re.Match[str]) -> str:
        return code[0] if "`" in with_numbers(game.compiled.symbols, code[0]) else f"{{{code[1]}}}"

    return Wanted("", for_players(re.sub(r"`(\w+)`", placeholder, escaped(doc))), note)


def _written(game: Game, file: tree.File) -> Iterator[Wanted]:
    """The sentences, which come from the text of the file."""
    for declaration in file.declarations:
        top = declaration.node
        if isinstance(top, tree.Option | tree.Move | tree.Win | tree.Ability):
            yield _comment(game, declaration.doc, f"About {top.name.text}.")._replace(line=top.place.line)
        elif isinstance(top, tree.Zone):
            yield _comment(game, declaration.doc, f"About {top.owned.dotted}.")._replace(line=top.place.line)
        for node in () if isinstance(top, tree.Look | tree.Scenario) else top.walk():
            line = node.place.line
            match node:
                case tree.Text():
                    yield _sentence(node)
                case tree.Decision(prompt=tree.Quoted(text=text)) | tree.Choose(prompt=tree.Quoted(text=text)):
                    yield Wanted("", escaped(text), line=line)
                case tree.Finish(reason=name):
                    yield _name("win", name.text, line=line)
                case tree.Until(target=name) | tree.LastingTrigger(target=name, text=None):
                    yield _name("rule", name.text, line=line)
                case tree.LastingModifier(target=name, text=None):
                    yield _name("rule", name.text, line=line)
                case tree.Trigger(timing="whenever"):
                    yield _name("rule", (node.label or node.target).text, line=line)


def _sentence(text: tree.Text) -> Wanted:
    """A placeholder is named as it is in the rules if that is a plain name, and otherwise it is numbered."""
    message, numbered = "", dict[str, str]()
    for piece in text.pieces:
        if isinstance(piece, str):
            message += escaped(piece)
        elif re.fullmatch(r"[^\W\d][\w.]*", code := piece.excerpt()):
            message += f"{{{code}}}"
        else:
            message += numbered.setdefault(code, f"{{value{len(numbered) + 1}}}")
    return Wanted("", message, " ".join(f"{name} is `{code}`." for code, name in numbered.items()), text.place.line)
