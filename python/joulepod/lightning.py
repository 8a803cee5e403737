"""A callback for Lightning, under either of its names."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from joulepod._program import Value
from joulepod._training import TrainingMeter
from joulepod._usage import Usage


def _uses_old_name() -> bool:
    """Both names are often installed, and a Trainer refuses the other's callbacks."""
    if "lightning" in sys.modules:
        return False
    return "pytorch_lightning" in sys.modules or find_spec("lightning") is None


if TYPE_CHECKING or not _uses_old_name():
    from lightning.pytorch import Callback
else:
    from pytorch_lightning import Callback


class EnergyCallback(Callback):
    """Reports progress, and logs energy and carbon beside the loss.

    `tokens_per_step` is over all ranks. The other keywords are those of `joulepod.measure`.
    """

    def __init__(self, tokens_per_step: int | None = None, **options: Value) -> None:
        self._meter = TrainingMeter(tokens_per_step, options)
        self._global_step = 0
        self._steps = 0

    @property
    def usage(self) -> Usage:
        """Of all ranks, at the last log or at the end."""
        return self._meter.usage

    def on_train_start(self, trainer: Any, pl_module: Any) -> None:
        self._global_step = trainer.global_step
        self._steps = 0
        self._meter.begin(0)

    def on_train_batch_end(self, trainer: Any, pl_module: Any, *_: Any, **__: Any) -> None:
        # global_step stands still while gradients accumulate, and counts each optimizer apart.
        if trainer.global_step != self._global_step:
            self._global_step = trainer.global_step
            self._steps += 1
            self._meter.step(self._steps)
        # The test that Lightning's own monitors use. It is the same on all ranks.
        if trainer._logger_connector.should_update_logs:
            self._meter.update()
            pl_module.log_dict(self._meter.figures(), on_step=True, on_epoch=False)

    def on_train_end(self, trainer: Any, pl_module: Any) -> None:
        self._meter.end()

    def on_exception(self, trainer: Any, pl_module: Any, exception: BaseException) -> None:
        self._meter.stop()
