"""Search on a cluster: workers keep shards of the index, and the client merges their answers."""

import asyncio
import hashlib
import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from humdex.library.cluster import remote
from humdex.library.cluster.connection import Cluster
from humdex.library.index import Snapshot
from humdex.methods import Packed
from humdex.methods.shards import Shard, ShardedLines

R = TypeVar("R")

SHARDS = 64  # at most, until they reach their largest size; enough to share out evenly
SMALLEST_BYTES = 1 << 20  # a third of a millisecond of scanning
MESSAGE_BYTES = 1 << 23  # also a shard's largest size


def spread(cluster: Cluster, snapshot: Snapshot, encoding: str) -> Snapshot:
    """The same snapshot, scanned by the workers. Only the arrays that are scanned are ever sent."""
    mapper = partial(map_shards, cluster)
    corpus = {
        name: ShardedLines(
            p.data, p.starts, p.ends, cache(partial(_split, snapshot, name, encoding)), mapper
        )
        for name, p in snapshot.corpus.items()
    }
    return replace(snapshot, corpus=corpus)


def map_shards(
    cluster: Cluster, function: Callable[[Packed], R], shards: Sequence[Shard]
) -> list[R]:
    """An answer from every shard, or an error. A lost worker's shards go to the others."""
    return cluster.wait(_map_shards(cluster, function, shards))


def _split(snapshot: Snapshot, name: str, encoding: str) -> list[Shard]:
    """Cut at fixed places in the array, so that one more or one less song changes one shard."""
    lines = snapshot.corpus[name]
    checksums = np.empty(len(lines), np.int64)
    checksums[snapshot.rows] = snapshot.entries["checksum"]
    size = min(max(1 << (lines.data.nbytes // SHARDS).bit_length(), SMALLEST_BYTES), MESSAGE_BYTES)
    firsts = np.flatnonzero(np.diff(lines.starts * lines.data[:1].nbytes // size, prepend=-1))
    label = f"{encoding} {name} ".encode()
    return [
        Shard(
            hashlib.sha256(label + checksums[first:end].tobytes()).hexdigest()[:32],
            partial(_run_of, lines, slice(first, end)),
            end - first,
        )
        for first, end in pairwise([*firsts.tolist(), len(lines)])
    ]


def _run_of(lines: Packed, run: slice) -> Packed:
    starts, ends = lines.starts[run], lines.ends[run]
    return Packed(lines.data[starts[0] : ends[-1]], starts - starts[0], ends - starts[0])


async def _map_shards(
    cluster: Cluster, function: Callable[[Packed], R], shards: Sequence[Shard]
) -> list[R]:
    every = tuple(shard.key for shard in shards)  # so that a filter moves none to another worker
    shards = [shard for shard in shards if shard.chosen is None or len(shard.chosen)]
    by_key = {shard.key: shard for shard in shards}
    answers: dict[str, Any] = {}

    async def ask(worker: str, keys: list[str]) -> None:
        """First what it, or whoever took its place, holds; then the rest, a message at a time."""
        given: dict[str, bytes] = {}
        while keys:
            work = partial(
                remote.answer, function, {key: by_key[key].chosen for key in keys}, given
            )
            answers.update(await cluster.call(work, on=worker))
            if keys := [key for key in keys if key not in answers]:
                given = await asyncio.to_thread(_next_message, [by_key[key] for key in keys])

    workers = await cluster.workers()
    await asyncio.gather(
        *(
            ask(worker, [key for key in keys if key in by_key][thread :: workers[worker]])
            for worker, keys in _place(every, tuple(workers.items())).items()
            for thread in range(workers[worker])
        )
    )
    return [answers[shard.key] for shard in shards]


def _next_message(shards: list[Shard]) -> dict[str, bytes]:
    message: dict[str, bytes] = {}
    for shard in shards:
        # This protocol keeps an array read-only, so that kernels are not compiled a second time.
        message[shard.key] = pickle.dumps(shard.load(), protocol=5)
        if sum(map(len, message.values())) >= MESSAGE_BYTES:
            break
    return message


@lru_cache(8)
def _place(keys: tuple[str, ...], workers: tuple[tuple[str, int], ...]) -> dict[str, list[str]]:
    """Rendezvous hashing, with no worker past its share.

    Every client arrives at the same places, and few shards move when a worker or a shard is new.
    """
    threads = Counter(dict(workers))
    placed: dict[str, list[str]] = {worker: [] for worker in threads}
    for key in keys:
        room = (w for w in threads if len(placed[w]) * threads.total() < len(keys) * threads[w])
        _, worker = min((hashlib.sha256(f"{key} {w}".encode()).digest(), w) for w in room)
        placed[worker].append(key)
    return placed
