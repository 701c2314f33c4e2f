"""An editor's side of the language server protocol, which the tests use too. It shares no code with the server."""

import itertools
import json
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from typing import IO, Any

Message = dict[str, Any]
_PATIENCE_SECONDS = 300


class Refused(Exception):
    """The server answered a request with an error."""


class Editor:
    """Starts `referee lsp`. `heard` has all that the server has sent of its own accord."""

    def __init__(self, *, command: Sequence[str] = (), stderr: IO[bytes] | None = None, **initialize: object) -> None:
        self.process = subprocess.Popen(
            command or [sys.executable, "-m", "referee", "lsp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
        self.heard: list[Message] = []
        self._numbers = itertools.count(1)
        self._versions: dict[str, int] = {}
        self._incoming: queue.Queue[Message | None] = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()
        params = {"processId": None, "rootUri": None, "capabilities": {}} | initialize
        self.capabilities = self.request("initialize", params)["capabilities"]
        self.notify("initialized", {})

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: object) -> Any:
        number = next(self._numbers)
        self._send({"id": number, "method": method, "params": params})
        answer = self._wait(lambda message: message.get("id") == number and "method" not in message)
        if "error" in answer:
            raise Refused(answer["error"]["code"], answer["error"]["message"])
        return answer["result"]

    def write(self, uri: str, text: str) -> None:
        """Open a file with this text, or change it to that."""
        document = {"uri": uri, "version": next(self._numbers)}
        if uri in self._versions:
            self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        else:
            self.notify("textDocument/didOpen", {"textDocument": document | {"languageId": "rules", "text": text}})
        self._versions[uri] = int(str(document["version"]))

    def close(self, *uris: str) -> None:
        """Close these files, or else all."""
        for uri in uris or list(self._versions):
            self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
            del self._versions[uri]

    def diagnostics(self, uri: str) -> list[Message]:
        """The next that come for the file as it is now."""

        def current(message: Message) -> bool:
            params = message["params"] if message.get("method") == "textDocument/publishDiagnostics" else {}
            return (params.get("uri"), params.get("version")) == (uri, self._versions.get(uri))

        return list(self._wait(current)["params"]["diagnostics"])

    def leave(self) -> int:
        """Shut the server down, and give its exit status."""
        self.request("shutdown", None)
        self.notify("exit", None)
        with self.process:
            return self.process.wait(_PATIENCE_SECONDS)

    def _send(self, message: Message) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _wait(self, wanted: Callable[[Message], bool]) -> Message:
        while (message := self._incoming.get(timeout=_PATIENCE_SECONDS)) is not None:
            if "method" in message:
                self.heard.append(message)
                if "id" in message:
                    self._send({"id": message["id"], "result": None})
            if wanted(message):
                return message
        raise EOFError("The server has closed its output.")

    def _read(self) -> None:
        assert self.process.stdout
        try:
            while line := self.process.stdout.readline():
                headers = dict(one.split(b": ") for one in (line, *iter(self.process.stdout.readline, b"\r\n")))
                self._incoming.put(json.loads(self.process.stdout.read(int(headers[b"Content-Length"]))))
        finally:
            self._incoming.put(None)
