"""The program's JSON as plain objects. The classes declare the types of the keys most used."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar


class Record(dict[str, Any]):
    """A JSON object: a dict whose keys are also attributes. What is unknown is None."""

    _nested: ClassVar[Mapping[str, type[Record]]] = {}

    def __init__(self, fields: Mapping[str, Any]) -> None:
        for key, value in fields.items():
            self[key] = _wrap(value, self._nested.get(key, Record))

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"{type(self).__name__} has no {key!r}; it has {', '.join(self)}")
        return self[key]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self]


def _wrap(value: object, kind: type[Record]) -> object:
    if isinstance(value, dict):
        return kind(value)
    if isinstance(value, list):
        return [_wrap(part, kind) for part in value]
    return value


def rounded(value: float) -> str:
    """To three digits, with no exponent for a large value."""
    return f"{float(f'{value:.3g}'):.15g}"


class _WithPage(Record):
    #: The self-contained page that the command's --html writes.
    html: str

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe sandbox title="joulepod" srcdoc="{html.escape(self.html)}" '
            'style="width: 100%; height: 760px; border: 0; resize: vertical"></iframe>'
        )


class Choice(Record):
    """One way to run a job. One from `plan` also has gpus, profile, layout and more."""

    start: str
    finish: str
    duration_s: float
    it_energy_kwh: float
    facility_energy_kwh: float
    carbon_kg: float | None
    cost: float | None


class Start(Record):
    """The answer of `when`."""

    _nested: ClassVar = dict.fromkeys(["recommended", "baseline", "start_now", "frontier"], Choice)

    evidence: str
    recommended: Choice
    baseline: Choice
    notes: list[str]
    warnings: list[str]

    def __repr__(self) -> str:
        # The whole of a plan would fill ten screens.
        shown = []
        for key in "start", "finish", "gpus", "profile", "facility_energy_kwh", "carbon_kg":
            if (value := self.recommended.get(key)) is not None:
                shown.append(f"{key}={rounded(value) if isinstance(value, float) else value}")
        return f"<{type(self).__name__}, {self.evidence}: {', '.join(shown)}>"


class Plan(Start, _WithPage):
    """The answer of `plan`. A notebook shows its page."""


class _Figures(Record):
    evidence: str
    gpu_hours: float
    gpu_energy_j: float | None
    it_energy_kwh: float | None
    facility_energy_kwh: float | None
    carbon_kg: float | None
    cost: float | None
    measured_share: float | None


class Job(_Figures):
    """A job's receipt."""

    job_id: str
    name: str | None
    user: str | None
    account: str | None
    state: str
    start: str | None
    end: str | None
    duration_s: float | None
    notes: list[str]


class Totals(_Figures):
    """A row of a report."""

    name: str
    jobs: int


class Report(_WithPage):
    """The answer of `report`. A notebook shows its page."""

    _nested: ClassVar = {"total": Totals, "groups": Totals}

    total: Totals
    groups: list[Totals]
    notes: list[str]
    warnings: list[str]
