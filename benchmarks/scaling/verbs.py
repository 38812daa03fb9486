"""The time of each verb from the shell, start-up included, and of each endpoint."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.harness import Row, run_python
from benchmarks.http import serving
from humdex import Library
from humdex.evaluation import Task
from humdex.formats.tables import write_csv

NOTES = "C D E C C D E C E F G E F G"
CONTOUR = "UUDSUUDUUUDUU"


def _inputs(data: Path) -> tuple[Path, Path, Path]:
    """A short query, a long one, and a song that no library has."""
    short = Task.read(data / "tasks" / "jang").queries[0].path
    long = max((data / "mtg-qbh" / "queries").glob("*.f0"), key=lambda path: path.stat().st_size)
    return short, long, min((data / "pop909").glob("*.mid"))


def time_verbs(data: Path, library: Library) -> Iterator[Row]:
    def seconds(*arguments: object) -> float:
        return run_python("-m", "humdex", *arguments, "--library", library.folder).wall

    short, long, new = _inputs(data)
    with tempfile.TemporaryDirectory() as folder:
        with (listing := Path(folder, "songs.csv")).open("w", newline="") as stream:
            write_csv(stream, ["path"], [[str(tune.path)] for tune in library.tunes()])
        verbs = {
            "search, 8 s WAV": ("search", short),
            "search, 48 s pitch track": ("search", long),
            "search --notes": ("search", "--notes", NOTES),
            "search --contour": ("search", "--contour", CONTOUR),
            "list": ("list",),
            "info": ("info",),
            "add with nothing to do": ("add", "--list", listing),
        }
        times = {name: min(seconds(*verb) for _ in range(2)) for name, verb in verbs.items()}
    times["add one more song"] = seconds("add", new)
    song = next(tune.song for tune in library.tunes() if tune.path == new)
    times["confirm"], times["remove"] = seconds("confirm", short, song), seconds("remove", song)
    library.prepare()
    for name, value in times.items():
        yield Row(f"{library.count_songs():,} songs: {name}", value, "s")


def time_endpoints(data: Path, library: Library) -> Iterator[Row]:
    short, long, new = ({"file": (path.name, path.read_bytes())} for path in _inputs(data))
    songs, tune = library.count_songs(), library.tunes(library.songs()[0])[0]
    times: dict[str, float] = {}
    with (
        serving(library) as (url, _),
        httpx.Client(base_url=f"{url.rstrip('/')}/api", timeout=300, trust_env=False) as client,
    ):

        def ask(verb: str, path: str, note: str = "", **content: object) -> httpx.Response:
            start = time.perf_counter()
            answer = client.request(verb, path, **content).raise_for_status()
            name = f"{verb} {path.rstrip('0123456789')} {note}"
            times[name] = min(times.get(name, float("inf")), time.perf_counter() - start)
            return answer

        for _ in range(3):
            ask("POST", "search", "8 s WAV", files=short)
            ask("POST", "search", "48 s pitch track", files=long)
            ask("POST", "search", "notes", data={"notes": NOTES})
            ask("POST", "search", "contour", data={"contour": CONTOUR})
            for path in ("health", "songs", "songs?q=love", "skipped", "confirmations"):
                ask("GET", path)
            ask("GET", f"tunes/{tune.id}/audio")
        hum = ask("POST", "confirmations", files=short, data={"song": tune.song}).json()
        ask("DELETE", f"confirmations/{hum['tune']}")
        ask("POST", "songs", files=new)
        ask("DELETE", f"songs/{max(added.id for added in library.tunes())}")
    library.prepare()
    for name, value in times.items():
        yield Row(f"{songs:,} songs: {name}", 1000 * value, "ms")
