import json
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace
from functools import partial
from itertools import pairwise

import httpx
import numpy as np
import pytest
from click.testing import CliRunner

from humdex import Library, Melody, UsageError, get_method
from humdex.cli import humdex
from humdex.formats import write_melody
from humdex.library.cluster import ClusterError, connection, remote, searching
from humdex.methods import pack
from humdex.methods.hum import HumMethod
from humdex.methods.shards import Shard, ShardedLines

pytest.importorskip("distributed")
from local_cluster import LocalCluster, until


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """With one worker under a nanny, as users start it. Tests add those that they kill."""
    with LocalCluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.add_workers("steady", nanny=True)
        yield cluster


@pytest.fixture
def spread(dask, monkeypatch):
    """The same folder as `library`, on the cluster."""
    monkeypatch.setattr(searching, "SMALLEST_BYTES", 512)
    with Library(scheduler=dask.address) as library:
        yield library


@pytest.fixture
def sent(monkeypatch):
    """The keys of the shards that went to workers."""
    keys, message = [], searching._next_message

    def noting(shards):
        keys.extend(made := message(shards))
        return made

    monkeypatch.setattr(searching, "_next_message", noting)
    return keys


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved


def fill(library, music, numbers):
    for number in numbers:
        library.add_melody(music.melody(number), str(number))


def assert_same_scores(ours, theirs):
    np.testing.assert_array_equal(astuple(ours), astuple(theirs))


def contents(library):
    return {
        tune.path: [line.pitch.tobytes() for line in library.lines(tune.id)]
        for tune in library.tunes()
    }


def run(*arguments):
    return CliRunner().invoke(humdex, list(map(str, arguments)), catch_exceptions=False)


def kill_at_work(dask, name, work):
    """`work`'s result, though the worker is killed with a task of it in hand."""
    address = dask.workers()[name]
    dask.processes[name].suspend()
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(work)
        try:
            until(lambda: result.done() or dask.client.processing()[address])
            assert not result.done()
        finally:
            dask.kill(name)
        return result.result()


def test_any_cut_into_runs_gives_the_scores_of_one_scan(music, monkeypatch):
    """With more lines than a shortlist holds, and copies whose costs tie across runs."""
    monkeypatch.setattr(HumMethod, "settings", replace(HumMethod.settings, segments=50))
    method, random = get_method(), np.random.default_rng(0)
    silent = Melody(np.full(10, np.nan), 0.01)
    tunes = [method.encode(melody) for melody in [silent, *map(music.melody, range(60))]]
    corpus = pack([tunes[n] for n in random.integers(len(tunes), size=600)])
    lines = corpus["codes"]
    for query in (music.hum(3), music.hum(1000)):
        cuts = [0, *np.unique(random.integers(1, len(lines), 9)).tolist(), len(lines)]
        runs = [Shard("", partial(searching._run_of, lines, slice(*run))) for run in pairwise(cuts)]
        cut = ShardedLines(
            lines.data, lines.starts, lines.ends, runs.copy, lambda f, s: [f(x.load()) for x in s]
        )
        assert_same_scores(
            method.compare(query, {**corpus, "codes": cut}), method.compare(query, corpus)
        )


def test_shards_are_shared_by_threads_and_mostly_stay_put():
    keys = tuple(map(str, range(60)))
    placed = searching._place(keys, (("a", 1), ("b", 2), ("c", 3)))
    assert [len(held) for held in placed.values()] == [10, 20, 30]
    after = searching._place(keys, (("b", 2), ("c", 3)))
    assert sorted(after["b"] + after["c"]) == sorted(keys)
    assert sum(len({*placed[worker]} & {*after[worker]}) for worker in "bc") > 40


