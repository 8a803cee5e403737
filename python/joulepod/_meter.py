"""The conversation with one `joulepod measure` process."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

from joulepod._program import Error, Value, command_line, failure, log_warning
from joulepod._records import Record

#: A stalled driver may hold up a job for this long, and no longer.
ANSWER_TIMEOUT_S = 60.0


class Meter:
    """Starts the process, and waits until it meters. The process ends with its connection."""

    def __init__(self, options: Mapping[str, Value]) -> None:
        words = command_line("measure", options)
        # A file cannot fill up as a pipe does. A socket, unlike a pipe, has a timeout.
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._socket, theirs = socket.socketpair()
        # progress() reports to the job, so the meter must not pass the same work on to it.
        environment = {k: v for k, v in os.environ.items() if k != "JOULEPOD_PROGRESS"}
        try:
            self._process = subprocess.Popen(
                words,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._stderr,
                env=environment,
            )
        except OSError as error:
            self._socket.close()
            self._stderr.close()
            raise Error(f"cannot start {words[0]}: {error.strerror}") from error
        finally:
            theirs.close()
        self._release = weakref.finalize(self, _release, self._process, self._socket, self._stderr)
        self._lock = threading.RLock()
        self._received = b""
        self._answers_due = 1
        self._last = Record({"finished": False})
        _meters.add(self)
        self._read_due_answers()
        self.first_answer = self._last

    @property
    def is_open(self) -> bool:
        return self._release.alive

    def ask(self, line: str) -> Record:
        """Sends a line, and returns the answer. After the last answer, it returns that again."""
        with self._lock:
            if not self._last.finished:
                if not self.is_open:
                    raise Error("the meter has stopped")
                self._answers_due += 1
                self._send(line)
                self._read_due_answers()
            if self._last.get("error"):
                raise Error(self._last.error)
            return self._last

    def close(self) -> None:
        self._release()

    def disown(self) -> None:
        """In a forked child, which must neither end the parent's meter nor keep it alive."""
        self._release.detach()
        self._socket.close()

    def _send(self, line: str) -> None:
        try:
            self._socket.sendall(line.encode() + b"\n", socket.MSG_NOSIGNAL)
        except OSError:
            # The process is gone. Reading finds its last answer, or else its error.
            self._read_due_answers()
            log_warning("a signal stopped the meter, and its figures end there")

    def _read_due_answers(self) -> None:
        # More than one is due if an interrupt came between a question and its answer.
        while self._answers_due > 0 and not self._last.finished:
            line = self._read_line()
            self._answers_due -= 1
            try:
                self._last = Record(json.loads(line))
            except ValueError:
                self.close()
                raise Error(f"the meter's answer is not JSON: {line[:80]!r}") from None
            for warning in self._last.get("warnings", ()):
                log_warning(warning)

    def _read_line(self) -> bytes:
        self._socket.settimeout(ANSWER_TIMEOUT_S)
        while b"\n" not in self._received:
            try:
                part = self._socket.recv(1 << 16)
            except socket.timeout:
                self._process.kill()
                self.close()
                raise Error(f"the meter gave no answer in {ANSWER_TIMEOUT_S:g} s") from None
            except ConnectionError:
                part = b""
            if not part:
                raise self._exit_error()
            self._received += part
        line, _, self._received = self._received.partition(b"\n")
        return line

    def _exit_error(self) -> Error:
        status = _wait_for(self._process)
        self._stderr.seek(0)
        error = failure(status, self._stderr.read())
        self.close()
        return error


def _wait_for(process: subprocess.Popen[bytes]) -> int:
    try:
        return process.wait(ANSWER_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        process.kill()
        return -9


def _release(
    process: subprocess.Popen[bytes], connection: socket.socket, stderr: IO[bytes]
) -> None:
    # The end of its input lets the process store what it has metered.
    with suppress(OSError):
        connection.shutdown(socket.SHUT_WR)
    if process.poll() is None:
        _wait_for(process)
    connection.close()
    stderr.close()


def _disown_all() -> None:
    for meter in _meters:
        meter.disown()


_meters: weakref.WeakSet[Meter] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
