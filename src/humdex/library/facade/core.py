"""What an open library holds."""

import os
from pathlib import Path
from typing import Self

from humdex.errors import UsageError, require
from humdex.library import index, own_files
from humdex.library.paths import AnyPath, real_path
from humdex.library.search.searcher import Searcher
from humdex.library.store.database import Database


def default_folder() -> Path:
    """HUMDEX_LIBRARY, or a folder in the user's data directory."""
    if folder := os.environ.get("HUMDEX_LIBRARY"):
        return Path(folder)
    import platformdirs

    return platformdirs.user_data_path("humdex", appauthor=False) / "library"


class Core:
    def __init__(self, folder: AnyPath | None = None, *, scheduler: str | None = None) -> None:
        if folder == "":  # an unset variable must not lead to the default library
            raise UsageError("the library's path is empty")
        require("scheduler", scheduler, str, None)
        self.folder = real_path(default_folder() if folder is None else folder)
        self.database = Database(self.folder)
        own_files.settle(self.database)
        self._cluster = None
        if scheduler is not None:
            from humdex.library.cluster import Cluster

            self._cluster = Cluster(scheduler)
        self._snapshots = index.Snapshots(self.database, self._cluster)
        self.searcher = Searcher(self.database, self._snapshots)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the files and of the cluster. Leaving a `with` block does this.

        Example:
            >>> Library("another").close()
        """
        self._snapshots.clear()
        self.searcher.clear()
        self.database.close()
        if self._cluster:
            self._cluster.close()
