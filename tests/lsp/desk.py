"""A folder of rule files and an editor on it. In a text, `¦` stands for the cursor."""

import re
from pathlib import Path
from textwrap import dedent
from urllib.parse import urlsplit
from urllib.request import url2pathname

CAPABILITIES = {
    "textDocument": {"hover": {"contentFormat": ["markdown"]}, "rename": {"prepareSupport": True}},
    "workspace": {"workspaceFolders": True, "didChangeWatchedFiles": {"dynamicRegistration": True}},
}
KN = "extends kn_beta46\n"
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri):
    return Path(url2pathname(urlsplit(uri).path))


class Desk:
    def __init__(self, editor, folder):
        self.editor, self.folder, self.texts = editor, folder, {}
        self._codec, self._width = _CODECS[editor.capabilities["positionEncoding"]]

    def uri(self, name="mine"):
        return (self.folder / f"{name}.rules").as_uri()

    def save(self, name, text, encoding="utf-8"):
        path = self.folder / f"{name}.rules"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(dedent(text).encode(encoding))

    def type(self, text, name="mine", uri=None):
        """Give a file this text without saving it. The result is the parameters of a request at the cursor."""
        uri = uri or self.uri(name)
        self.texts[uri] = text.replace("¦", "")
        self.editor.write(uri, self.texts[uri])
        *above, last = re.split("\r\n|\n", text.partition("¦")[0])
        position = {"line": len(above), "character": len(last.encode(self._codec, "surrogatepass")) // self._width}
        return {"textDocument": {"uri": uri}, "position": position}

    def ask(self, method, text, name="mine", **more):
        return self.editor.request(f"textDocument/{method}", self.type(text, name) | more)

    def mistakes(self, text, name="mine"):
        self.type(text, name)
        return self.editor.diagnostics(self.uri(name))

    def offered(self, text, name="mine"):
        return [item["label"] for item in sorted(self.ask("completion", text, name), key=lambda one: one["sortText"])]

    def actions(self, text, name="mine"):
        cursor = self.type(text, name)
        around = {"range": {"start": cursor["position"], "end": cursor["position"]}, "context": {"diagnostics": []}}
        return self.editor.request("textDocument/codeAction", cursor | around)

    def text(self, uri):
        if uri in self.texts:
            return self.texts[uri]
        data = path_of(uri).read_bytes()
        return data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig")

    def under(self, found, uri=None):
        """The text in the range of a diagnostic, a location or the like."""
        text = self.text(found.get("uri", uri or self.uri()))
        return text[self._index(text, found["range"]["start"]) : self._index(text, found["range"]["end"])]

    def lines(self, locations):
        """For each, its file's name, the text in its range, and its whole line."""
        return [
            (path_of(one["uri"]).stem, self.under(one), self.text(one["uri"]).split("\n")[line].strip())
            for one in locations
            for line in [one["range"]["start"]["line"]]
        ]

    def edited(self, edits, uri=None):
        text = self.text(uri or self.uri())
        spans = [(*(self._index(text, one["range"][end]) for end in ("start", "end")), one["newText"]) for one in edits]
        for start, end, new in sorted(spans, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def _index(self, text, position):
        lines = re.split("(?<=\n)", text)
        units = lines[position["line"]].encode(self._codec)
        assert position["character"] * self._width <= len(units)
        before = units[: position["character"] * self._width].decode(self._codec)
        return sum(map(len, lines[: position["line"]])) + len(before)
