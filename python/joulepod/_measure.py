"""Meters a block of code."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Mapping
from types import TracebackType
from typing import Any

from joulepod._meter import Meter
from joulepod._program import Error, Value, log_warning
from joulepod._progress import work_done
from joulepod._ranks import RankRegister, meters_whole_job, own_rank
from joulepod._usage import Usage, usage_of


class Measurement(Usage):
    """The usage of a `with` block. Its figures are set by `read()`, and when the block ends."""

    def __init__(self, options: Mapping[str, Value], block: str) -> None:
        super().__init__()
        self._options = options
        self._block = block
        self._meter: Meter | None = None
        self._register: RankRegister | None = None

    def __enter__(self) -> Measurement:
        if self._meter is not None:
            raise Error("this measurement is running already; call measure() for another")
        _wait_for_gpu_work()
        self._meter = Meter(self._options)
        self._take(Usage())
        self._process = os.getpid()
        self._work_before = work_done()
        first = self._meter.first_answer
        self._gpu_count = len(first.gpus)
        block = [self._block, first.node, *(gpu.uuid for gpu in first.gpus)]
        try:
            self._register = RankRegister(block, own_rank())
        except OSError as error:
            log_warning(f"cannot tell which rank counts each GPU, so sum with total(): {error}")
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            # After an error the GPU may never finish.
            if error is None:
                _wait_for_gpu_work()
        finally:
            self.stop()

    def stop(self) -> None:
        """Ends the measurement before its block does."""
        if self._meter is None or self._process != os.getpid():
            return
        meter, self._meter = self._meter, None
        self._ask(meter, "end")
        meter.close()
        if self.receipt is not None and self.evidence == "unknown":
            log_warning(" ".join(["the block's energy is unknown.", *self.receipt.notes]))
        if self._register is not None:
            self._register.leave()

    def read(self) -> Usage:
        """The usage up to now, or after the block the final one."""
        if self._meter is not None and self._process == os.getpid():
            self._ask(self._meter, "")
        return self._copy()

    def __reduce__(self) -> tuple[Any, ...]:
        # So that ranks can gather it.
        return Usage, (), vars(self._copy())

    def _ask(self, meter: Meter, word: str) -> None:
        """A meter that fails leaves the figures unknown. To raise would cost the block's result."""
        done = work_done()
        steps = done.steps - self._work_before.steps
        tokens = done.tokens - self._work_before.tokens
        is_whole_job = meters_whole_job(self._gpu_count)
        words = [word]
        if is_whole_job:
            words += [f"{key}={n}" for key, n in (("steps", steps), ("tokens", tokens)) if n]
        was_open = meter.is_open
        try:
            usage = usage_of(meter.ask(" ".join(words).strip()))
        except Error as error:
            if was_open:
                log_warning(f"the block's usage is unknown: {error}")
            usage = Usage()
        usage.steps = steps or None
        usage.tokens = tokens or None
        usage.is_whole_job = is_whole_job
        counted_by = self._register.lower_rank() if self._register else None
        self._take(usage if counted_by is None else _left_to(counted_by, usage))

    def _take(self, usage: Usage) -> None:
        vars(self).update(vars(usage))

    def _copy(self) -> Usage:
        return Usage(**{each.name: getattr(self, each.name) for each in dataclasses.fields(Usage)})


def measure(**options: Value) -> Measurement:
    """Meters a `with` block on this node's GPUs. It needs no root, and changes no setting.

        with joulepod.measure(site="germany") as m:
            train()
        print(m.facility_energy_j, m.carbon_kg, m.evidence)

    Keywords are the flags of `joulepod measure`, such as `gpus=[0, 1]` and `name`. Where several
    ranks measure the same GPUs, the lowest one counts them, and the others' energy is 0.
    """
    caller = sys._getframe(1)
    script = os.path.basename(sys.argv[0]) if sys.argv else ""
    block = f"{os.path.realpath(caller.f_code.co_filename)}:{caller.f_lineno}"
    return Measurement({"name": script or "python", **options}, block)


def _left_to(rank: int, usage: Usage) -> Usage:
    return dataclasses.replace(
        usage,
        counted_by_rank=rank,
        is_whole_job=False,
        gpu_energy_j=0.0,
        it_energy_j=0.0,
        facility_energy_j=0.0,
        carbon_kg=0.0,
    )


def _wait_for_gpu_work() -> None:
    """Kernels run after the call that queued them returns, so they could fall outside the block."""
    cuda = sys.modules.get("torch.cuda")
    if cuda is not None and cuda.is_initialized():
        cuda.synchronize()
