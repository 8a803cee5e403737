"""What the callbacks of all frameworks do."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from joulepod._measure import Measurement, measure
from joulepod._program import Value, log_warning
from joulepod._progress import last_reported, progress
from joulepod._progress_file import Counts
from joulepod._ranks import torch_distributed
from joulepod._usage import JOULES_PER_KWH, Usage, total

#: A reading takes tens of milliseconds, which a job that logs every fast step cannot spare.
SHORTEST_READING_GAP_S = 2.0

_T = TypeVar("_T")


@contextmanager
def warning_on_failure(consequence: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_warning(f"{consequence}: {error}")


class TrainingMeter:
    """Reports one training run's progress, and meters it over all ranks. It never raises."""

    def __init__(self, tokens_per_step: int | None, options: Mapping[str, Value]) -> None:
        #: Of all ranks, at the last log or at the end.
        self.usage = Usage()
        self._tokens_per_step = tokens_per_step
        self._options = options
        self._measurement: Measurement | None = None
        self._checkpoint = Counts()
        self._reported_before = Counts()
        self._reading = Usage()
        self._read_at = -math.inf

    def begin(self, steps: int, tokens: int = 0) -> None:
        """Takes the framework's counts, which are a checkpoint's if the run resumes."""
        self.stop()
        self.usage = Usage()
        self._reading = Usage()
        self._read_at = -math.inf
        self._checkpoint = Counts(steps, tokens)
        self._reported_before = last_reported()
        with warning_on_failure("this training logs no energy"):
            self._measurement = measure(**self._options).__enter__()

    def step(self, steps: int, tokens: int = 0) -> None:
        steps -= self._checkpoint.steps
        tokens -= self._checkpoint.tokens
        if self._tokens_per_step:
            tokens = steps * self._tokens_per_step
        progress(
            steps=self._reported_before.steps + steps,
            tokens=self._reported_before.tokens + tokens if tokens else None,
        )

    def update(self) -> None:
        """Brings `usage` up to date. All ranks must call this at the same step."""
        with warning_on_failure("cannot add up the ranks' energy"):
            # The ranks decide together, so that their readings are of one moment.
            if any(_gather(time.monotonic() - self._read_at >= SHORTEST_READING_GAP_S)):
                self._add_up()

    def end(self) -> None:
        """All ranks must call this."""
        self.stop()
        with warning_on_failure("cannot add up the ranks' energy"):
            self._add_up()

    def stop(self) -> None:
        """Ends this rank's meter, and waits for no other rank."""
        measurement, self._measurement = self._measurement, None
        if measurement is not None:
            with warning_on_failure("cannot end the meter"):
                measurement.stop()
                self._reading = measurement.read()

    def figures(self) -> dict[str, float]:
        """What to log. An unknown figure is left out."""
        usage = self.usage
        figures = {
            "facility_energy_kwh": _in_kwh(usage.facility_energy_j),
            "gpu_energy_kwh": _in_kwh(usage.gpu_energy_j) if usage.gpus else None,
            "carbon_kg": usage.carbon_kg,
            "facility_energy_per_step_j": usage.facility_energy_per_step_j,
            "facility_energy_per_token_j": usage.facility_energy_per_token_j,
            "energy_measured_share": 0.0 if usage.evidence == "simulated" else usage.measured_share,
        }
        return {name: value for name, value in figures.items() if value is not None}

    def _add_up(self) -> None:
        if self._measurement is not None:
            with warning_on_failure("cannot read the meter"):
                self._reading = self._measurement.read()
        # A rank with no meter takes part too, or the others would wait for it.
        self.usage = total(_gather(self._reading))
        self._read_at = time.monotonic()


def _in_kwh(joules: float | None) -> float | None:
    return None if joules is None else joules / JOULES_PER_KWH


def _gather(own: _T) -> list[_T]:
    group = torch_distributed()
    if group is None:
        return [own]
    ranks: list[Any] = [None] * group.get_world_size()
    group.all_gather_object(ranks, own)
    return ranks
