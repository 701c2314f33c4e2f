"""The language server's requests and notifications.

Each is answered in turn, from the texts as they are then. Only a scenario runs beside the others, in a thread.
"""

import asyncio
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from referee.compiler.link.files import SUFFIX
from referee.errors import Diagnostic, RefereeError
from referee.lsp import describing, navigating, renaming, scenarios, wire
from referee.lsp.completing import completions
from referee.lsp.meanings import Meanings, meanings_of, texts_of
from referee.lsp.mistakes import Shown, mending, mistakes
from referee.lsp.outlining import outline
from referee.lsp.workspace import Workspace, path_key
from referee.syntax import tree
from referee.syntax.formatter import formatted
from referee.syntax.parser import parse
from referee.syntax.source import Place

RUN_SCENARIO = "referee.runScenario"
# How long typing must pause before a file is checked.
_PAUSE_SECONDS = 0.1
_Target = types.TextDocumentIdentifier


@dataclass
class _Document:
    """An open file. `checked` is its game when last checked, and `failures` are its scenarios' since, by line."""

    uri: str
    path: str
    version: int
    checked: object = None
    failures: dict[int, Diagnostic] = field(default_factory=dict)


class _Refusal(JsonRpcException):
    """The editor shows its message to the author."""

    CODE = types.LSPErrorCodes.RequestFailed.value


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except RefereeError as error:
        raise _Refusal(wire.notice(str(error))) from None


def serve() -> int:
    """Serve one editor on standard input and output. The exit status is 1 if it left without asking to shut down."""
    logging.getLogger("pygls.protocol.json_rpc").addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], _Refusal))
    )
    session = _Session()
    # pygls closes the stream that it is given.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        session.server.start_io(sys.stdin.buffer, output)
    return int(not session.shut_down)


