"""Plan GPU jobs, and meter their energy and carbon.

This is a thin client of the `joulepod` program, which must be on PATH or be named by
$JOULEPOD_PROGRAM. The callbacks are in `joulepod.huggingface` and `joulepod.lightning`.
"""

from joulepod._commands import jobs, plan, report, when
from joulepod._measure import Measurement, measure
from joulepod._program import Error, InputError
from joulepod._progress import progress
from joulepod._records import Choice, Job, Plan, Record, Report, Start, Totals
from joulepod._usage import Usage, total

__all__ = [
    "Choice",
    "Error",
    "InputError",
    "Job",
    "Measurement",
    "Plan",
    "Record",
    "Report",
    "Start",
    "Totals",
    "Usage",
    "jobs",
    "measure",
    "plan",
    "progress",
    "report",
    "total",
    "when",
]
