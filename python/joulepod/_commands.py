"""The commands that answer once. Each keyword is one of the command's flags, with _ for -."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from joulepod._program import Value, call, spell
from joulepod._records import Job, Plan, Report, Start


def plan(job: str | os.PathLike[str], **options: Value) -> Plan:
    """Chooses a job's layout, GPU count, profile and start, as `joulepod plan` does.

    `job` is a job file, a Megatron launch script or a model's config.json.

        plan("job.toml", cluster="dgx-h100:127", site="germany", deadline="3d")
    """
    fields, page = _call_with_page("plan", options, [job])
    answer = Plan(fields)
    answer.html = page
    return answer


def when(duration: str | timedelta, **options: Value) -> Start:
    """Finds the best start for a job of known duration, as `joulepod when` does.

    For example, `when("6h", power="40kW", site="germany")`.
    """
    return Start(call("when", {"duration": duration, **options}))


def jobs(*ids: str | int, **options: Value) -> list[Job]:
    """The receipts of the named jobs, or of all that match, as `joulepod jobs` gives them.

    For example, `jobs(4711)` or `jobs(user="ada", since="7d", limit=10)`.
    """
    page = call("jobs", options, ids)
    first = int(spell("offset", options.get("offset") or 0))
    rows = page["jobs"]
    # A list that stopped at the program's default length would give wrong sums.
    while page["more"] and options.get("limit") is None:
        page = call("jobs", {**options, "offset": first + len(rows)}, ids)
        rows += page["jobs"]
    # A job that starts between two pages pushes a row of one into the next.
    unique = {(row["cluster"], row["job_id"], row["start"]): row for row in rows}
    return [Job(row) for row in unique.values()]


def report(**options: Value) -> Report:
    """Energy and carbon over a period, as `joulepod report` gives them.

    For example, `report(period="2026-Q3", by="account")`.
    """
    fields, page = _call_with_page("report", options)
    answer = Report(fields)
    answer.html = page
    return answer


def _call_with_page(
    command: str, options: Mapping[str, Value], arguments: Sequence[object] = ()
) -> tuple[dict[str, Any], str]:
    """One run gives both, so that the page and the figures cannot differ."""
    with tempfile.TemporaryDirectory(prefix="joulepod-") as folder:
        path = Path(spell("html", options.get("html") or Path(folder, "page.html")))
        fields = call(command, {**options, "html": path}, arguments)
        return fields, path.read_text(encoding="utf-8", errors="replace")
