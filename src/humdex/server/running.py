"""The application on a port."""

import errno
import re
import secrets
import socket
import ssl
from contextlib import suppress
from pathlib import Path

import uvicorn

from humdex.errors import HumdexError, UsageError
from humdex.library import Library
from humdex.server.access import is_loopback
from humdex.server.app import create_app

SHUTDOWN_SECONDS = 3  # a paused player keeps its request open for ever


class Server:
    """Listens from the moment it is made, so that `url` can be opened before `run` begins.

    On any address but a loopback one it needs a token, and makes one if none is given.
    """

    def __init__(
        self,
        library: Library,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        token: str | None = None,
        certificate: Path | None = None,
        key: Path | None = None,
    ) -> None:
        if token and not re.fullmatch(r"[\w.~-]+", token, re.ASCII):
            raise UsageError("a token is made of letters, digits and the signs . _ ~ -")
        if key and not certificate:
            raise UsageError("a key needs its certificate")
        self.is_local = is_loopback(host)
        self.token = token or (None if self.is_local else secrets.token_urlsafe(16))
        config = uvicorn.Config(
            create_app(library, token=self.token),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            ws="none",
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        try:
            config.load()
        except ssl.SSLError as error:
            raise UsageError("need a certificate and the key that fits it, both as PEM") from error
        self._server = uvicorn.Server(config)
        self._socket = _listen(host.strip("[]"), port)
        address, self.port = self._socket.getsockname()[:2]
        name = socket.gethostname() if address in ("0.0.0.0", "::") else host.strip("[]")
        name = f"[{name}]" if ":" in name else name
        self.origin = f"{'https' if certificate else 'http'}://{name}:{self.port}"

    @property
    def url(self) -> str:
        """The page, with the token if there is one."""
        return f"{self.origin}/?token={self.token}" if self.token else f"{self.origin}/"

    def run(self) -> None:
        """Until Ctrl-C or `stop`."""
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        advice = "; choose another with --port" if error.errno == errno.EADDRINUSE else ""
        raise HumdexError(f"cannot listen on {host}, port {port}: {cause}{advice}") from error
    # asyncio turns off Nagle's algorithm, which holds answers for 40 ms, only if it sees TCP named.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, listener.detach())
