"""Keeps other sites' pages away from the server, and tells browsers what its own page may do.

Any page that a person visits can send requests to their server, which on loopback may have no organiser key. Such a
request carries that page's `Origin`. Or the page has pointed its own name at the server, and then `Host` is that name.
"""

import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from referee.service.addresses import is_loopback

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+?)\.?)(?::[0-9]{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """`names` are those that the server goes by, besides loopback and the address that a connection came to."""

    def __init__(self, inner: ASGIApp, names: Iterable[str]) -> None:
        self._inner = inner
        self._names = {name.lower().removesuffix(".") for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The app's files are kept, and checked by their ETag. Anything else may hold a hand of cards.
                keeping = "no-cache" if scope["method"] in ("GET", "HEAD") else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"cache-control": keeping})
            await send(message)

        answer = self._inner
        if objection := self._objection(scope):
            answer = JSONResponse({"code": "permission_denied", "message": objection}, 403)
        await answer(scope, receive, send_with_headers)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        found = _HOST.fullmatch(host)
        name = (found[1] or found[2]) if found else ""
        if not (is_loopback(name) or name in self._names or name == scope["server"][0]):
            return "This server does not go by that name. Its operator can add one with --http-names."
        if any(origin.lower() != f"{scope['scheme']}://{host}" for origin in headers.getlist("origin")):
            return (
                "This server takes calls only from its own pages. A proxy in front of it must be named in "
                "--http-proxies, pass on Host, and set X-Forwarded-Proto."
            )
        return None
