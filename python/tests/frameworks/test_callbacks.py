"""The callbacks in real training on the CPU, beside fake GPUs. See scripts/check-callbacks."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

HERE = Path(__file__).parent
TWO_RANKS = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]


@pytest.fixture
def train(program, config, monkeypatch):
    """Runs Python as a job, and returns the job's steps and tokens, and the script's result."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    def run(*words):
        job = [program, "run", "--observe", "--json", "--config", config, "--", sys.executable]
        done = subprocess.run([*job, *map(str, words)], capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stderr
        assert "joulepod: " not in done.stderr
        work = json.loads(done.stdout)["jobs"][0]["progress"]
        return (work["steps"], work["tokens"]), json.loads(Path("result.json").read_text())

    return run


def assert_energy_is_beside_the_loss(rows, tokens_per_step):
    assert len(rows) == 3
    for row in rows:
        assert float(row["facility_energy_kwh"]) > float(row["gpu_energy_kwh"]) > 0
        assert float(row["carbon_kg"]) > 0
        per_step = float(row["facility_energy_per_token_j"]) * tokens_per_step
        assert float(row["facility_energy_per_step_j"]) == pytest.approx(per_step)


@pytest.mark.parametrize("ranks", [1, 2])
def test_trainer(train, config, ranks):
    launcher = TWO_RANKS if ranks == 2 else []
    counts, result = train(*launcher, HERE / "train_with_trainer.py", config, 6)
    assert counts == (6, 6 * 64 * ranks)
    assert result["gpus"] == 8
    assert_energy_is_beside_the_loss([r for r in result["history"] if "loss" in r], 64 * ranks)
    (events,) = {path.parent for path in Path("out").rglob("events.*")}
    board = EventAccumulator(str(events)).Reload()
    assert [point.step for point in board.Scalars("train/carbon_kg")] == [2, 4, 6]
    if ranks == 1:
        counts, _ = train(HERE / "train_with_trainer.py", config, 10, "out/checkpoint-6")
        assert counts == (4, 4 * 64)


@pytest.mark.parametrize(
    ("package", "ranks", "strategy"),
    [
        ("lightning.pytorch", 1, "auto"),
        ("lightning.pytorch", 2, "ddp"),
        ("pytorch_lightning", 2, "ddp_spawn"),
    ],
)
def test_lightning(train, config, package, ranks, strategy):
    script = [HERE / "train_with_lightning.py", package, config]
    counts, result = train(*script, 6, ranks, strategy)
    assert counts == (6, 6 * 64)
    assert result["gpus"] == 8
    with open("lightning_logs/version_0/metrics.csv") as file:
        assert_energy_is_beside_the_loss([r for r in csv.DictReader(file) if r["loss"]], 64)
    if ranks == 1:
        counts, _ = train(*script, 10, ranks, strategy, next(Path().rglob("*.ckpt")))
        assert counts == (4, 4 * 64)
