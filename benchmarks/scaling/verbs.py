"""The time of each verb from the shell, start-up included, and of each route, beside 1.0.0's."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx

from benchmarks.harness import Row, run_python
from benchmarks.http import connected, serving
from benchmarks.scaling.libraries import Twins
from benchmarks.support import released
from humdex.evaluation import Task

NOTES = "C D E C C D E C E F G E F G"
CONTOUR = "UUDSUUDUUUDUU"
Times = dict[str, float]


def compare(data: Path, twins: Twins) -> Iterator[Row]:
    for measure, unit in ((_time_verbs, "s"), (_time_routes, "ms")):
        yield from _beside(measure, data, twins, unit)


def _beside(measure: Callable[..., Times], data: Path, twins: Twins, unit: str) -> Iterator[Row]:
    ours = measure(data, twins.ours.folder, twins.listing, None)
    theirs = measure(data, twins.released, twins.listing, released.environment())
    for name, value in ours.items():
        yield Row(
            f"{twins.size:,} songs: {name}", value, unit, released.NAME, theirs.get(name), False
        )


def _inputs(data: Path) -> tuple[Path, Path, Path]:
    """A short query, a long one, and a song that no library has."""
    short = Task.read(data / "tasks" / "jang").queries[0].path
    long = max((data / "mtg-qbh" / "queries").glob("*.f0"), key=lambda path: path.stat().st_size)
    return short, long, min((data / "pop909").glob("*.mid"))


def _time_verbs(data: Path, folder: Path, listing: Path, release: dict | None) -> Times:
    def seconds(*arguments: object) -> float:
        codes = (0, 1) if listing in arguments else (0,)  # the release skips some of those files
        command = ("-m", "humdex", *arguments, "--library", folder)
        return run_python(*command, exit_codes=codes, env=release).wall

    short, long, new = _inputs(data)
    verbs = {
        "search, 8 s WAV": ("search", short),
        "search, 48 s pitch track": ("search", long),
        "search --notes": ("search", "--notes", NOTES),
        "search --contour": ("search", "--contour", CONTOUR),
        "list": ("list",),
        "info": ("info",),
        "add with nothing to do": ("add", "--list", listing),
    }
    if not release:
        verbs["search --words"] = ("search", short, "--words", "0")
        verbs["list TEXT"] = ("list", "love")
        verbs["similar, a MIDI file"] = ("similar", new)
        verbs["timeline, 48 s pitch track"] = ("timeline", long)
    times = {name: min(seconds(*verb) for _ in range(2)) for name, verb in verbs.items()}
    times["add one more song"] = seconds("add", new)
    times["confirm"] = seconds("confirm", short, new)
    times["remove"] = seconds("remove", new)
    with tempfile.TemporaryDirectory() as scratch:
        melody = ("-m", "humdex", "melody", short, "-o", Path(scratch, "hum.f0"))
        times["melody, 8 s WAV"] = run_python(*melody, env=release).wall
        if not release:
            times["backup"] = seconds("backup", backup := Path(scratch, "copy.db"))
            backup.rename(backup.with_name("library.db"))
            relocate = ("-m", "humdex", "relocate", folder.anchor, folder.anchor)
            times["relocate all files"] = run_python(*relocate, "--library", scratch).wall
    return times


def _time_routes(data: Path, folder: Path, _: Path, release: dict | None) -> Times:
    short, long, new = ({"file": (path.name, path.read_bytes())} for path in _inputs(data))
    times: Times = {}
    with serving(folder, release) as (url, _), connected(url) as client:

        def ask(verb: str, path: str, note: str = "", **content: object) -> httpx.Response:
            start = time.perf_counter()
            answer = client.request(verb, f"/api/{path}", **content).raise_for_status()
            name = f"{verb} {'/'.join(x for x in path.split('/') if not x.isdigit())} {note}"
            times[name] = min(times.get(name, float("inf")), 1000 * (time.perf_counter() - start))
            return answer

        for _ in range(3):
            match = ask("POST", "search", "8 s WAV", files=short).json()["matches"][0]
            ask("POST", "search", "48 s pitch track", files=long)
            ask("POST", "search", "notes", data={"notes": NOTES})
            ask("POST", "search", "contour", data={"contour": CONTOUR})
            for path in ("health", "songs", "songs?q=love", "skipped", "confirmations"):
                ask("GET", path)
            for path in ("/audio",) if release else ("/audio", "", "/melody", "/similar"):
                ask("GET", f"tunes/{match['tune']}{path}")
            if not release:
                ask("POST", "timeline", "48 s pitch track", files=long)
                ask("POST", "similar", "48 s pitch track", files=long)
                ask("GET", f"tunes/{match['tune']}/wav", headers={"Range": "bytes=0-99999"})
        hum = ask("POST", "confirmations", files=short, data={"song": match["song"]}).json()
        ask("DELETE", f"confirmations/{hum['tune']}")
        ask("POST", "songs", files=new)
        added = client.post("/api/search", files=new).json()["matches"][0]
        if not release:
            client.delete(f"/api/songs/{added['tune']}?undoable=true").raise_for_status()
            ask("POST", f"trash/{ask('GET', 'trash').json()['removals'][0]['id']}/restore")
        ask("DELETE", f"songs/{added['tune']}")
    return times
