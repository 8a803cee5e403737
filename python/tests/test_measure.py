import json
import os
import pickle
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path

import pytest

import joulepod

#: What the fake library's H100 draws with no work.
IDLE_W = 68


def test_a_block_has_its_energy_and_its_work(config):
    joulepod.progress(steps=1000)
    with joulepod.measure(config=config, gpus=[0, 1], name="--eval", pue=1.5) as block:
        for step in range(1, 11):
            time.sleep(0.02)
            joulepod.progress(steps=step, tokens=step * 100)
        early = block.read()
        time.sleep(0.05)
    assert (block.steps, block.tokens, block.evidence) == (10, 1000, "simulated")
    assert [gpu.index for gpu in block.gpus] == [0, 1]
    assert block.gpu_energy_j == pytest.approx(2 * IDLE_W * block.duration_s, rel=0.3)
    assert 0 < early.gpu_energy_j < block.gpu_energy_j < block.it_energy_j
    assert block.facility_energy_j == pytest.approx(1.5 * block.it_energy_j)
    for key in (
        "facility_energy_per_step_j",
        "facility_energy_per_token_j",
        "carbon_per_step_g",
        "carbon_per_token_g",
    ):
        assert getattr(block, key) == pytest.approx(block.receipt.progress[key])
    assert "J a token" in repr(block)
    (stored,) = joulepod.jobs(config=config)
    assert (stored.name, stored.gpu_energy_j) == ("--eval", block.gpu_energy_j)


def test_it_needs_no_root(config, program, root):
    user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    become = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    # The source and pytest's folders may be closed to that user.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        for file in program, config.with_name("libnvidia-ml.so.1"):
            shutil.copy(file, folder)
        shutil.copytree(root / "python/joulepod", f"{folder}/lib/joulepod")
        # As on a real node, the state folder is not this user's to write.
        Path(folder, "state").mkdir(mode=0o555)
        Path(folder, config.name).write_text(config.read_text().replace(str(config.parent), folder))
        os.chown(folder, user.pw_uid, user.pw_gid)
        script = (
            "import joulepod, os, time\n"
            "with joulepod.measure(config='config.toml') as block: time.sleep(0.1)\n"
            "print(os.getuid(), len(block.gpus), block.gpu_energy_j > 0, block.carbon_kg > 0)"
        )
        output = subprocess.check_output(
            [shutil.which("python3", path=os.defpath) or sys.executable, "-c", script],
            cwd=folder,
            env={"PATH": folder, "HOME": folder, "TMPDIR": folder, "PYTHONPATH": "lib"},
            text=True,
            **(become if os.getuid() == 0 else {}),
        )
    assert output == f"{user.pw_uid} 8 True True\n"


@pytest.fixture
def measure_ranks(config, start_python):
    """Runs a block on ranks with these visible GPUs. They enter and leave in the given orders."""

    def run(visible, entering, leaving):
        script = f"""
            import pickle
            input()
            with joulepod.measure(config={str(config)!r}) as block:
                print()
                input()
                joulepod.progress(steps=10)
            print(pickle.dumps(block).hex())
        """
        sizes = {"WORLD_SIZE": len(visible), "LOCAL_WORLD_SIZE": len(visible)}
        ranks = [
            start_python(script, RANK=rank, CUDA_VISIBLE_DEVICES=gpus, **sizes)
            for rank, gpus in enumerate(visible)
        ]
        for rank in entering:
            print(file=ranks[rank].stdin, flush=True)
            ranks[rank].stdout.readline()
        time.sleep(0.1)
        output = {rank: ranks[rank].communicate("\n")[0] for rank in leaving}
        return [pickle.loads(bytes.fromhex(output[rank])) for rank in sorted(output)]

    return run


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
def test_the_lowest_rank_counts_gpus_that_all_see(config, measure_ranks, order):
    ranks = measure_ranks(["0,1,2"] * 3, entering=order, leaving=order[::-1])
    assert [rank.counted_by_rank for rank in ranks] == [None, 0, 0]
    assert sum(rank.gpu_energy_j for rank in ranks) == ranks[0].receipt.gpu_energy_j > 0
    assert [rank.facility_energy_per_step_j is not None for rank in ranks] == [True, False, False]
    # The rank that came first also left last, so its reading holds the others'.
    longest = ranks[order[0]].receipt
    assert joulepod.total(ranks).gpu_energy_j == pytest.approx(longest.gpu_energy_j)
    in_ledger = joulepod.report(config=config).total.job_energy_kwh
    assert in_ledger == pytest.approx(longest.it_energy_kwh, rel=0.02)


