import json
import os
import random
from pathlib import Path

import pytest

from joulepod._progress_file import COUNT_LIMIT, Counts, parse_line


@pytest.fixture
def file(monkeypatch, tmp_path):
    path = tmp_path / "progress"
    path.touch()
    monkeypatch.setenv("JOULEPOD_PROGRESS", str(path))
    return path


def counts_in(file):
    pairs = dict(word.split("=") for word in file.read_text().split())
    return {key: int(pairs[key]) for key in ("steps", "tokens") if key in pairs}


def test_the_receipt_has_the_counts_of_two_programs_in_a_row(program, config, run_python):
    Path("loop.py").write_text(
        "import joulepod, sys\n"
        "with joulepod.measure(config=sys.argv[1]):\n"
        "    for step in range(1, 51): joulepod.progress(steps=step, tokens=step * 64)\n"
    )
    output, _ = run_python(
        f"""
        import subprocess
        for _ in range(2):
            subprocess.run([sys.executable, "loop.py", {str(config)!r}], check=True)
        """,
        before=[program, "run", "--observe", "--json", "--config", config, "--"],
    )
    (job,) = json.loads(output)["jobs"]
    work = job["progress"]
    assert (work["steps"], work["tokens"]) == (100, 6400)
    assert work["facility_energy_per_token_j"] == pytest.approx(
        job["facility_energy_kwh"] * 3.6e6 / 6400
    )


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([{"steps": 3}], {"steps": 3}),
        ([{"tokens": 1e9}], {"tokens": 10**9}),
        ([{"steps": 3}, {"tokens": 70}], {"steps": 3, "tokens": 70}),
        ([{"steps": 100}, {"steps": 1}, {"steps": 20}], {"steps": 120}),
        ([{"steps": 100}, {"steps": 90}, {"steps": 101}], {"steps": 101}),
    ],
)
def test_counts_are_totals_and_a_new_loop_adds_to_them(file, run_python, calls, expected):
    run_python(f"for call in {calls}: joulepod.progress(**call)")
    assert counts_in(file) == expected


def test_it_goes_on_from_a_shells_line(file, run_python):
    file.write_text("1200 341.7\n")
    run_python("joulepod.progress(steps=5)")
    assert counts_in(file) == {"steps": 1205}


def test_ranks_count_the_work_once_even_if_one_is_late(file, start_python, run_python):
    file.write_text("steps=1000\n")
    rank = "print(); input(); joulepod.progress(steps={}); print(); input()"
    first, behind = start_python(rank.format(30)), start_python(rank.format(20))
    for process in first, behind:
        process.stdout.readline()
    print(file=first.stdin, flush=True)
    first.stdout.readline()
    # This one starts after the first has written, and the next reports after the first has ended.
    run_python("joulepod.progress(steps=31)")
    first.communicate("\n")
    behind.communicate("\n\n")
    assert behind.returncode == 0
    assert counts_in(file) == {"steps": 1031}


def test_threads_lose_and_repeat_nothing(file, run_python):
    run_python("""
        import itertools, threading
        sys.setswitchinterval(1e-6)
        counter = itertools.count(1)
        def work():
            for _ in range(1000):
                joulepod.progress(steps=next(counter))
        threads = [threading.Thread(target=work) for _ in range(8)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
    """)
    assert counts_in(file) == {"steps": 8000}


def test_a_child_reports_though_another_thread_was_reporting_at_the_fork(file, run_python):
    run_python("""
        import signal, threading
        inside, done = threading.Event(), threading.Event()
        class Slow:
            def __int__(self):
                inside.set()
                done.wait()
                return 6
        joulepod.progress(steps=5)
        threading.Thread(target=lambda: joulepod.progress(steps=Slow())).start()
        inside.wait()
        if os.fork() == 0:
            signal.alarm(20)
            os.closerange(3, 100)
            with open("other", "w"):
                joulepod.progress(steps=9)
            os._exit(0)
        status = os.wait()[1]
        done.set()
        assert status == 0
    """)
    assert counts_in(file) == {"steps": 9}
    assert Path("other").read_text() == ""


def test_what_is_no_count_is_ignored_with_one_warning(file, run_python):
    _, errors = run_python("""
        for bad in "many", -1, float("nan"), float("inf"), 10**5000, [1], object():
            joulepod.progress(steps=bad, tokens=7)
        joulepod.progress()
    """)
    assert counts_in(file) == {"tokens": 7}
    assert errors.count("joulepod: progress() ignores") == 1


@pytest.mark.parametrize("path", ["no/such/folder", ".", "pipe"])
def test_a_file_that_cannot_be_written_neither_raises_nor_blocks(run_python, path):
    os.mkfifo("pipe")
    loop = "for step in range(5000): joulepod.progress(steps=step)"
    _, errors = run_python(loop, JOULEPOD_PROGRESS=path, PYTHONWARNINGS="error")
    assert errors.count(f"joulepod: cannot report progress to {path}: ") == 1


def test_outside_a_job_it_is_silent_and_needs_no_program(run_python, tmp_path):
    assert run_python("joulepod.progress(steps=1)", JOULEPOD_PROGRAM="/none") == ("", "")
    assert list(tmp_path.iterdir()) == []


def test_any_line_gives_counts_that_can_be_written():
    assert parse_line(b"tokens=4e3 other=1 steps=2\r\nsteps=9") == Counts(2, 4000)
    parts = [b"steps=", b"tokens=", b" ", b"=", b"-", b"9", b"e", b"nan", b"inf", b"\xff", b"\0"]
    chance = random.Random(1)
    for _ in range(5000):
        line = b"".join(chance.choices(parts, k=chance.randrange(9)))
        assert all(0 <= count < COUNT_LIMIT for count in parse_line(line)), line
