"""The routes, the page and the guards, put together."""

import mimetypes
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from fastapi import APIRouter, Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from humdex.library import Library
from humdex.library.search.query import MAX_SECONDS
from humdex.library.search.streaming import LONGEST
from humdex.parallel import count_cores
from humdex.rehearsal import warm_up
from humdex.server import (
    confirmations,
    listening,
    models,
    playback,
    searching,
    similar,
    songs,
    tunes,
)
from humdex.server.access import DOCS, STATIC, Access, Keys
from humdex.server.addresses import as_origin
from humdex.server.answers import Answer, explain_errors, refusals
from humdex.server.context import Service, Serving
from humdex.server.credentials import Token, token_for
from humdex.server.lanes import Admission, Lanes
from humdex.server.parameters import refusing_unknown
from humdex.version import __version__

# The Windows registry may say otherwise, and browsers then refuse the files.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

router = APIRouter(tags=["health"])


@router.get("/health", response_model=models.Health)
def health(service: Serving) -> Answer:
    """The number of songs, the revision and the limits."""
    lanes = service.lanes
    limits = {
        "query_bytes": lanes.queries.most_bytes,
        "query_seconds": MAX_SECONDS,
        "queries": lanes.queries.capacity,
        "upload_bytes": lanes.uploads.most_bytes,
        "uploads": lanes.uploads.capacity,
        "hum_seconds": LONGEST,
    }
    library = {"revision": service.library.revision, "songs": service.library.count_songs()}
    return Answer({"status": "ok", "version": __version__, **library, "limits": limits})


@router.get("/progress/{key}", response_model=models.Progress)
async def progress(service: Serving, key: str) -> Answer:
    """How far the upload or timeline is that was sent with `progress=key`."""
    done, total = service.progress.get(key, (0, 0))
    return Answer({"done": done, "total": total})


def create_app(
    library: Library, *, token: Token = None, allow_origins: Iterable[str] = ()
) -> FastAPI:
    """The ASGI application.

    Every request needs the `token`: by default the one in the library's `serve.token`, which is
    made if need be. With `token=False`, none does, and only this machine is answered. Pages from
    `allow_origins`, such as "http://localhost:5173", may call it too.
    """
    origins = [as_origin(url) for url in allow_origins]
    keys = Keys(token_for(library.folder, token), origins)
    service = Service(library, lanes := Lanes(count_cores()))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        lanes.queries.threads.submit(warm_up, library)  # while the user is drawing breath
        lanes.uploads.threads.submit(service.uploads.release)
        yield
        service.is_closing.set()
        lanes.close()

    app = FastAPIOffline(
        docs_url=DOCS,
        redoc_url=None,
        favicon_url="/static/icon.svg",
        title="humdex",
        summary="Find a song by humming it.",
        version=__version__,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.service, app.state.keys = service, keys
    # `Access` checks the token. This only tells OpenAPI of it.
    checks = [Depends(HTTPBearer(auto_error=False)), Depends(refusing_unknown(app.openapi))]
    modules = (searching, similar, songs, tunes, playback, confirmations)
    for routes in (*(module.router for module in modules), router):
        anywhere = refusals(401, 403, 422, 503)
        app.include_router(routes, prefix="/api", dependencies=checks, responses=anywhere)
    app.include_router(listening.router, prefix="/api")

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(directory=STATIC))
    explain_errors(app)
    app.add_middleware(Admission, lanes=lanes)
    app.add_middleware(Access, keys=keys)
    if origins:  # outermost, since a browser asks leave without the token
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["Authorization", "Range"],
            expose_headers=["Retry-After", "Content-Range"],
        )
    return app
