"""Who may ask: the holder of the token, and never another web site."""

import ipaddress
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from humdex.server.addresses import is_loopback
from humdex.server.answers import refusal
from humdex.server.credentials import new_token

COOKIE_SECONDS = 365 * 86400
DOCS = "/docs"
STATIC = Path(__file__).parent / "static"
_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_INLINE_POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"
_HEADERS = {
    "Cache-Control": "private, no-cache",
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


@dataclass(frozen=True)
class Keys:
    token: str | None
    origins: Collection[str] = ()
    """Of the other sites that may ask."""
    _tickets: list[str] = field(default_factory=list)

    def fits(self, offered: str) -> bool:
        return self.token is not None and _same(offered, self.token)

    def new_ticket(self) -> str:
        """Stands for the token in one visit to the page."""
        self._tickets.append(ticket := new_token())
        return ticket

    def redeem(self, offered: str) -> bool:
        count = len(self._tickets)
        self._tickets[:] = [ticket for ticket in self._tickets if not _same(offered, ticket)]
        return len(self._tickets) < count


class Access:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self.app, self.keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if _path_of(scope) == DOCS:
                    headers["Content-Security-Policy"] = _INLINE_POLICY
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._intercept(HTTPConnection(scope)) or self.app
        await answer(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        keys, path = self.keys, _path_of(request.scope)
        name, port = _name_and_port(request.headers.get("host", ""))
        if request.headers.get("origin") not in keys.origins and _is_from_another_site(request):
            return refusal(HTTPException(403, _why_not_our_site(request)))
        if keys.token is None:
            # Another name is a site that has pointed its DNS here. It could not have a token.
            if is_loopback(name) and not _is_from_another_machine(request):
                return None
            reason = "without a token, only localhost is served; start the server with one"
            return refusal(HTTPException(403, reason))
        cookie = f"humdex{port}"  # browsers share cookies between ports
        linked = request.query_params.get("token", "")
        if request.scope["type"] == "websocket":
            if keys.fits(linked):  # a browser can give it no header
                return None
        elif path == "/" and (keys.fits(linked) or keys.redeem(linked)):
            entry = RedirectResponse("./", 303)
            secure = request.scope["scheme"] == "https"
            entry.set_cookie(cookie, keys.token, COOKIE_SECONDS, secure=secure, httponly=True)
            return entry
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if keys.fits(bearer if scheme.lower() == "bearer" else request.cookies.get(cookie, "")):
            return None
        if path in ("/", DOCS):
            headers = _CHALLENGE | {"Content-Security-Policy": _INLINE_POLICY}
            return HTMLResponse((STATIC / "locked.html").read_bytes(), 401, headers)
        reason = "open the link that `humdex serve` printed, or send its token as a Bearer"
        return refusal(HTTPException(401, reason, _CHALLENGE))


def _path_of(scope: Scope) -> str:
    """Within this application, which another may have mounted under a prefix."""
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", "").rstrip("/"))


def _same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), secret.encode())


def _name_and_port(host: str) -> tuple[str, str]:
    parts = re.fullmatch(r"(.*?)(?::(\d+))?", host.lower())
    return (parts[1], parts[2] or "") if parts else ("", "")


def _is_from_another_machine(request: HTTPConnection) -> bool:
    """Through a proxy, whose client uvicorn gives us, or an ASGI server that listens widely."""
    if request.client is None:  # a Unix socket
        return False
    try:
        ipaddress.ip_address(request.client.host)
    except ValueError:  # a client in this process
        return False
    return not is_loopback(request.client.host)


def _is_from_another_site(request: HTTPConnection) -> bool:
    """A link to the page is fine. Another port of the same host is another site."""
    headers = request.headers
    if (origin := headers.get("origin")) is not None:
        return origin.partition("://")[2].lower() != headers.get("host", "?").lower()
    is_link = request.scope.get("method") == "GET" and _path_of(request.scope) in ("/", DOCS)
    return not is_link and headers.get("sec-fetch-site") in ("cross-site", "same-site")


def _why_not_our_site(request: HTTPConnection) -> str:
    host = request.headers.get("host", "")
    asked = request.headers.get("origin", "").partition("://")[2]
    lost_port = _name_and_port(host) == (_name_and_port(asked)[0], "")
    if lost_port or request.headers.get("sec-fetch-site") == "same-origin":
        return (
            f"the browser asked for {asked}, but the Host header says {host}: a proxy must pass "
            "Host on with its port, as nginx does with `proxy_set_header Host $http_host`"
        )
    return "other web sites may not use this library, unless --allow-origin names them"
