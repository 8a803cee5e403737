"""This process's count of steps and tokens."""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from typing import SupportsInt

from joulepod._program import log_warning
from joulepod._progress_file import COUNT_LIMIT, Counts, ProgressFile


class _Counter:
    """A total that never falls, over loops that each count from zero."""

    def __init__(self) -> None:
        self.total = 0
        self.highest = 0
        self._thread = 0

    def take(self, value: SupportsInt) -> None:
        count = int(value)
        if not 0 <= count < COUNT_LIMIT:
            raise ValueError(f"{count} is out of range")
        thread = threading.get_ident()
        # The program's rule for a new loop. From another thread, a low count is merely late.
        if count * 2 < self.highest and thread == self._thread:
            self.highest = 0
        if count > self.highest:
            self.total += count - self.highest
            self.highest = count
            self._thread = thread


class _Reporter:
    def __init__(self) -> None:
        # Reentrant, since a signal handler may report in the middle of a report.
        self.lock = threading.RLock()
        self.steps = _Counter()
        self.tokens = _Counter()
        self._process_start = time.time()
        self._file: ProgressFile | None = None
        self._failed_path = ""
        self._has_warned_of_count = False

    def report(self, steps: SupportsInt | None, tokens: SupportsInt | None) -> None:
        with self.lock:
            self._count(self.steps, steps)
            self._count(self.tokens, tokens)
            path = os.environ.get("JOULEPOD_PROGRESS")
            if path and path != self._failed_path:
                self._write(path)

    def reset_after_fork(self) -> None:
        # Another thread may have held the lock, and the child may close inherited descriptors.
        self.lock = threading.RLock()
        self._process_start = time.time()
        if self._file is not None:
            self._file.close()

    def _count(self, counter: _Counter, value: SupportsInt | None) -> None:
        try:
            if value is not None:
                counter.take(value)
        except Exception as error:
            if not self._has_warned_of_count:
                self._has_warned_of_count = True
                log_warning(f"progress() ignores what is not a count from 0 up: {error}")

    def _write(self, path: str) -> None:
        if self._file is None or self._file.path != path:
            if self._file is not None:
                self._file.close()
            self._file = ProgressFile(path)
        try:
            self._file.write(Counts(self.steps.total, self.tokens.total), self._process_start)
        except OSError as error:
            self._failed_path = path
            log_warning(
                f"cannot report progress to {path}: {error.strerror or error}; "
                "in a container, mount that file or unset $JOULEPOD_PROGRESS"
            )


_reporter = _Reporter()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reporter.reset_after_fork)


def progress(*, steps: SupportsInt | None = None, tokens: SupportsInt | None = None) -> None:
    """Reports the work done so far to the governor, the job's receipt and `measure()`.

    Give totals, not increments: what all ranks together have done since this program began.
    After resuming from a checkpoint, subtract the checkpoint's counts. One rank may call this,
    or all of them. It takes microseconds and never raises.
    """
    # Even a log handler that fails must not stop the training.
    with suppress(Exception):
        _reporter.report(steps, tokens)


def work_done() -> Counts:
    """All that this process has reported."""
    with _reporter.lock:
        return Counts(_reporter.steps.total, _reporter.tokens.total)


def last_reported() -> Counts:
    """The counts from which a caller of `progress` must go on to add to them."""
    with _reporter.lock:
        return Counts(_reporter.steps.highest, _reporter.tokens.highest)
