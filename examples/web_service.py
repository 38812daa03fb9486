"""A web service that keeps songs under its own ids, and finds them by a hum.

python examples/web_service.py LIBRARY
curl -H "X-Key: KEY" --data-binary @song.mp3 'http://127.0.0.1:8000/songs/17?title=Air&owner=ann'
curl -H "X-Key: KEY" -F hum=@hum.m4a http://127.0.0.1:8000/find

It prints its KEY, which stands in for your own login.
"""

import secrets
import sys
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException, Request, UploadFile
from fastapi.concurrency import run_in_threadpool

from humdex import InputError, Library


def create_app(library: Library, key: str) -> FastAPI:
    def check(x_key: Annotated[str, Header()] = "") -> None:
        if not secrets.compare_digest(x_key.encode(), key.encode()):
            raise HTTPException(401)

    app = FastAPI(dependencies=[Depends(check)])

    @app.post("/songs/{song}", status_code=204)
    async def add(song: str, title: str, owner: str, request: Request) -> None:
        """A further file for the same id is another version of that song."""
        data, metadata = await request.body(), {"owner": owner}
        report = await run_in_threadpool(
            library.add, data, song=song, title=title, metadata=metadata
        )
        if report.problems:
            raise HTTPException(422, report.problems[0].reason)

    @app.delete("/songs/{song}", status_code=204)
    def remove(song: str) -> None:
        if not library.remove(*library.tunes(song)):
            raise HTTPException(404)

    @app.post("/find")
    def find(hum: UploadFile) -> list[dict[str, object]]:
        try:
            matches = library.search(hum.file, top=3) if library.count_songs() else []
        except InputError as error:
            raise HTTPException(422, str(error)) from error
        return [
            {"id": m.song, "title": m.title, "confidence": m.confidence, **m.metadata}
            for m in matches
        ]

    return app


if __name__ == "__main__":
    with Library(sys.argv[1]) as library:
        print("KEY:", key := secrets.token_hex(16), flush=True)
        uvicorn.run(create_app(library, key))