def test_the_commands_give_what_local_ones_do(dask, library, music, tmp_path):
    music.fill(8)
    music.write("sung.wav", 20)
    (music.folder / "damaged.mid").write_bytes(b"MThd")
    (music.folder / "notes.txt").write_text("no music")
    write_melody(music.hum(20), hum := tmp_path / "hum.f0")
    there = ("--scheduler", dask.address.removeprefix("tcp://"))
    added = run("add", music.folder, *there)
    with Library(tmp_path / "local") as local:
        report = local.add(music.folder, workers=0)
        assert contents(library) == contents(local)
        assert library.problems() == local.problems() != []
    assert (added.exit_code, added.stdout) == (1, f"{report}\n")
    found = run("search", hum, "--json", *there)
    assert found.stdout == run("search", hum, "--json").stdout
    local = run("search", hum, "--json", "--library", tmp_path / "local")
    ids = re.compile(r'"(tune|line)": \d+')  # follow the order in which the workers finish
    assert ids.sub("", found.stdout) == ids.sub("", local.stdout)
    assert json.loads(found.stdout)["matches"][0]["path"].endswith("sung.wav")


def test_shards_stay_with_the_workers_and_follow_the_library(dask, library, spread, music, sent):
    def search(number):
        sent.clear()
        with Library(scheduler=dask.address) as again:
            hum = music.hum(number)
            assert_same_scores(again.rank(hum).by_line, library.rank(hum).by_line)
            return again.search(hum)[0].song, len(sent)

    fill(library, music, range(100, 140))
    song, shards = search(105)
    assert (song, shards > 8) == ("105", True)
    assert search(106) == ("106", 0)
    fill(library, music, [140])
    assert search(140) == ("140", 1)
    library.remove("105")
    song, shards = search(105)
    assert song != "105"
    assert shards <= 1


def test_filters_and_groups_give_the_same_answers_and_move_no_shard(
    library, spread, music, sent, monkeypatch
):
    """With so few segments that what the workers retrieve decides what is aligned."""
    monkeypatch.setattr(HumMethod, "settings", replace(HumMethod.settings, segments=6))
    tune = music.melody(406)
    melodies = {str(number): music.melody(number) for number in range(400, 440)}
    melodies |= {f"cover {key}": Melody(tune.pitch + key, tune.hop) for key in (1, 2)}
    for place, (song, melody) in enumerate(melodies.items()):
        library.add_melody(melody, song, metadata={"set": place % 2})
    hum = music.hum(406)
    spread.rank(hum)
    assert len(sent) > 8
    sent.clear()
    asked, answer = [], spread._cluster.call
    monkeypatch.setattr(spread._cluster, "call", lambda *a, **k: asked.append(a) or answer(*a, **k))
    for wanted, group in [
        ({}, {"406", "cover 1", "cover 2"}),
        ({"where": {"set": 0}}, {"406", "cover 1"}),
        ({"where": {"title": "406"}}, {"406"}),
        ({"words": "cover"}, {"cover 1", "cover 2"}),
        ({"where": {"set": 1}, "words": "cover"}, {"cover 2"}),
    ]:
        asked.clear()
        found = spread.search(hum, **wanted)
        assert asked
        assert {match.song for match in found if match.group == 1} == group
        assert found.to_json() == library.search(hum, **wanted).to_json()
        assert_same_scores(*(each.rank(hum, **wanted).by_line for each in (spread, library)))
    assert spread.similar("406").to_json() == library.similar("406").to_json()
    assert spread.timeline(tune) == library.timeline(tune) != []
    assert not sent


