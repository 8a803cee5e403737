"""Finds the program, spells its arguments, and turns its messages into errors and log records."""

from __future__ import annotations

import json
import logging
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any, Union

Value = Union[str, float, "os.PathLike[str]", date, timedelta, Sequence[Union[str, int]], None]

BAD_INPUT_STATUS = 2

log = logging.getLogger("joulepod")


class Error(Exception):
    """The program failed, or could not be started. The text is the program's own message."""


class InputError(Error, ValueError):
    """An argument or a file is wrong, or no plan can meet the goal."""


def find_program() -> str:
    name = os.environ.get("JOULEPOD_PROGRAM") or "joulepod"
    path = shutil.which(name)
    if path is None:
        raise Error(
            f"cannot find the program {name!r}, which this package only calls; "
            "install it on PATH, or give its path in $JOULEPOD_PROGRAM"
        )
    return path


def spell(name: str, value: object) -> str:
    """The text that the program takes for a Python value."""
    if isinstance(value, bool):
        text = str(value).lower()
    elif isinstance(value, datetime):
        # With no zone, Python means local time and the program would assume UTC.
        text = value.astimezone().isoformat(timespec="seconds")
    elif isinstance(value, timedelta):
        text = f"{value.total_seconds():f}s"
    elif isinstance(value, float) and value.is_integer():
        text = str(int(value))
    elif isinstance(value, os.PathLike):
        text = os.fsdecode(value)
    elif isinstance(value, (list, tuple, range)):
        text = ",".join(spell(name, part) for part in value)
    else:
        text = str(value)
    # After "--flag=" with nothing, the program would take the next flag as the value.
    if not text or "\0" in text:
        raise InputError(f"{name} is empty or has a NUL character; give a value, or leave it out")
    return text


def command_line(
    command: str, options: Mapping[str, Value], arguments: Sequence[object] = ()
) -> list[str]:
    """No value can become a flag: each is joined to its own flag, or follows "--"."""
    words = [find_program(), command]
    for name, value in options.items():
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise InputError(f"{name!r} is no keyword; write a flag such as --max-wait as max_wait")
        if value is not None:
            words.append(f"--{name.replace('_', '-')}={spell(name, value)}")
    if arguments:
        words += ["--", *(spell("an argument", argument) for argument in arguments)]
    return words


def log_warning(message: str) -> None:
    log.warning("joulepod: %s", message)


def read_messages(stderr: bytes) -> list[str]:
    """Logs the warnings in the program's stderr, and returns the other messages."""
    others = []
    for message in re.split(r"\n(?=warning: |error: )", stderr.decode(errors="replace").strip()):
        if message.startswith("warning: "):
            log_warning(message.removeprefix("warning: "))
        elif message:
            others.append(message.removeprefix("error: "))
    return others


def failure(status: int, stderr: bytes) -> Error:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    message = "\n".join(read_messages(stderr)) or f"the joulepod program {how}"
    return InputError(message) if status == BAD_INPUT_STATUS else Error(message)


def call(
    command: str, options: Mapping[str, Value], arguments: Sequence[object] = ()
) -> dict[str, Any]:
    """Runs a command to its end, and returns its JSON."""
    words = command_line(command, {**options, "json": True}, arguments)
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError as error:
        raise Error(f"cannot start {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise failure(done.returncode, done.stderr)
    read_messages(done.stderr)
    try:
        answer: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        raise InputError(
            f"{command} printed no JSON; leave out keywords that choose another output"
        ) from None
    return answer
