"""Whatever happens, the library opens and holds all that was reported as added."""

import ctypes
import io
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from humdex import Library, LibraryError, UsageError
from humdex.library.ingest import workers
from humdex.library.store import archive, database, migrations
from humdex.library.store.values import Failure

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits and user ids")


def start_add(*arguments, **options):
    command = [sys.executable, "-m", "humdex", "add", "-v", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def assert_holds(output):
    added = {Path(line[6:]) for line in output.splitlines() if line.startswith("added ")}
    with Library() as library:
        assert added <= {tune.path for tune in library.tunes()}
        with library.database.reading() as db:
            assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
    return added


def fill_a_pipe(music, count):
    """With paths so long that an `add -v` cannot end before most of its output has been read."""
    folder = "/".join(["long" * 55] * 3)
    return [music.write(f"{folder}/tune{number:03}.mid", number) for number in range(count)]


@posix
def test_kills_lose_nothing_and_leave_no_worker(music):
    paths, chance = fill_a_pipe(music, 600), random.Random(0)
    for _ in range(3):
        with start_add(music.folder, "-j", 1) as process:
            first = process.stdout.readline()
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
            # Ends only once no descendant holds the pipe.
            assert assert_holds(first + process.stdout.read())
    with Library() as library:
        assert library.add(music.folder, workers=0).indexed == len(paths)
        assert library.search(music.hum(599))[0].path == paths[599]


@posix
def test_ctrl_c_ends_with_one_line(music):
    fill_a_pipe(music, 300)
    # A shell's background job inherits an order to ignore the signal.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with start_add(music.folder, "-j", 1, start_new_session=True, preexec_fn=heed) as process:
        first = process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        output, messages = first + process.stdout.read(), process.stderr.read()
    assert (process.returncode, messages) == (130, "humdex: interrupted\n")
    assert assert_holds(output)


@posix
def test_a_worker_is_deaf_to_ctrl_c_from_its_start():
    blocked = partial(signal.pthread_sigmask, signal.SIG_BLOCK)
    (in_worker,) = workers.map_in_processes(blocked, [[]], 1)
    assert signal.SIGINT in in_worker
    assert signal.SIGINT not in blocked([])


@posix
def test_a_path_like_a_windows_share_opens(tmp_path):
    shared = database.Database(Path(f"/{tmp_path}"))
    with closing(shared), shared.writing():
        assert (tmp_path / database.FILE_NAME).exists()


@posix
def test_a_full_disk(music):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    paths = music.fill(600)
    with start_add(music.folder, "-j", 1, preexec_fn=limit) as process:
        output, messages = process.communicate()
    assert process.returncode == 1
    assert messages.startswith("humdex: cannot write to the library")
    assert 0 < len(assert_holds(output)) < len(paths)


@posix
def test_an_add_makes_do_with_few_descriptors(music):
    import resource

    music.fill(40)
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (40, 40))
    with start_add(music.folder, "-j", 6, preexec_fn=limit) as process:
        output, messages = process.communicate()
    assert (process.returncode, messages, len(assert_holds(output))) == (0, "", 40)


def test_a_backup_is_one_moment_and_restores(library, music, tmp_path):
    library.add(music.fill(3), workers=0)
    library.confirm(music.hum(9), "Lullaby", new=True)
    before = library.tunes()
    with library.database.writing() as db:
        db.execute("DELETE FROM tunes")
        for _ in range(2):  # the second replaces the first
            library.backup(backup := tmp_path / "backup.db")
    (restored := tmp_path / "restored").mkdir()
    shutil.copy(backup, restored / "library.db")
    with Library(restored) as library:
        assert library.tunes() == before
        assert library.search(music.hum(9))[0].song == "Lullaby"


def fill_own_folders(library, music):
    """The content of what then lies there. `uploads/2` is the user's own, having no mark."""
    library.add(music.write("a.mid", 0).read_bytes(), workers=0)
    for shelf in (1, 2):
        (folder := library.folder / "uploads" / str(shelf) / "album").mkdir(parents=True)
        shutil.move(music.write("b.mid", shelf), folder)
    (library.folder / "uploads/1-by-humdex").touch()
    library.add(library.folder / "uploads/1", workers=0)
    return {tune.song: tune.path.read_bytes() for tune in library.tunes()}


