"""The indexes that a process holds open."""

import threading
from typing import TYPE_CHECKING

from humdex.library.index.stored import Snapshot, in_memory, on_disk
from humdex.library.store import catalogue
from humdex.library.store.database import Database
from humdex.methods import Method
from humdex.methods.base import is_built_in

if TYPE_CHECKING:
    from humdex.library.cluster import Cluster

KEPT = 4


class Snapshots:
    """Those of the methods that were used last."""

    def __init__(self, database: Database, cluster: "Cluster | None") -> None:
        self._database, self._cluster = database, cluster
        self._kept: dict[tuple[type[Method] | None, str], Snapshot] = {}
        self._lock = threading.Lock()

    def clear(self) -> None:
        self._kept.clear()

    def current(self, method: Method, workers: int | None = 0) -> Snapshot:
        """The library as it is now. `workers` are the processes that may encode new lines."""
        key = (None if is_built_in(method) else type(method), method.encoding)
        with self._lock:
            with self._database.reading() as db:
                revision = catalogue.revision(db)
            snapshot = self._kept.pop(key, None)
            if snapshot is None or snapshot.revision != revision:
                snapshot = self._open(method, revision, workers)
            self._kept = dict([*self._kept.items(), (key, snapshot)][-KEPT:])
            return snapshot

    def _open(self, method: Method, revision: int, workers: int | None) -> Snapshot:
        if not is_built_in(method):
            return in_memory(self._database, method)
        snapshot = on_disk(self._database, method, revision, workers)
        if self._cluster is None:
            return snapshot
        from humdex.library.cluster import spread

        return spread(self._cluster, snapshot, method.encoding)
