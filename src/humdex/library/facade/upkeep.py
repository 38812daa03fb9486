"""Taking things out of a library, and keeping it in order."""

import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from humdex.errors import InputError, UsageError, require
from humdex.library import kept, own_files
from humdex.library.drives import Drives
from humdex.library.facade.core import Core
from humdex.library.paths import AnyPath, as_path, as_text, canonical, is_gone
from humdex.library.records import Removal, Tune
from humdex.library.store import catalogue, files, relocation, removal, trash


class Upkeep(Core):
    def remove(self, *targets: AnyPath | Tune) -> int:
        """Forget music for good. Your own files are never touched.

        Args:
            targets: Songs, files, folders, ids such as `reels.abc#22`, or single tunes. Text that
                names a song is not tried as a path.

        Returns:
            How many tunes went.

        Example:
            >>> library.remove("Greensleeves", "no such song")
            1
        """
        if not any([target in self for target in targets]):  # noqa: C419 (each is checked)
            return 0
        with self.database.writing() as db:
            found = [removal.find(db, target) for target in targets]
            paths = removal.paths_of(db, *found) + trash.drop(db)
            count = removal.remove(db, *found)
        self._discard(paths)
        return count

    def __contains__(self, target: AnyPath | Tune) -> bool:
        """Whether `remove` would find it."""
        require("what is to be removed", target, str, os.PathLike, Tune)
        with self.database.reading() as db:
            return any(removal.find(db, target))

    def trash(self, *targets: AnyPath | Tune) -> Removal:
        """Remove music so that `restore` can bring it back for an hour, in any process.

        Args:
            targets: As for `remove`.

        Returns:
            What went, with the id that `restore` takes.

        Raises:
            InputError: The library has none of them.

        Example:
            >>> library.trash("Greensleeves").songs
            ('Greensleeves',)
        """
        if not any([target in self for target in targets]):  # noqa: C419
            raise InputError("the library has no such song, file or tune")
        with self.database.writing() as db:
            expired = trash.drop(db)
            removed = trash.put(db, [removal.find(db, target) for target in targets])
        self._discard(expired)
        return removed

    def restore(self, removed: Removal | int) -> int:
        """Take back a `trash`, with the same ids, labels and hums. What was said since then holds.

        Args:
            removed: What `trash` returned, or its `id`.

        Returns:
            How many tunes came back.

        Raises:
            KeyError: It has expired, or has been restored already.

        Example:
            >>> library.restore(library.trash("Greensleeves"))
            1
        """
        require("removed", removed, Removal, int)
        entry = removed.id if isinstance(removed, Removal) else removed
        if entry in (each.id for each in self.trashed()):
            with self.database.writing() as db:
                if (count := trash.restore(db, entry)) is not None:
                    return count
        raise KeyError(entry)

    def trashed(self) -> list[Removal]:
        """The removals that can still be taken back, newest first.

        Example:
            >>> [library.trash("Greensleeves")] == library.trashed()
            True
        """
        with self.database.reading() as db:
            return [each for each in trash.waiting(db) if each.expires_at >= time.time()]

    def empty_trash(self, *, expired_only: bool = False) -> list[Path]:
        """Make removals final. Any `add` or removal does so for those that have expired.

        Args:
            expired_only: Keep those that can still be taken back.

        Returns:
            The files that they concerned.

        Example:
            >>> removed = library.trash("Greensleeves")
            >>> [path.name for path in library.empty_trash()], library.trashed()
            (['Greensleeves.mid'], [])
        """
        with self.database.reading() as db:
            if not trash.waiting(db):
                return []
        with self.database.writing() as db:
            paths = trash.drop(db, everything=not expired_only)
        self._discard(paths)
        return paths

    def _discard(self, paths: Iterable[Path]) -> None:
        """Of the files that came as bytes, those that nothing needs any more."""
        copies = {path: copy for path in paths if (copy := kept.own_copy(self.folder, path))}
        waiting = {path for each in (self.trashed() if copies else ()) for path in each.paths}
        for path, copy in copies.items():
            if not any(each in waiting or each in self for each in (path, copy)):
                kept.discard(copy)

    def prune(self) -> int:
        """Forget files that were deleted, but not those of an unplugged drive.

        Returns:
            How many tunes went.

        Example:
            >>> os.remove("Music/Greensleeves.mid")
            >>> library.prune()
            1
        """
        if not self.database.path.exists():
            return 0
        self.empty_trash(expired_only=True)
        with self.database.writing() as db:
            return removal.prune(db, [file.id for file in Drives(files.all_files(db)).deleted()])

    def absent_folders(self) -> dict[Path, int]:
        """Those that `prune` takes to be on an unplugged drive, each with its number of files.

        Example:
            >>> os.rename("Music", "Moved")
            >>> list(library.absent_folders().values())
            [12]
        """
        with self.database.reading() as db:
            known = files.all_files(db)
        return {Path(root): count for root, count in Drives(known).absent_roots().items()}

    def relocate(self, old: AnyPath, new: AnyPath) -> int:
        """Note that a folder has moved. No music is read.

        Args:
            old: Where it was, perhaps on another system.
            new: Where it is.

        Returns:
            How many files that concerns.

        Raises:
            UsageError: `new` is no folder, or has none of the files.

        Example:
            >>> os.rename("Music", "Moved")
            >>> library.relocate("Music", "Moved")
            12
        """
        target, former = Path(canonical(new)), canonical(old)
        if not target.is_dir():
            raise UsageError(f"{new} is not a folder")
        if not os.fspath(old):
            raise UsageError("a path is empty")
        if not self.database.path.exists():
            return 0
        with self.database.writing() as db:
            paths = relocation.relocate(db, os.fspath(old), target)  # as typed: it may be foreign
            paths = paths or relocation.relocate(db, former, target)
            if paths and all(map(is_gone, paths)):
                raise UsageError(f"{new} has none of the files of {old}: there is no {paths[0]}")
        return len(paths)

    def backup(self, target: AnyPath) -> None:
        """Write the library as it is at one moment to a file, while others may work on it.

        The file also holds the music that was uploaded or added as bytes.

        Args:
            target: A new file, or an earlier backup.

        Example:
            >>> library.backup("backup.db")
        """
        self.database.back_up(as_path(target), lambda db: own_files.pack(db, self.folder))

    def setting(self, name: str, default: Any = None) -> Any:
        """What `set_setting` has kept.

        Args:
            name: Yours to choose.
            default: Is returned if there is no such setting.

        Example:
            >>> library.setting("theme", "light")
            'light'
        """
        require("name", name, str)
        with self.database.reading() as db:
            return catalogue.setting(db, as_text(name), default)

    def set_setting(self, name: str, value: Any) -> None:
        """Keep a value of your own with the library.

        Args:
            name: Yours to choose.
            value: Anything that JSON can hold.

        Example:
            >>> library.set_setting("theme", {"dark": True})
        """
        require("name", name, str)
        try:
            text = json.dumps(value)
        except (TypeError, ValueError) as error:
            raise UsageError(f"a setting must be what JSON can hold: {error}") from None
        with self.database.writing() as db:
            catalogue.put_setting(db, as_text(name), text)
