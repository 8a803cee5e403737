"""The job's progress file, which all its ranks and programs on a node share."""

from __future__ import annotations

import os
import stat
import time
from contextlib import suppress
from typing import NamedTuple

#: Every line is padded to this length, so that one write replaces the last.
LINE_BYTES = 200
#: Four counts below this fit in a line.
COUNT_LIMIT = 10**24


class Counts(NamedTuple):
    """Work done. A count that was never reported is 0."""

    steps: int = 0
    tokens: int = 0


def parse_line(text: bytes, prefix: bytes = b"") -> Counts:
    """Reads the keys `steps` and `tokens` after `prefix`. A bare first number is the steps."""
    words = text.partition(b"\n")[0].split()
    if words and b"=" not in words[0]:
        words[0] = b"steps=" + words[0]
    values = dict(word.partition(b"=")[::2] for word in words)
    try:
        steps = float(values.get(prefix + b"steps", 0))
        tokens = float(values.get(prefix + b"tokens", 0))
    except ValueError:
        return Counts()
    if not (0 <= steps < COUNT_LIMIT and 0 <= tokens < COUNT_LIMIT):
        return Counts()
    return Counts(int(steps), int(tokens))


class ProgressFile:
    """Writes this program's counts on top of those that the job's earlier programs left.

    The line also holds those earlier counts, as `earlier_steps` and `earlier_tokens`. So a rank
    that comes late does not take another rank's work for an earlier program's, and count it twice.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._descriptor: int | None = None
        self._earlier: Counts | None = None
        self._line = b""
        self._in_line = Counts()

    def write(self, done: Counts, process_start: float) -> None:
        if self._descriptor is None:
            self._descriptor = _open_regular_file(self.path)
        if self._earlier is None:
            self._earlier = _earlier_counts(self._descriptor, process_start)
        line = os.pread(self._descriptor, LINE_BYTES, 0)
        if line != self._line:
            self._line = line
            self._in_line = parse_line(line)
        # Only the first rank to reach a count writes it, so the governor sees no count fall.
        counts = Counts(
            max(self._earlier.steps + done.steps, self._in_line.steps),
            max(self._earlier.tokens + done.tokens, self._in_line.tokens),
        )
        if counts != self._in_line:
            self._line = _format_line(counts, self._earlier)
            self._in_line = counts
            os.pwrite(self._descriptor, self._line, 0)

    def close(self) -> None:
        """The next write opens the file again."""
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            with suppress(OSError):
                os.close(descriptor)


def _open_regular_file(path: str) -> int:
    # O_NONBLOCK keeps a pipe or a device at this path from stalling the caller.
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NONBLOCK | os.O_NOCTTY, 0o600)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError("it is not a regular file")
    return descriptor


def _earlier_counts(descriptor: int, process_start: float) -> Counts:
    """The line is another rank's if its writer still lives, or wrote it in this process's time."""
    import fcntl  # Here, so that code which calls progress() can still be imported on Windows.

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        has_live_writer = False
    except OSError as error:
        has_live_writer = isinstance(error, BlockingIOError)
    line = os.pread(descriptor, LINE_BYTES, 0)
    if has_live_writer or os.fstat(descriptor).st_mtime >= process_start:
        return parse_line(line, b"earlier_")
    return parse_line(line)


def _format_line(counts: Counts, earlier: Counts) -> bytes:
    steps = f"steps={counts.steps} " if counts.steps else ""
    tokens = f"tokens={counts.tokens} " if counts.tokens else ""
    line = (
        f"{steps}{tokens}seconds={time.monotonic():.6f} "
        f"earlier_steps={earlier.steps} earlier_tokens={earlier.tokens}"
    )
    return line.encode().ljust(LINE_BYTES - 1) + b"\n"