def own_content(folder):
    with Library(folder) as library:
        assert all(tune.path.is_relative_to(folder) for tune in library.tunes())
        return {tune.song: tune.path.read_bytes() for tune in library.tunes()}


def test_a_backup_brings_back_the_music_in_the_librarys_folder(
    library, music, tmp_path, monkeypatch
):
    monkeypatch.setattr(archive, "BLOCK_BYTES", 100)
    content = fill_own_folders(library, music)
    library.backup(backup := tmp_path / "backup.db")
    shutil.rmtree(library.folder)
    with closing(sqlite3.connect(backup)) as db, db:
        for name in ("../stray", "uploads/1/../../../stray", str(tmp_path / "stray"), "stray"):
            archive.put(db, name, io.BytesIO(b"no part of a library"))
    (restored := tmp_path / "restored").mkdir()
    shutil.copy(backup, restored / "library.db")

    assert len(content) == 2
    assert own_content(restored) == own_content(restored) == content
    assert sorted(path.name for path in (restored / "uploads").iterdir()) == ["1", "1-by-humdex"]
    assert not list(tmp_path.rglob("stray"))
    assert b"no part of a library" not in (restored / "library.db").read_bytes()


def test_the_music_in_a_librarys_folder_goes_with_it(library, music, tmp_path):
    content = fill_own_folders(library, music)
    library.close()
    assert own_content(shutil.move(library.folder, tmp_path / "elsewhere")) == content


def test_a_users_file_that_was_named_like_an_upload_is_not_taken_for_it(library, music, tmp_path):
    fill_own_folders(library, music)
    (folder := tmp_path / "site/uploads/1/album").mkdir(parents=True)
    library.add(path := shutil.move(music.write("b.mid", 5), folder), workers=0)
    os.remove(path)  # noqa: PTH107
    with Library(library.folder) as reopened:
        assert len(reopened.tunes_in(folder)) == 1


def test_a_backup_replaces_nothing_else(library, music, tmp_path):
    with pytest.raises(LibraryError, match="no library"):
        library.backup(tmp_path / "backup.db")
    library.add(path := music.write("a.mid", 0), workers=0)
    (link := tmp_path / "link.db").hardlink_to(library.database.path)
    for target in (path, music.folder, library.database.path, link):
        with pytest.raises(UsageError, match="no backup"):
            library.backup(target)


def test_two_adds_and_searches_at_once(library, music):
    paths = music.fill(150)
    processes = [start_add(music.folder, "-j", 1) for _ in range(2)]
    processes[0].stdout.readline()

    def search_while_adding(_):
        while True:
            assert library.search(music.hum(0))[0].path == paths[0]
            if all(process.poll() is not None for process in processes):
                return len(library.search(music.hum(0), top=999))
            time.sleep(0.05)

    with ThreadPoolExecutor(4) as threads:
        outputs = [threads.submit(process.communicate) for process in processes]
        assert list(threads.map(search_while_adding, range(2))) == [150, 150]
    assert [output.result()[1] for output in outputs] == ["", ""]
    assert [process.returncode for process in processes] == [0, 0]
    assert [tune.path for tune in library.tunes()] == paths


def test_a_crash_or_a_hang_costs_only_its_own_file(monkeypatch):
    def work(job):
        if job.path == "crash":
            os._exit(11)
        if job.path == "hang":
            ctypes.pythonapi.PyThread_acquire_lock.argtypes = [ctypes.c_void_p, ctypes.c_int]
            ctypes.pythonapi.PyThread_allocate_lock.restype = ctypes.c_void_p
            lock = ctypes.pythonapi.PyThread_allocate_lock()
            for _ in range(2):  # a deadlock in C that keeps the GIL
                ctypes.pythonapi.PyThread_acquire_lock(lock, 1)
        return Failure("fine")

    # Only the file that hangs is short of time, however slow the machine is.
    monkeypatch.setattr(workers, "_timeout", lambda job: 0.1 if job.path == "hang" else 600)
    monkeypatch.setattr(workers, "analyse", work)
    jobs = [workers.Job(name, 1, "") for name in ["a", "crash", "hang", *"bcdef"]]
    done = workers.run_jobs(jobs, workers=1)
    reasons = {job.path: result.reason for batch in done for job, result in batch}
    assert "crashed" in reasons.pop("crash")
    assert "hung" in reasons.pop("hang")
    assert reasons == dict.fromkeys("abcdef", "fine")


