"""Who may ask: this machine or the holder of a token, and never another web site."""

import ipaddress
import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from humdex.server.answers import refusal

COOKIE_SECONDS = 365 * 86400
DOCS = "/docs"
_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_DOCS_POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"
_HEADERS = {
    "Cache-Control": "private, no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]").removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = _DOCS_POLICY if scope["path"] == DOCS else _POLICY
                MutableHeaders(scope=message).update(_HEADERS | {"Content-Security-Policy": policy})
            await send(message)

        answer = self._intercept(Request(scope)) or self.app
        await answer(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        if _is_from_another_site(request):
            return refusal(HTTPException(403, "other web sites may not use this library"))
        parts = re.fullmatch(r"(.*?)(?::(\d+))?", request.headers.get("host", ""))
        name, port = parts.groups("") if parts else ("", "")
        if self.token is None:
            # Another name is a site that has pointed its DNS here. It could not have a token.
            if is_loopback(name) and not _is_from_another_machine(request):
                return None
            reason = "without a token, only localhost is served; start the server with one"
            return refusal(HTTPException(403, reason))
        cookie = f"humdex{port}"  # browsers share cookies between ports
        if request.scope["path"] == "/" and self._fits(request.query_params.get("token", "")):
            entry = RedirectResponse("/", 303)
            secure = request.scope["scheme"] == "https"
            entry.set_cookie(cookie, self.token, COOKIE_SECONDS, secure=secure, httponly=True)
            return entry
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self._fits(bearer if scheme.lower() == "bearer" else request.cookies.get(cookie, "")):
            return None
        reason = "open the link that `humdex serve` printed, or send its token as a Bearer"
        return refusal(HTTPException(401, reason, {"WWW-Authenticate": "Bearer"}))

    def _fits(self, offered: str) -> bool:
        return self.token is not None and secrets.compare_digest(
            offered.encode(errors="replace"), self.token.encode()
        )


def _is_from_another_machine(request: Request) -> bool:
    """Through a proxy, whose client uvicorn gives us, or an ASGI server that listens widely."""
    if request.client is None:  # a Unix socket
        return False
    try:
        ipaddress.ip_address(request.client.host)
    except ValueError:  # a client in this process
        return False
    return not is_loopback(request.client.host)


def _is_from_another_site(request: Request) -> bool:
    """A link to the page is fine. Another port of the same host is another site."""
    headers = request.headers
    if (origin := headers.get("origin")) is not None:
        return origin.partition("://")[2].lower() != headers.get("host", "?").lower()
    is_link = request.method == "GET" and request.scope["path"] in ("/", DOCS)
    return not is_link and headers.get("sec-fetch-site") in ("cross-site", "same-site")