class _Session:
    def __init__(self) -> None:
        self.server = LanguageServer("referee", version("referee"), types.TextDocumentSyncKind.Full)
        self.shut_down = False
        self._workspace = Workspace()
        self._documents: dict[str, _Document] = {}
        # The open files that are yet to be checked, the most urgent first, and whether to be thorough with each.
        self._unchecked: dict[str, bool] = {}
        self._timer: asyncio.TimerHandle | None = None
        actions = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix, types.CodeActionKind.Empty])
        for method, handler, options in (
            (types.INITIALIZED, self._initialized, None),
            (types.SHUTDOWN, self._shutdown, None),
            (types.TEXT_DOCUMENT_DID_OPEN, self._opened, None),
            (types.TEXT_DOCUMENT_DID_CHANGE, self._changed, None),
            (types.TEXT_DOCUMENT_DID_SAVE, self._saved, None),
            (types.TEXT_DOCUMENT_DID_CLOSE, self._closed, None),
            (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, lambda _: self._check_soon(), None),
            (types.TEXT_DOCUMENT_COMPLETION, self._completion, types.CompletionOptions(trigger_characters=[".", "。"])),
            (types.TEXT_DOCUMENT_HOVER, self._hover, None),
            (types.TEXT_DOCUMENT_DEFINITION, self._definition, None),
            (types.TEXT_DOCUMENT_REFERENCES, self._references, None),
            (types.TEXT_DOCUMENT_PREPARE_RENAME, self._prepare_rename, None),
            (types.TEXT_DOCUMENT_RENAME, self._rename, None),
            (types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, self._outline, None),
            (types.TEXT_DOCUMENT_FORMATTING, self._formatting, None),
            (types.TEXT_DOCUMENT_CODE_ACTION, self._code_actions, actions),
            (types.TEXT_DOCUMENT_CODE_LENS, self._code_lenses, None),
        ):
            self.server.feature(method, options)(_as_function(handler))

        @self.server.command(RUN_SCENARIO)
        async def run_scenario(uri: str, line: int) -> bool:
            return await self._run_scenario(uri, line)

    # Files

    def _initialized(self, _: types.InitializedParams) -> None:
        if get_capability(self.server.client_capabilities, "workspace.did_change_watched_files.dynamic_registration"):
            watched = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(f"**/*{SUFFIX}")])
            registration = types.Registration("rule files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, watched)
            self.server.client_register_capability(types.RegistrationParams([registration]))

    def _shutdown(self, _: None) -> None:
        self.shut_down = True
        self._unchecked.clear()

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        self._take(item.uri, item.version, item.text, thorough=True)

    def _changed(self, params: types.DidChangeTextDocumentParams) -> None:
        for change in params.content_changes[-1:]:
            self._take(params.text_document.uri, params.text_document.version, change.text, thorough=False)

    def _take(self, uri: str, number: int, text: str, *, thorough: bool) -> None:
        path = wire.path_of(uri)
        self._documents[path_key(path)] = _Document(uri, path, number)
        self._workspace.texts[path_key(path)] = text
        self._check_soon(path, thorough=thorough)

    def _saved(self, params: types.DidSaveTextDocumentParams) -> None:
        self._check_soon(wire.path_of(params.text_document.uri), thorough=True)

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        key = path_key(wire.path_of(params.text_document.uri))
        self._documents.pop(key, None)
        self._workspace.texts.pop(key, None)
        self.server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))
        self._check_soon()

    def _positions(self, path: str) -> wire.Positions:
        text = self._workspace.texts.get(path_key(path))
        if text is None:
            text = ""
            with suppress(RefereeError):
                text = self._workspace.source(path).text
        return wire.Positions(text, self.server.workspace.position_codec)

    def _uri(self, path: str) -> str:
        document = self._documents.get(path_key(path))
        return document.uri if document else wire.uri_of(path)

    def _ranges(self, places: Iterable[Place]) -> dict[str, list[types.Range]]:
        """By URI."""
        by_path: dict[str, list[Place]] = {}
        for place in places:
            by_path.setdefault(place.source.path, []).append(place)
        return {self._uri(path): list(map(self._positions(path).range, found)) for path, found in by_path.items()}

    def _locations(self, places: Iterable[Place]) -> list[types.Location]:
        return [types.Location(uri, one) for uri, ranges in self._ranges(places).items() for one in ranges]

    def _cursor(self, target: _Target, position: types.Position) -> tuple[str, int, int]:
        path = wire.path_of(target.uri)
        return path, *self._positions(path).cursor(position)

    def _meanings(self, path: str) -> Meanings | None:
        with suppress(RefereeError):
            return meanings_of(self._workspace.game(path))
        return None

    def _parsed(self, path: str) -> tree.File | None:
        with suppress(RefereeError):
            return parse(self._workspace.source(path))
        return None

    def _searched(self) -> Workspace:
        """The workspace, with the folders that the editor has open now."""
        editor = self.server.workspace
        roots = [folder.uri for folder in editor.folders.values()] or filter(None, [editor.root_uri])
        self._workspace.folders = list(map(wire.path_of, roots))
        return self._workspace

    # Mistakes

    def _check_soon(self, path: str | None = None, *, thorough: bool = False) -> None:
        """Any open file may extend the one that has changed, so all are checked, with that one first."""
        first = {path_key(path): thorough} if path else {}
        rest = dict.fromkeys(self._documents, False) | self._unchecked
        self._unchecked = first | rest | first
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._check_next)

    def _check_next(self) -> None:
        """One file at a time, so that requests are answered in between."""
        if key := next(iter(self._unchecked), None):
            thorough = self._unchecked.pop(key)
            self._timer = asyncio.get_running_loop().call_later(0, self._check_next)
            if document := self._documents.get(key):
                self._check(document, thorough=thorough)

    def _check(self, document: _Document, *, thorough: bool) -> None:
        game = None
        with suppress(RefereeError):
            game = texts_of(self._workspace.game(document.path))
        if game is None or game != document.checked:
            document.checked, document.failures = game, {}
        elif not thorough:
            return
        self._publish(document, thorough=thorough)

    def _publish(self, document: _Document, *, thorough: bool = False) -> None:
        shown = [*mistakes(self._workspace, document.path, thorough=thorough), *map(Shown, document.failures.values())]
        positions, found = self._positions(document.path), []
        for one, cause in shown:
            found.append(wire.diagnostic(one, positions))
            if cause:
                location = types.Location(self._uri(cause.file), self._positions(cause.file).range(cause))
                found[-1].related_information = [types.DiagnosticRelatedInformation(location, cause.message)]
        self.server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(document.uri, found, document.version)
        )

    def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, path = params.text_document.uri, wire.path_of(params.text_document.uri)
        if not (file := self._parsed(path)):
            return []
        first, last = params.range.start.line + 1, params.range.end.line + 1
        positions, actions = self._positions(path), []
        for found, cause in mistakes(self._workspace, path):
            if not cause and first <= found.line <= last and (fix := mending(file.source, found)):
                place, meant = fix
                action = types.CodeAction(
                    f"Change {place.excerpt()} to {meant}",
                    types.CodeActionKind.QuickFix,
                    [wire.diagnostic(found, positions)],
                    is_preferred=True,
                    edit=types.WorkspaceEdit({uri: [types.TextEdit(positions.range(place), meant)]}),
                )
                actions.append(action)
        # Not every editor shows code lenses.
        for node in file.each(tree.Scenario) if not params.context.only else ():
            if node.place.line == first:
                actions.append(types.CodeAction("Run scenario", command=_running(uri, node)))
        return actions

    # Names

    def _completion(self, params: types.CompletionParams) -> list[types.CompletionItem]:
        path, line, column = self._cursor(params.text_document, params.position)
        with suppress(RefereeError):
            typed, found = completions(self._workspace, path, line, column)
            return wire.completion_items(found, self._positions(path).range(typed))
        return []

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        path, line, column = self._cursor(params.text_document, params.position)
        if (meanings := self._meanings(path)) and (found := describing.hover(meanings, line, column)):
            formats = get_capability(self.server.client_capabilities, "text_document.hover.content_format")
            return types.Hover(wire.hover_text(found[1], formats or ()), self._positions(path).range(found[0]))
        return None

    def _definition(self, params: types.DefinitionParams) -> list[types.Location]:
        path, line, column = self._cursor(params.text_document, params.position)
        meanings = self._meanings(path)
        return self._locations(navigating.definitions(meanings, line, column)) if meanings else []

    def _references(self, params: types.ReferenceParams) -> list[types.Location]:
        path, line, column = self._cursor(params.text_document, params.position)
        if not ((meanings := self._meanings(path)) and (here := meanings.at(line, column))):
            return []
        with _refusing():
            found = navigating.references(self._searched(), path, here.symbol)
            wanted = params.context.include_declaration
            return self._locations(one.name.place for one in found if wanted or not one.declares)

    def _prepare_rename(self, params: types.PrepareRenameParams) -> types.Range:
        path, line, column = self._cursor(params.text_document, params.position)
        with _refusing():
            found = renaming.renamable(meanings_of(self._workspace.game(path)), line, column)
        return self._positions(path).range(found.name.place)

    def _rename(self, params: types.RenameParams) -> types.WorkspaceEdit:
        path, line, column = self._cursor(params.text_document, params.position)
        with _refusing():
            ranges = self._ranges(renaming.renamed(self._searched(), path, line, column, params.new_name))
        return types.WorkspaceEdit(
            {uri: [types.TextEdit(one, params.new_name) for one in found] for uri, found in ranges.items()}
        )

    # Whole files

    def _outline(self, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
        path = wire.path_of(params.text_document.uri)
        file, positions = self._parsed(path), self._positions(path)
        return [wire.document_symbol(heading, positions) for heading in outline(file)] if file else []

    def _formatting(self, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
        """A file that does not parse is left as it is. Its mistakes are on show already."""
        path = wire.path_of(params.text_document.uri)
        with suppress(RefereeError):
            text, positions = formatted(self._workspace.source(path)), self._positions(path)
            if text.split("\n") != positions.lines:
                crlf = "\r\n" in self._workspace.texts.get(path_key(path), "")
                return [types.TextEdit(positions.whole(), text.replace("\n", "\r\n") if crlf else text)]
        return []

    # Scenarios

    def _code_lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        uri, path = params.text_document.uri, wire.path_of(params.text_document.uri)
        file, positions = self._parsed(path), self._positions(path)
        nodes = file.each(tree.Scenario) if file else ()
        return [types.CodeLens(positions.range(node.title.place), _running(uri, node)) for node in nodes]

    async def _run_scenario(self, uri: str, line: int) -> bool:
        """Whether it passed."""
        path = wire.path_of(uri)
        document = self._documents.get(path_key(path))
        with _refusing():
            files = self._workspace.game(path)
            trial, failure = await asyncio.to_thread(scenarios.outcome, files, line)
        if document and document is self._documents.get(path_key(path)):
            document.checked = texts_of(files)
            document.failures.pop(line, None)
            if failure:
                document.failures[line] = scenarios.marked(files[0].source, trial, failure)
            self._publish(document)
        if failure:
            told = f"Failed: {trial.name}. Expected {failure.expected}, but got: {failure.actual}"
            self.server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, wire.notice(told)))
        else:
            told = f"Passed: {trial.name}"
            self.server.window_show_message(types.ShowMessageParams(types.MessageType.Info, wire.notice(told)))
        return failure is None


def _running(uri: str, node: tree.Scenario) -> types.Command:
    return types.Command("Run scenario", RUN_SCENARIO, arguments=[uri, node.place.line])


def _as_function(handler: Callable[[Any], object]) -> Callable[[Any], object]:
    """pygls sets attributes on a handler, which a bound method does not allow."""
    return lambda params: handler(params)
