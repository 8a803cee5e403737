"""The part of the callbacks that needs no framework. The rest is tested in frameworks/."""

import sys
import time
import types

import pytest

from joulepod._training import TrainingMeter


def test_a_resumed_run_and_a_second_one_report_only_their_own_work(config, run_python, tmp_path):
    file = tmp_path / "progress"
    output, _ = run_python(
        f"""
        from joulepod._training import TrainingMeter
        meter = TrainingMeter(None, {{"config": {str(config)!r}}})
        for first, last in (500, 502), (0, 3):
            meter.begin(first, first * 10)
            for step in range(first + 1, last + 1):
                meter.step(step, step * 10)
            meter.end()
            print(meter.usage.steps, meter.usage.tokens)
        """,
        JOULEPOD_PROGRESS=file,
    )
    assert output == "2 20\n3 30\n"
    assert file.read_text().startswith("steps=5 tokens=50 ")


def test_figures_cover_all_nodes_and_are_not_read_at_every_step(config, monkeypatch):
    def gather_with_a_like_node(ranks, own):
        other = own if isinstance(own, bool) else type(own)(**{**vars(own), "node": "dgx002"})
        ranks[:] = own, other

    group = types.SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        get_rank=lambda: 0,
        get_world_size=lambda: 2,
        all_gather_object=gather_with_a_like_node,
    )
    monkeypatch.setitem(sys.modules, "torch.distributed", group)
    monkeypatch.setattr("joulepod._training.SHORTEST_READING_GAP_S", 600)
    meter = TrainingMeter(100, {"config": config})
    meter.begin(0)
    time.sleep(0.05)
    meter.step(4)
    meter.update()
    figures = meter.figures()
    assert len(meter.usage.gpus) == 16
    assert figures["facility_energy_per_token_j"] == pytest.approx(
        figures["facility_energy_kwh"] * 3.6e6 / 400
    )
    assert figures["facility_energy_kwh"] > figures["gpu_energy_kwh"] > 0
    assert figures["energy_measured_share"] == 0
    meter.update()
    assert meter.figures() == figures
    meter.end()
    assert meter.figures()["carbon_kg"] > figures["carbon_kg"]


def test_training_goes_on_with_no_program(monkeypatch, caplog):
    monkeypatch.setenv("JOULEPOD_PROGRAM", "/none")
    meter = TrainingMeter(None, {})
    meter.begin(0)
    meter.step(1)
    meter.update()
    meter.end()
    assert meter.figures() == {}
    (message,) = caplog.messages
    assert message.startswith("joulepod: this training logs no energy: cannot find the program")
