"""The verb listen."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from humdex.cli import arguments
from humdex.cli.confirm import show_confirmed
from humdex.cli.printing import full_title, say, show_json
from humdex.cli.search import show_result
from humdex.errors import HumdexError, InputError

if TYPE_CHECKING:
    from humdex.library import Library, Match, Result
    from humdex.library.search.streaming import Stream
    from humdex.melody import Floats, Melody

STEP_SECONDS = 0.25  # between looks at what has been heard
PLAY_SECONDS = 15
BARS = "▁▂▃▄▅▆▇█"
BAR_SECONDS = 0.2
BARS_SHOWN = 30
INSTALL_PORTAUDIO = (
    "the microphone needs PortAudio: `sudo apt install libportaudio2`, "
    "`sudo dnf install portaudio` or `brew install portaudio`"
)


@click.command(short_help="Find the song that you hum into the microphone.")
@click.option(
    "--seconds", type=click.FloatRange(1, 60), default=20, metavar="S", help="At most: 20."
)
@click.option("--device", metavar="NAME", help="Part of a microphone's name, or its number.")
@click.option("--top", type=click.IntRange(1), default=5, metavar="N", help="Songs to show: 5.")
@click.option(
    "--plot", type=arguments.FILE, metavar="PNG", help="Draw the hum over the best match."
)
@arguments.json_option
@arguments.library_option
def listen(
    seconds: float,
    device: str | None,
    top: int,
    plot: str | None,
    as_json: bool,
    folder: str | None,
) -> None:
    """Listen until you fall silent or press Ctrl-C, and show the best songs. On a terminal, you can
    then play them and confirm the right one.

    \b
      humdex listen
      humdex listen --seconds 10 --plot match.png
    """
    from humdex.cli.plots import check_picture_name, plot_match
    from humdex.demo import synthesised_hum

    if plot:
        check_picture_name(Path(plot))
    sound = _sounddevice()
    library = arguments.open_library(folder)
    library.search(synthesised_hum())  # loads all, or finds the library empty, before any singing
    microphone = int(device) if device and device.isdecimal() else device
    try:
        stream = _record(sound, microphone, library, longest=seconds, top=top)
    except (sound.PortAudioError, ValueError) as error:
        advice = "`python -m sounddevice` lists the choices for --device"
        raise HumdexError(f"cannot use the microphone: {error}; {advice}") from error
    if not stream.samples.any():
        raise InputError("the microphone gave only silence: unmute it, or let the terminal use it")
    result = stream.finish()
    if plot:
        plot_match(result.melody, library.line(result[0].line), result[0], Path(plot))
    if as_json:
        show_json({"query": "microphone", **result.to_json()})
        return
    show_result(result)
    if _is_interactive():
        _ask(sound, library, result)


def _is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _sounddevice() -> Any:
    try:
        import sounddevice
    except ImportError as error:
        raise HumdexError("the microphone needs an extra: pip install 'humdex[listen]'") from error
    except OSError as error:
        raise HumdexError(INSTALL_PORTAUDIO) from error
    return sounddevice


def _record(sound: Any, device: str | int | None, library: "Library", **options: Any) -> "Stream":
    import queue

    import numpy as np

    arriving: queue.SimpleQueue[Floats] = queue.SimpleQueue()
    microphone = sound.InputStream(
        device=device, channels=1, callback=lambda block, *_: arriving.put(block[:, 0].copy())
    )
    stream = library.stream(microphone.samplerate, **options)
    say("Hum, sing or whistle. Fall silent, or press Ctrl-C, when you are done.")
    with microphone, _status_line() as display, suppress(KeyboardInterrupt, queue.Empty):
        while True:
            blocks: list[Floats] = []
            while sum(map(len, blocks)) < STEP_SECONDS * microphone.samplerate:
                blocks.append(arriving.get(timeout=5))  # or it was unplugged
            heard = stream.push(np.concatenate(blocks))
            if heard.stopped:
                break
            melody = heard.melody
            display(f"{melody.duration:4.1f} s  {pitch_bars(melody)}  {_guess(heard.result)}")
    return stream


def pitch_bars(melody: "Melody") -> str:
    """The last seconds as one line of text."""
    import numpy as np

    pitch = melody.resample(BAR_SECONDS).pitch[-BARS_SHOWN:]
    if not np.isfinite(pitch).any():
        return " " * BARS_SHOWN
    low, high = float(np.nanmin(pitch)), float(np.nanmax(pitch))
    levels = (pitch - low) / max(high - low, 7) * (len(BARS) - 1)
    return "".join(" " if np.isnan(x) else BARS[round(x)] for x in levels).ljust(BARS_SHOWN)


def _guess(result: "Result | None") -> str:
    if not result:
        return ""
    return full_title(result[0].title, result[0].artist) + "?" * (result.verdict != "sure")


@contextmanager
def _status_line() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from humdex.formats import printable

    with Live(console=Console(stderr=True), transient=True, auto_refresh=False) as live:
        yield lambda text: live.update(Text(printable(text), no_wrap=True), refresh=True)


def _ask(sound: Any, library: "Library", result: "Result") -> None:
    say("Which was it? Type its number or title, +TITLE for a new song, p1 to play 1, or Enter.")
    numbered = {str(rank): match for rank, match in enumerate(result, start=1)}
    while answer := click.prompt("", "", show_default=False, prompt_suffix="> ", err=True).strip():
        try:
            if answer[0] in "pP" and (match := numbered.get(answer[1:].strip())):
                _play(sound, library, match)
                continue
            song = numbered[answer].song if answer in numbered else answer.removeprefix("+")
            tune = library.confirm(result.melody, song, new=answer.startswith("+"))
            show_confirmed(library, tune)
            return
        except (HumdexError, sound.PortAudioError) as error:
            say(f"humdex: {error}")


def _play(sound: Any, library: "Library", match: "Match") -> None:
    import wave

    import numpy as np

    from humdex.library.search.presenting import excerpt

    tune, line = library.tune(match.tune), library.line(match.line)
    with wave.open(io.BytesIO(excerpt(tune, line, match.start or 0, PLAY_SECONDS))) as wav:
        samples = np.frombuffer(wav.readframes(wav.getnframes()), np.int16)
        sound.play(samples.reshape(-1, wav.getnchannels()), wav.getframerate())
