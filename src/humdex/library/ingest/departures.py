"""Which known files no longer hold their music, and where that may have gone.

A file whose drive may be unplugged has moved only if something shows it. Else what turns up is a
copy, and both are kept.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import PurePath

from humdex.formats.source import spelling_of
from humdex.library.drives import Drives
from humdex.library.paths import is_gone, is_same_file
from humdex.library.store.files import File
from humdex.library.store.leavers import ANYWHERE
from humdex.library.store.values import Found


class Departures:
    """Looks only at the files that it is asked about, which are those whose music has turned up."""

    def __init__(self, known: Mapping[str, File], seen: Mapping[str, Found]) -> None:
        self._known, self._seen = known, seen
        self._drives = Drives(known)
        self._gone: dict[int, bool] = {}
        self._new_roots: dict[str, str | None] = {}
        self.changed: set[int] = set()
        """The files that hold other bytes now, until those are stored."""

    def destinations(self, file: int) -> Sequence[str]:
        if file in self.changed:
            return [ANYWHERE]
        if (old := self._unseen.get(file)) is None:
            return []
        if not self._is_gone(old):  # macOS and Windows still find a file whose case was changed
            path = self._by_spelling.get(spelling_of(old.path))
            return [path] if path and is_same_file(old.path, path) else []
        renamed = self._by_inode.get((old.inode, old.mtime)) if old.inode else None
        places = [renamed] if renamed else []
        if not self._drives.is_absent(old.root):
            return [*places, ANYWHERE]
        if new_root := self._new_root(old.root):
            places += [new_root + old.path.removeprefix(old.root), new_root]
        return [*places, old.root]

    def is_away(self, file: int) -> bool:
        old = self._unseen.get(file)
        return old is not None and self._is_gone(old)

    def _is_gone(self, file: File) -> bool:
        if file.id not in self._gone:
            self._gone[file.id] = is_gone(file.path)
        return self._gone[file.id]

    def _new_root(self, root: str) -> str | None:
        """The folder in which most of a folder's music has turned up, laid out as it was."""
        if root not in self._new_roots:
            files = self._drives.under(root)
            votes = Counter(
                path.removesuffix(tail)
                for file in files
                for path in self._by_name.get((os.path.basename(file.path), file.size), ())  # noqa: PTH119
                if path.endswith(tail := file.path.removeprefix(root))
            )
            folder, count = max(votes.items(), key=lambda vote: vote[1], default=("", 0))
            is_shown = count > 1 or PurePath(folder).name == PurePath(root).name
            self._new_roots[root] = folder if is_shown and 2 * count > len(files) else None
        return self._new_roots[root]

    @cached_property
    def _unseen(self) -> dict[int, File]:
        return {file.id: file for path, file in self._known.items() if path not in self._seen}

    @cached_property
    def _appeared(self) -> list[Found]:
        return [found for path, found in self._seen.items() if path not in self._known]

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {spelling_of(found.path): found.path for found in self._appeared}

    @cached_property
    def _by_inode(self) -> dict[tuple[int | None, int | None], str]:
        return {(found.inode, found.mtime): found.path for found in self._seen.values()}

    @cached_property
    def _by_name(self) -> dict[tuple[str, int], list[str]]:
        paths = defaultdict(list)
        for found in self._appeared:
            paths[os.path.basename(found.path), found.size].append(found.path)  # noqa: PTH119
        return paths
