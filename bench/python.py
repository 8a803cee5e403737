"""Times the Python package's progress() and measure(). scripts/bench python runs it."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "python"))
os.environ.setdefault("JOULEPOD_PROGRAM", str(ROOT / "build/bin/joulepod"))

import joulepod  # noqa: E402

CALLS = 100_000


def show(what, seconds, unit, target):
    scale = {"µs": 1e6, "ms": 1e3}[unit]
    median = statistics.median(seconds) * scale
    p99 = statistics.quantiles(seconds, n=100, method="inclusive")[-1] * scale
    print(f"{what:<44} median {median:5.1f} {unit}, p99 {p99:5.1f} {unit}   target: {target}")


def time_progress():
    seconds = []
    for step in range(1, CALLS + 1):
        start = time.perf_counter()
        joulepod.progress(steps=step, tokens=step * 4096)
        seconds.append(time.perf_counter() - start)
    return seconds


def time_measure(folder):
    library = folder / "libnvidia-ml.so.1"
    library.symlink_to(Path(os.environ["JOULEPOD_PROGRAM"]).parents[1] / "fake-nvml" / library.name)
    blocks, readings = [], []
    for _ in range(20):
        start = time.perf_counter()
        with joulepod.measure(nvml_library=library, state_dir=folder, site="germany") as block:
            entered = time.perf_counter()
            assert block.read().gpu_energy_j is not None
            readings.append(time.perf_counter() - entered)
        blocks.append(time.perf_counter() - start - readings[-1])
    return blocks, readings


def main():
    os.environ.pop("JOULEPOD_PROGRESS", None)
    show("progress() outside a job", time_progress(), "µs", "20 µs")
    # A job's folder is under /run, which is in memory too.
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
        os.environ["JOULEPOD_PROGRESS"] = file.name
        show("progress() in a job, writing at every call", time_progress(), "µs", "20 µs")
        assert file.read().startswith(b"steps=%d " % (2 * CALLS))
    with tempfile.TemporaryDirectory() as folder:
        blocks, readings = time_measure(Path(folder))
    show("measure() on 8 fake GPUs: start and end", blocks, "ms", "none")
    show("read() inside the block", readings, "ms", "none")


if __name__ == "__main__":
    main()