def test_ranks_with_their_own_gpus_each_count_theirs(measure_ranks):
    ranks = measure_ranks(["0", "1"], entering=[0, 1], leaving=[0, 1])
    assert all(rank.gpu_energy_j > 0 and rank.facility_energy_per_step_j is None for rank in ranks)
    whole = joulepod.total(ranks)
    assert whole.carbon_kg == pytest.approx(sum(rank.carbon_kg for rank in ranks))
    assert whole.facility_energy_per_step_j == pytest.approx(
        sum(r.facility_energy_j for r in ranks) / 10
    )


def test_a_rank_counts_what_no_lower_rank_is_measuring(config, start_python, run_python):
    script = f"""
        with joulepod.measure(config={str(config)!r}, gpus=0) as block:
            print()
            sys.stdin.read()
        print(block.counted_by_rank)
    """
    run_python(script, RANK=0)
    killed = start_python(script, RANK=1)
    killed.stdout.readline()
    killed.kill()
    killed.wait()
    assert run_python(script, RANK=2)[0] == "\nNone\n"


def test_a_sum_takes_each_nodes_host_once_and_knows_what_it_lacks(config, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with joulepod.measure(config=config) as block:
        time.sleep(0.1)
    assert block.gpus == []
    other_node = block.read()
    other_node.node = "dgx002"
    whole = joulepod.total([block, block, other_node])
    assert whole.it_energy_j == pytest.approx(2 * block.it_energy_j)
    assert whole.it_energy_j > 0
    assert joulepod.total([block, joulepod.Usage()]).it_energy_j is None


def test_a_host_with_no_sensor_is_unknown_and_says_why(config, monkeypatch, caplog):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    config.write_text(config.read_text().replace("libnvidia-ml.so.1", "no-driver.so"))
    with joulepod.measure(config=config) as block:
        time.sleep(0.05)
    assert (block.evidence, block.it_energy_j) == ("unknown", None)
    assert "host_power" in caplog.text


def test_blocks_nest_and_let_exceptions_through(config):
    outer, inner = joulepod.measure(config=config), joulepod.measure(config=config)
    with pytest.raises(KeyError), outer, inner:
        raise KeyError
    assert outer.gpu_energy_j > inner.gpu_energy_j >= 0


def test_it_waits_for_queued_kernels_at_both_ends(config, monkeypatch):
    events = []
    cuda = types.SimpleNamespace(is_initialized=lambda: True, synchronize=lambda: events.append(1))
    monkeypatch.setitem(sys.modules, "torch.cuda", cuda)
    with joulepod.measure(config=config):
        events.append("work")
    assert events == [1, "work", 1]


def test_a_forked_child_leaves_the_meter_alone(config, run_python):
    output, errors = run_python(f"""
        with joulepod.measure(config={str(config)!r}) as block:
            if os.fork() == 0:
                block.read()
                sys.exit()
            os.wait()
            state = block.read().receipt.state
        print(json.dumps([state, block.receipt.state]))
    """)
    assert (json.loads(output), errors) == (["RUNNING", "ENDED"], "")


def test_a_meter_that_cannot_start_says_why_before_the_work(config):
    with pytest.raises(joulepod.InputError, match="germny"):
        joulepod.measure(config=config, site="germny").__enter__()


def test_a_killed_meter_leaves_the_usage_unknown(config, caplog):
    with joulepod.measure(config=config) as block:
        block.read()
        block._meter._process.kill()
        block.read()
    assert (block.evidence, block.gpu_energy_j, block.carbon_kg) == ("unknown", None, None)
    assert caplog.text.count("unknown: the joulepod program was killed by signal 9") == 1


def test_a_meter_that_is_told_to_stop_gives_what_it_has(config, caplog):
    with joulepod.measure(config=config) as block:
        time.sleep(0.05)
        block._meter._process.send_signal(signal.SIGTERM)
        block._meter._process.wait()
    assert block.gpu_energy_j > 0
    assert "a signal stopped the meter" in caplog.text


def test_a_stalled_meter_is_given_up(config, caplog, monkeypatch):
    with joulepod.measure(config=config) as block:
        process = block._meter._process
        process.send_signal(signal.SIGSTOP)
        monkeypatch.setattr("joulepod._meter.ANSWER_TIMEOUT_S", 0.1)
    assert block.gpu_energy_j is None
    assert "no answer in 0.1 s" in caplog.text
    assert process.wait(10) == -signal.SIGKILL