def test_a_server_searches_on_the_workers(dask, library, music, tmp_path):
    def held():
        return set().union(*dask.client.run(lambda: list(remote._shards)).values())

    fill(library, music, range(300, 310))
    write_melody(music.hum(303), hum := tmp_path / "hum.f0")
    before = held()
    command = [sys.executable, "-m", "humdex", "serve", "--port", "0", "--no-token"]
    command += ["--scheduler", dask.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                found = client.post("/api/search", files={"file": (hum.name, hum.read_bytes())})
        finally:
            server.terminate()
    assert found.json()["matches"] == library.search(hum).to_json()["matches"]
    assert held() - before


def test_a_worker_killed_in_mid_search_changes_no_score(dask, library, spread, music, sent):
    fill(library, music, range(200, 240))
    dask.add_workers("searcher")
    until(lambda: len(spread._cluster.wait(spread._cluster.workers())) == 2)
    hum = music.hum(1000)
    assert_same_scores(spread.rank(hum).by_line, library.rank(hum).by_line)
    shards = len(sent)
    ranking = kill_at_work(dask, "searcher", partial(spread.rank, hum))
    assert_same_scores(ranking.by_line, library.rank(hum).by_line)
    assert len(sent) - shards in (shards // 2, (shards + 1) // 2)


def test_a_worker_killed_in_mid_add_loses_no_file(dask, library, music):
    paths = music.fill(24)
    dask.add_workers("adder")
    with Library(scheduler=dask.address) as spread:
        report = kill_at_work(dask, "adder", partial(spread.add, music.folder))
    assert (report.ok, report.counts["added"]) == (True, len(paths))
    assert sorted(contents(library)) == paths


def test_a_worker_with_other_files_stops_the_add(spread, music, monkeypatch):
    music.fill(2)
    with monkeypatch.context() as patch:
        patch.setattr(remote, "SAMPLE_BYTES", 16)  # in this process only
        with pytest.raises(ClusterError, match=r"cannot read .*tune00.*same paths"):
            spread.add(music.folder)
    assert spread.files() == []
    assert spread.add(music.folder).indexed == 2


def test_a_worker_of_another_release_is_refused(spread, music, monkeypatch):
    monkeypatch.setattr(remote, "release", lambda: "0.0.1")
    with pytest.raises(ClusterError, match=r"it has humdex .*, and this machine 0\.0\.1"):
        spread.add(music.fill(1))


def test_an_error_in_one_shard_is_not_a_partial_answer(spread):
    shards = [Shard(f"text {text}", partial(str, text)) for text in ("1", "2", "three")]
    assert searching.map_shards(spread._cluster, int, shards[:2]) == [1, 2]
    with pytest.raises(ClusterError, match=r"worker at .* failed: ValueError"):
        searching.map_shards(spread._cluster, int, shards)


def test_a_cluster_with_no_worker_or_no_scheduler_says_so(library, music, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "WORKER_SECONDS", 0.1)
    fill(library, music, [1])
    with LocalCluster(tmp_path) as dask, Library(scheduler=dask.address) as spread:
        with pytest.raises(ClusterError, match="no running worker"):
            spread.add(music.fill(1))
        with pytest.raises(ClusterError, match="no running worker"):
            spread.search(music.hum(1))
        monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
        monkeypatch.setattr(connection, "WORKER_SECONDS", 60)
        dask.client.close()
        dask.kill("scheduler")
        with pytest.raises(ClusterError, match="cannot reach"):
            spread.search(music.hum(1))


# Dask reports only its last retry, which may run out of time before it is refused.
@pytest.mark.parametrize(("listens", "reason"), [(False, "refused|no answer"), (True, "no answer")])
def test_an_unreachable_scheduler_fails_every_query(closed_port, monkeypatch, listens, reason):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    if listens:
        closed_port.listen()
    address = "tcp://{}:{}".format(*closed_port.getsockname())
    result = run("search", "a.wav", "b.wav", "--json", "--scheduler", address)
    assert result.exit_code == 1
    assert f"cannot reach a Dask scheduler at {address}" in result.stderr
    assert re.search(reason, result.stderr)
    assert [json.loads(line)["matches"] for line in result.stdout.splitlines()] == [[], []]


@pytest.mark.parametrize("address", ["", ":8786", "tcp://", "inproc://a", "http://a:1", "a:port"])
def test_an_address_needs_a_host_and_a_known_protocol(address):
    with pytest.raises(UsageError, match="tcp://HOST:PORT"):
        connection._full_address(address)


def test_an_address_may_be_typed_loosely():
    for typed in ("head", " head:8786 ", "TCP://Head:8786/"):
        assert connection._full_address(typed) == "tcp://head:8786"
    assert connection._full_address("tls://[::1]:9") == "tls://[::1]:9"
