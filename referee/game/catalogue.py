"""Rule files in a few words each, for people who are choosing among them."""

from functools import cache
from itertools import groupby, takewhile

from referee.compiler.link.files import bundled_names, complete_upload, parents, stem
from referee.data import Data
from referee.syntax import tree
from referee.syntax.parser import parse
from referee.wording import capitalised, words

_LONGEST_TITLE = 40


def summary(file: tree.File, game: str) -> Data:
    """`game` is the name of the base game. A house rule takes its title from an opening comment like `Title: what`."""
    name, doc = file.source.name, _opening_comment(file.source.text)
    if name == game:
        title = next((node.title.text for node in file.each(tree.Title)), name)
        return {"name": name, "title": title, "doc": doc, "game": ""}
    title, colon, rest = doc.replace("：", ":", 1).partition(":")
    if not (colon and rest.strip() and 0 < len(title) <= _LONGEST_TITLE) or "\n" in title:
        title, rest = capitalised(words(name)), doc
    return {"name": name, "title": title, "doc": capitalised(rest.strip()), "game": game}


@cache
def bundled_files() -> tuple[Data, ...]:
    """Each goes by its bundled name."""
    found = []
    for name in bundled_names():
        files = {source.name: parse(source) for source in complete_upload((), [name])}
        game = next(one for one, file in files.items() if not parents(file))
        found.append(summary(files[stem(name)], game) | {"name": name})
    return tuple(found)


def _opening_comment(text: str) -> str:
    """Each of its paragraphs is one line."""
    comments = takewhile(lambda line: line.startswith(("#", "＃")), map(str.strip, text.lstrip().split("\n")))
    paragraphs = groupby((line.lstrip("#＃").strip() for line in comments), bool)
    return "\n".join(" ".join(lines) for has_words, lines in paragraphs if has_words)
