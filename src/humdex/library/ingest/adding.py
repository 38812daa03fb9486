"""`add`: survey the files, have those read that need it, and commit as the results come."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

from humdex.formats.tables import ListRow
from humdex.library import index
from humdex.library.ingest.analysis import Job
from humdex.library.ingest.departures import Departures
from humdex.library.ingest.survey import Options, Survey
from humdex.library.ingest.walk import find_files, has_label
from humdex.library.ingest.workers import BATCH_FILES, Done, run_jobs
from humdex.library.paths import is_gone, no_such_tune
from humdex.library.records import AddReport, Event, Problem
from humdex.library.store import analyses, files, removal
from humdex.library.store.database import SUFFIXES, Database
from humdex.library.store.placing import Placement, Placer
from humdex.library.store.values import Analysis, Content, Failure, Found, Label
from humdex.pitch import EXTRACTORS, SONG_EXTRACTOR

if TYPE_CHECKING:
    from humdex.library.cluster import Cluster

_COMMIT_FILES = 8 * BATCH_FILES  # of known content

_Groups = dict[bytes | str, list[Found]]
"""Files by their digest or, where that is not known yet, each by its path."""


class _Handled(NamedTuple):
    path: str
    size: int
    placement: Placement
    problems: tuple[Problem, ...] = ()


class Ingest:
    """One run of `add`. No file is reported before it is committed."""

    def __init__(
        self,
        database: Database,
        options: Options,
        workers: int | None,
        progress: Callable[[Event], None] | None,
        cluster: "Cluster | None",
    ) -> None:
        self._database, self._options, self._workers = database, options, workers
        self._progress, self._cluster = progress, cluster
        self._report = AddReport()
        self._done = self._total = 0
        self._extracted: set[bytes | str] = set()
        """The files whose melodies an older reader stored, without a look at their sidecars."""

    def run(self, rows: Collection[ListRow], label: Label) -> AddReport:
        """`label` is for all of the rows, but for what they say themselves."""
        with_labels = any(label) or any(map(has_label, rows))
        self._survey = survey = Survey(self._database, self._options, with_labels=with_labels)
        seen = self._find(rows, label)
        self._departures = Departures(survey.known, seen)
        self._placer = Placer(self._departures)
        due = []
        for found in seen.values():
            if survey.is_due(found):
                due.append(found)
            else:
                self._pass_over(found)
        if due:
            with closing(self._database.writer()) as self._writer:
                self._store(due)
        self._report.missing = self._count_missing(seen)
        return self._report

    def _store(self, due: list[Found]) -> None:
        self._total = sum(found.size for found in due)
        known, groups = self._sort(due)
        # A copy that was made before an edit must not take the place of the edited file.
        edited = {self._former_digest(found) for group in groups.values() for found in group}
        groups |= self._put_known([pair for pair in known if pair[1] not in edited])
        self._analyse(groups)
        self._analyse(self._put_known([pair for pair in known if pair[1] in edited]))
        with self._database.writing(self._writer) as db:
            removal.tidy(db, set())

    def _find(self, rows: Iterable[ListRow], label: Label) -> dict[str, Found]:
        """Each file once, by its path."""
        seen: dict[str, Found] = {}
        # On POSIX, to close any handle of the database would drop this process's locks on it.
        path = self._database.path
        own = [*(f"{path}{suffix}" for suffix in SUFFIXES), str(path.with_name(index.FOLDER))]
        for found in find_files(rows, label, but=own):
            if isinstance(found, Problem):
                self._tell(_Handled(str(found.path), 0, Placement("skipped"), (found,)))
            elif (first := seen.setdefault(found.path, found)) is not found:
                songs = (first.label.song, found.label.song)
                if first.named and found.named and all(songs) and songs[0] != songs[1]:
                    reason = "listed as two songs, {!r} and {!r}; the first holds".format(*songs)
                    self._tell(_skipped(found, reason, is_music=True))
                # A file's own row counts for more than its folder's.
                strong, weak = (found, first) if found.named > first.named else (first, found)
                numbered = first.tunes or {}
                numbered |= {n: own for n, own in (found.tunes or {}).items() if n not in numbered}
                seen[found.path] = first._replace(
                    label=strong.label.over(weak.label),
                    named=strong.named,
                    tunes=numbered,
                    whole=first.whole or found.whole,
                )
        return seen

    def _pass_over(self, found: Found) -> None:
        file = self._survey.known[found.path]
        if file.problem:
            self._tell(_skipped(found, file.problem, file.is_music))
        else:
            self._report.counts["unchanged"] += 1

    def _former_digest(self, found: Found) -> bytes | None:
        file = self._survey.known.get(found.path)
        return file.digest if file else None

    def _sort(self, due: list[Found]) -> tuple[list[tuple[Found, bytes]], _Groups]:
        """The files whose content is known, and the others."""
        known, groups = [], _Groups()
        for found, digest in self._survey.identify(due):
            if isinstance(digest, Failure):
                self._tell(_skipped(found, digest.reason, is_music=True))
                continue
            if (file := self._survey.known.get(found.path)) and file.digest != digest:
                self._departures.changed.add(file.id)
            if found.sidecars and not self._survey.stored_digest(found):
                groups[found.path] = [found]  # its own bytes do not tell what it holds
                if digest in self._survey.unread and digest not in self._survey.stale:
                    self._extracted.add(found.path)
            elif digest is None or self._survey.needs_reading(digest):
                groups.setdefault(digest or found.path, []).append(found)
            else:
                known.append((found, digest))
        return known, groups

    def _put_known(self, known: list[tuple[Found, bytes]]) -> _Groups:
        """Returns those whose analysis has been dropped since the survey."""
        unknown = _Groups()
        for at in range(0, len(known), _COMMIT_FILES):
            with self._committing() as (db, handled):
                for found, digest in known[at : at + _COMMIT_FILES]:
                    if analyses.has_content(db, digest):
                        within = analyses.problems_within(db, digest) if found.tunes else []
                        handled.append(self._place(db, found, digest, within))
                    else:
                        unknown.setdefault(digest, []).append(found)
        return unknown

    def _analyse(self, groups: _Groups) -> None:
        known = self._survey.fingerprints() if groups else None
        while groups:
            with self._database.reading() as db:
                jobs = {self._job(db, key, group[0], known): key for key, group in groups.items()}
            left = _Groups()
            with closing(self._run_jobs(list(jobs))) as batches:
                for batch in batches:
                    with self._committing() as (db, handled):
                        for job, result in batch:
                            key = jobs[job]
                            if others := self._put_group(db, key, groups[key], result, handled):
                                left[key] = others
            groups, known = left, None

    def _job(self, db: Connection, key: bytes | str, found: Found, known: bytes | None) -> Job:
        """`known` is None on a second try, which takes no melody to be stored already."""
        survey = self._survey
        if key in survey.stale:
            known = None
        if known is not None and (key in survey.unread or key in self._extracted):
            return Job(found.path, found.size, None, sidecars=found.sidecars)
        # A recording that is refreshed or changed keeps the extractor that it had.
        digest = key if isinstance(key, bytes) and key in survey.analysed else None
        digest = digest or self._former_digest(found)
        former = digest and analyses.extractor_of(db, digest)
        extractor = self._options.extractor or (former if former in EXTRACTORS else SONG_EXTRACTOR)
        return Job(found.path, found.size, str(extractor), known or b"", found.sidecars)

    def _put_group(
        self,
        db: Connection,
        key: bytes | str,
        group: list[Found],
        result: Content | Failure,
        handled: list[_Handled],
    ) -> list[Found]:
        """Store the result for a group's first file. Returns the files that it does not settle."""
        first, left = group[0], []
        if isinstance(result, Content):
            if not analyses.put_content(db, result, first.size):
                return group
            is_whole = all(isinstance(tune, Analysis) for tune in result.tunes)
            within = [] if is_whole else analyses.problems_within(db, result.digest)
        for found in group:
            if not (found is first or _also_holds(result, key, first, found)):
                left.append(found)
            elif isinstance(result, Failure):
                handled.append(_skipped(found, result.reason, files.put_failure(db, found, result)))
            else:
                done = self._place(db, found, result.digest, within)
                is_refreshed = done.placement.outcome == "unchanged" and key in self._survey.stale
                handled.append(
                    done._replace(placement=Placement("refreshed")) if is_refreshed else done
                )
        if isinstance(result, Content) and result.digest in self._survey.analysed:
            self._placer.follow_analysis(db, result.digest, but={found.path for found in group})
        return left

    def _place(
        self, db: Connection, found: Found, digest: bytes, within: list[tuple[str, int]]
    ) -> _Handled:
        """`within` are the tunes that could not be read: why, and their numbers."""
        if file := self._survey.known.get(found.path):
            self._departures.changed.discard(file.id)
        placement = self._placer.put(db, found, digest)
        if found.tunes:
            count = analyses.count_tunes(db, digest)
            within = [problem for problem in within if found.whole or problem[1] in found.tunes]
            within += [(no_such_tune(count), n) for n in found.tunes if not 0 < n <= count]
            if not found.whole and len(within) == len(found.tunes):
                placement = Placement("skipped")
        problems = (Problem(Path(found.path), *problem) for problem in within)
        return _Handled(found.path, found.size, placement, tuple(problems))

    def _run_jobs(self, jobs: list[Job]) -> Generator[Done, None, None]:
        extractor = self._options.extractor or ""
        if extractor.startswith("__main__:") or "<" in extractor:  # no other process can import it
            return run_jobs(jobs, workers=0)
        if self._cluster is None:
            return run_jobs(jobs, workers=self._workers)
        from humdex.library import cluster

        return cluster.run_jobs(self._cluster, jobs)

    def _count_missing(self, seen: dict[str, Found]) -> int:
        """Of the files that were once in the folders just walked, and have not moved."""
        roots = {found.root for found in seen.values() if not found.named}
        unseen = (
            f for path, f in self._survey.known.items() if f.root in roots and path not in seen
        )
        with self._database.reading() as db:
            kept = files.still_known(db, (file for file in unseen if file.is_music))
        return sum(is_gone(file.path) for file in kept)

    @contextmanager
    def _committing(self) -> Iterator[tuple[Connection, list[_Handled]]]:
        handled: list[_Handled] = []
        with self._database.writing(self._writer) as db:
            yield db, handled
            self._placer.settle(db)
        for file in handled:
            self._done += file.size
            self._tell(file)

    def _tell(self, file: _Handled) -> None:
        path, _, placement, problems = file
        report, outcome = self._report, placement.outcome
        report.counts[outcome] += 1
        report.problems += problems
        report.tunes += placement.new_tunes
        if placement.original:
            report.copies[Path(path)] = Path(placement.original)
        if self._progress and outcome != "unchanged":
            self._progress(Event(Path(path), outcome, problems, self._done, self._total))


def _also_holds(result: Content | Failure, key: bytes | str, first: Found, copy: Found) -> bool:
    """Whether the result for `first` is also that for a file with the same digest."""
    if isinstance(result, Content):
        return result.digest == key
    return result.lasting and Path(first.path).suffix == Path(copy.path).suffix


def _skipped(found: Found, reason: str, is_music: bool) -> _Handled:
    if is_music or found.named:
        return _Handled(
            found.path, found.size, Placement("skipped"), (Problem(Path(found.path), reason),)
        )
    return _Handled(found.path, found.size, Placement("ignored"))
