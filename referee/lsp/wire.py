"""Turns places, diagnostics, headings and completions into the protocol's messages, and positions back."""

import re
from collections.abc import Sequence

from lsprotocol import types
from pygls import uris
from pygls.workspace import PositionCodec

from referee.errors import Diagnostic
from referee.lsp.completing import Completion
from referee.lsp.describing import Description
from referee.lsp.outlining import Heading
from referee.syntax.source import Place
from referee.text import printable

_Item, _Symbol = types.CompletionItemKind, types.SymbolKind
# The icons for each word that says what a name is.
_ICONS = {
    **dict.fromkeys(("def", "rule", "check"), (_Item.Function, _Symbol.Function)),
    **dict.fromkeys(("move", "choose", "scenario"), (_Item.Method, _Symbol.Method)),
    **dict.fromkeys(("var", "local"), (_Item.Variable, _Symbol.Variable)),
    **dict.fromkeys(("trigger", "modifier", "ability", "win"), (_Item.Event, _Symbol.Event)),
    **dict.fromkeys(("attribute", "field"), (_Item.Field, _Symbol.Field)),
    "option": (_Item.Constant, _Symbol.Constant),
    "card": (_Item.Value, _Symbol.Object),
    "zone": (_Item.Property, _Symbol.Array),
    "kind": (_Item.Class, _Symbol.Class),
    "record": (_Item.Struct, _Symbol.Struct),
    "enum": (_Item.Enum, _Symbol.Enum),
    "member": (_Item.EnumMember, _Symbol.EnumMember),
    "decision": (_Item.Interface, _Symbol.Interface),
    "keyword": (_Item.Keyword, _Symbol.Key),
    "file": (_Item.File, _Symbol.File),
}
_OTHER = _Item.Property, _Symbol.Property
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def path_of(uri: str) -> str:
    """A text that was never saved has its URI for a path."""
    return uris.to_fs_path(uri) or uri


def uri_of(path: str) -> str:
    return uris.from_fs_path(path) or path


class Positions:
    """Converts for one file. The compiler counts characters from 1, and an editor the units of its encoding from 0."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        # Python's `splitlines`, which pygls uses, also breaks at characters that end no line for an editor.
        self.lines = re.split(r"\r\n|\r|\n", text)
        self._codec = codec
        # The compiler drops a byte order mark, which an editor may have kept.
        self._marks = len(text) - len(text.lstrip("\ufeff"))

    def cursor(self, position: types.Position) -> tuple[int, int]:
        line = min(position.line, len(self.lines) - 1)
        text = self.lines[line] + "\n"
        index = self._codec.position_from_client_units([text], types.Position(0, position.character)).character
        return line + 1, max(min(index, len(text) - 1) - (0 if line else self._marks), 0) + 1

    def position(self, line: int, column: int) -> types.Position:
        if line > len(self.lines):
            return self.position(len(self.lines), len(self.lines[-1]) + 1)
        before = self.lines[line - 1][: column - 1 + (self._marks if line == 1 else 0)]
        return types.Position(line - 1, self._codec.client_num_units(before))

    def range(self, place: Place | Diagnostic) -> types.Range:
        return types.Range(self.position(place.line, place.column), self.position(place.end_line, place.end_column))

    def whole(self) -> types.Range:
        return types.Range(types.Position(0, 0), self.position(len(self.lines) + 1, 1))


def diagnostic(found: Diagnostic, positions: Positions) -> types.Diagnostic:
    severity = types.DiagnosticSeverity.Error if found.severity == "error" else types.DiagnosticSeverity.Warning
    return types.Diagnostic(positions.range(found), found.message, severity, code=found.code, source="referee")


def hover_text(description: Description, formats: Sequence[types.MarkupKind]) -> types.MarkupContent:
    """An author's comment stays text, whatever Markdown would make of it."""
    signature, text = description
    if types.MarkupKind.Markdown not in formats:
        return types.MarkupContent(types.MarkupKind.PlainText, f"{signature}\n\n{text}".strip())
    fence = "```" + max(re.findall("`+", signature), key=len, default="")
    paragraphs = (_PUNCTUATION.sub(r"\\\g<0>", line) for line in text.split("\n") if line)
    return types.MarkupContent(
        types.MarkupKind.Markdown, "\n\n".join([f"{fence}referee-rules\n{signature}\n{fence}", *paragraphs])
    )


def completion_items(found: Sequence[Completion], typed: types.Range) -> list[types.CompletionItem]:
    return [
        types.CompletionItem(
            one.text,
            kind=_ICONS.get(one.word, _OTHER)[0],
            detail=one.description.signature or None,
            documentation=one.description.text or None,
            sort_text=f"{index:06}",
            text_edit=types.TextEdit(typed, one.text),
        )
        for index, one in enumerate(found)
    ]


def document_symbol(heading: Heading, positions: Positions) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        heading.name,
        _ICONS.get(heading.word, _OTHER)[1],
        positions.range(heading.whole),
        positions.range(heading.named),
        heading.detail,
        children=[document_symbol(inner, positions) for inner in heading.inner],
    )


def notice(text: str) -> str:
    """A message for the editor to pop up. VS Code would make a link of `[text](target)` in one."""
    return printable(text).replace("](", "] (")
