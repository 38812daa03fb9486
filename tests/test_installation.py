"""What must hold wherever humdex is installed."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner
from numba.core.caching import IndexDataCacheFile

from humdex import errors
from humdex.cli import humdex
from humdex.jit import kernel

KERNEL = """
from humdex.cli.printing import explain_waits
from humdex.jit import kernel

@kernel
def double(x):
    return 2 * x

explain_waits()
print(double(21))
"""


def python(*arguments, **environment):
    ours = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=ours | environment, capture_output=True, text=True, check=True
    )


def test_telemetry_is_off_before_onnx_runtime_loads():
    script = (
        "import humdex, os, sys; "
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    assert python("-c", script).stdout == "1 False\n"


def test_a_kernel_is_compiled_again_when_a_constant_that_it_imports_changes(tmp_path):
    package = shutil.copytree(
        Path(errors.__file__).parent, tmp_path / "humdex", ignore=lambda *_: ["__pycache__"]
    )
    script = tmp_path / "script.py"
    script.write_text("from humdex.first import FACTOR\n" + KERNEL.replace("2 *", "FACTOR *"))
    (package / "first.py").write_text("from humdex.second import FACTOR")
    runs = []
    for factor in (2, 2, 30):
        (package / "second.py").write_text(f"FACTOR = {factor}")
        runs.append(python(script))
    assert [run.stdout for run in runs] == ["42\n", "42\n", "630\n"]
    assert ["Compiling" in run.stderr for run in runs] == [True, False, True]


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    (script := tmp_path / "script.py").write_text(KERNEL)
    nowhere = {
        "NUMBA_CACHE_DIR": str(script / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    assert python(script, **nowhere).stdout == "42\n"


def test_a_cut_off_cache_is_made_again(tmp_path):
    (script := tmp_path / "script.py").write_text(KERNEL)
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    python(script, **cache)
    for path in tmp_path.rglob("*.nb[ic]"):
        path.write_bytes(b"")
    runs = [python(script, **cache) for _ in range(2)]
    assert [(run.stdout, bool(run.stderr)) for run in runs] == [("42\n", True), ("42\n", False)]


def test_a_cached_kernel_is_loaded_without_what_only_compiling_needs(tmp_path):
    body = KERNEL.replace("2 * x", "np.full(3, 2 * x).max()")
    check = "print('numba.np.arraymath' in sys.modules)"
    (script := tmp_path / "script.py").write_text(f"import sys, numpy as np\n{body}{check}")
    assert [python(script).stdout for _ in range(2)] == ["42\nTrue\n", "42\nFalse\n"]


def test_a_kernel_runs_on_a_full_disk(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "save", refuse)
    assert kernel(lambda x: 2 * x)(21) == 42


def completions(line):
    asked = {"_HUMDEX_COMPLETE": "bash_complete", "COMP_WORDS": line}
    asked["COMP_CWORD"] = str(line.count(" "))
    return CliRunner().invoke(humdex, prog_name="humdex", env=asked).stdout.split()


def test_the_shell_completes_verbs_options_and_files():
    assert completions("humdex se") == ["plain,search", "plain,serve"]
    assert completions("humdex search --plo") == ["plain,--plot"]
    for line in ["add mu", "add --list mu", "search mu", "melody mu", "confirm mu", "remove mu"]:
        assert completions(f"humdex {line}") == ["file,mu"]
    for line in ["eval mu", "list --library mu", "relocate a mu", "experiment a mu"]:
        assert completions(f"humdex {line}") == ["dir,mu"]


def test_every_verb_has_an_example():
    for name in humdex.commands:
        assert f"  humdex {name}" in CliRunner().invoke(humdex, [name, "--help"]).stdout


DEFAULT_PATHS = """
import gc, sys, numpy as np
from numba.core.dispatcher import Dispatcher
from humdex import Library, demo, rehearsal
from humdex.formats.synthesis import wav_bytes

def loaded():
    kernels = (x for x in gc.get_objects() if type(x).__mro__[1:2] == (Dispatcher,))
    return {(k.__name__, s) for k in kernels if k.__module__[:6] == "humdex" for s in k.signatures}

rehearsal.rehearse()
before = loaded()
with demo.demo_library() as library:
    hum = demo.synthesised_hum("Amazing Grace", slice(None), seed=1)
    noise = np.random.default_rng(0).normal(0, 0.01, (400_000, 2))
    band = noise + 0.2 * np.sin(np.arange(len(noise))[:, None] ** 1.1 * [0.03, 0.04])
    library.add(hum, song="hum")
    library.add(wav_bytes(band.astype(np.float32), 44_100), song="band")
    library.search(hum, from_start=True), library.search(hum, where={"title": "grace"})
    library.search_notes("G A B c d2"), library.search_contour("DDUUS")
    library.similar(hum), library.similar_sets(), library.timeline(hum)
print(len(before) > 10, *(loaded() - before))
"""


def test_after_a_rehearsal_no_default_path_needs_another_kernel():
    assert python("-c", DEFAULT_PATHS).stdout == "True\n"