def test_a_script_needs_no_main_guard(music, tmp_path):
    music.fill(3)
    script = tmp_path / "script.py"
    script.write_text("from humdex import Library\nprint(Library().add('.'))\n")
    done = subprocess.run(
        [sys.executable, script], cwd=music.folder, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("3 added, 0 unchanged, 0 skipped\n", "")


def test_a_python_file_among_the_music_is_not_run(music):
    music.fill(1)
    (music.folder / "random.py").write_text("open('was run', 'w')")
    subprocess.run([sys.executable, "-P", "-m", "humdex", "add", "."], cwd=music.folder, check=True)
    assert not (music.folder / "was run").exists()


def test_a_newer_library_is_refused_untouched(library, music):
    library.add(music.fill(1), workers=0)
    library.close()
    with closing(sqlite3.connect(library.database.path)) as db:
        db.execute(f"PRAGMA user_version = {migrations.FORMAT + 1}")
    before = {path: path.read_bytes() for path in library.folder.rglob("*.*")}
    with pytest.raises(LibraryError, match="newer humdex"):
        Library()
    with pytest.raises(LibraryError, match="newer humdex"):
        library.set_setting("a", 1)
    assert {path: path.read_bytes() for path in library.folder.rglob("*.*")} == before


@pytest.mark.parametrize("foreign", [True, False])
def test_another_file_in_the_librarys_place_is_left_alone(library, foreign):
    library.folder.mkdir()
    if foreign:
        with closing(sqlite3.connect(library.database.path)) as db:
            db.execute("CREATE TABLE items (id)")
    else:
        library.database.path.write_bytes(b"some notes" * 100)
    before = library.database.path.read_bytes()
    with pytest.raises(LibraryError, match="not a humdex" if foreign else "from a backup"):
        library.set_setting("a", 1)
    assert library.database.path.read_bytes() == before


@pytest.mark.parametrize("relocate", [True, False])
def test_a_copied_library_follows_its_music(library, music, tmp_path, relocate):
    paths = music.fill(3)
    before = [path.read_bytes() for path in paths]
    library.add(music.folder, workers=0)
    library.close()
    elsewhere = shutil.copytree(music.folder, tmp_path / "elsewhere", copy_function=shutil.copy)
    assert [path.read_bytes() for path in paths] == before
    shutil.rmtree(music.folder)
    folder = shutil.copytree(library.folder, tmp_path / "copy", copy_function=shutil.copy)
    with Library(folder) as copy:
        assert copy.search(music.hum(1))[0].path == paths[1]
        if relocate:
            assert copy.relocate(music.folder, elsewhere) == 3
        assert copy.add(elsewhere).counts == {"unchanged" if relocate else "moved": 3}
        assert copy.search(music.hum(1))[0].path == elsewhere / paths[1].name


@posix
@pytest.mark.parametrize("prepare", [True, False])
def test_a_read_only_library_searches(library, music, prepare):
    library.add(music.fill(3), workers=0)
    expected = library.search(music.hum(1))  # also imports all that another user could not
    with tempfile.TemporaryDirectory() as name:
        with Library(name) as source:
            source.add(music.folder, workers=0, prepare=prepare)
        for path in [Path(name), *Path(name).rglob("*")]:
            path.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root could write all the same
        try:
            with Library(name) as frozen:
                assert frozen.search(music.hum(1)) == expected
                with pytest.raises(LibraryError, match="cannot write"):
                    frozen.set_setting("a", 1)
        finally:
            os.seteuid(user)


def test_only_a_few_midi_files_are_read_without_a_worker(library, music, monkeypatch):
    def refuse(_):
        raise LibraryError("a worker was wanted")

    monkeypatch.setattr(workers.Pool, "__init__", refuse)
    assert library.add(music.write("one.mid", 50)).ok
    in_disguise = music.write("sound.wav", 51).rename(music.folder / "sound.mid")
    in_disguise.write_bytes(in_disguise.read_bytes()[:10_000])
    for files in (in_disguise, music.fill(workers.QUICK_FILES + 1)):
        with pytest.raises(LibraryError, match="a worker was wanted"):
            library.add(files)
