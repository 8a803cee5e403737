"""A callback for Hugging Face's Trainer."""

from __future__ import annotations

import inspect
from typing import Any

from transformers.trainer_callback import CallbackHandler, DefaultFlowCallback, TrainerCallback

from joulepod._program import Value
from joulepod._training import TrainingMeter
from joulepod._usage import Usage


class EnergyCallback(TrainerCallback):
    """Reports progress, and logs energy and carbon beside the loss. Give it to every rank.

    Tokens are the Trainer's count, if `include_num_input_tokens_seen` is on, or else
    `tokens_per_step` over all ranks. The other keywords are those of `joulepod.measure`.
    """

    def __init__(self, tokens_per_step: int | None = None, **options: Value) -> None:
        self._meter = TrainingMeter(tokens_per_step, options)

    @property
    def usage(self) -> Usage:
        """Of all ranks, at the last log or at the end."""
        return self._meter.usage

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._move_before_loggers()
        self._meter.begin(state.global_step, state.num_input_tokens_seen)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._meter.step(state.global_step, state.num_input_tokens_seen)
        # Not in on_log, which users' code may reach on one rank alone.
        if control.should_log:
            self._meter.update()

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if control.should_log:
            self._meter.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if logs and "loss" in logs:
            figures = self._meter.figures()
            logs.update(figures)
            # The Trainer has copied the logs to there already.
            state.log_history[-1].update(figures)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._meter.end()

    def _move_before_loggers(self) -> None:
        """The Trainer calls `report_to`'s loggers first, so they would miss what is added here.

        It hands a callback no reference to the list, which is therefore taken from the caller.
        """
        frame = inspect.currentframe()
        while frame and not isinstance(frame.f_locals.get("self"), CallbackHandler):
            frame = frame.f_back
        if frame:
            handler = frame.f_locals["self"]
            # A new list, since the old one is being walked. The flow sets `should_log`.
            handler.callbacks = sorted(
                handler.callbacks,
                key=lambda other: (not isinstance(other, DefaultFlowCallback), other is not self),
            )
