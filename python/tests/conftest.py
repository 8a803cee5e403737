"""Tests run the real program, on a node of their own whose GPUs are the fake NVML library's."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("JOULEPOD_PROGRAM", ROOT / "build/bin/joulepod")).resolve()
LAUNCHERS_VARIABLES = ("CUDA_", "JOULEPOD_", "SLURM_", "OMPI_", "PMI_", "LOCAL_", "RANK", "WORLD_")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith((*LAUNCHERS_VARIABLES, "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("JOULEPOD_PROGRAM", str(PROGRAM))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def program():
    return PROGRAM


@pytest.fixture
def config(tmp_path):
    """The config of a node with eight fake H100s."""
    library = tmp_path / "libnvidia-ml.so.1"
    library.symlink_to(PROGRAM.parents[1] / "fake-nvml" / library.name)
    path = tmp_path / "config.toml"
    path.write_text(
        f'node = {{ name = "dgx001", state_dir = "state", nvml_library = "{library}" }}\n'
        'slurm.jobs_directory = "jobs"\n'
        'meter = { host = "catalogue", sysfs = "sys" }\n'
        'site.site = "germany"\n'
    )
    (tmp_path / "state").mkdir()
    return path


@pytest.fixture
def start_python():
    """Starts a script that has `joulepod` imported. Keywords go to its environment."""
    started = []

    def start(script, before=(), **variables):
        code = "import json, os, sys, time, joulepod\n" + textwrap.dedent(script)
        environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [*before, sys.executable, "-uc", code]
        started.append(subprocess.Popen(command, env=environment, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def run_python(start_python):
    """Runs such a script, which must succeed, and returns its stdout and stderr."""

    def run(script, before=(), **variables):
        process = start_python(script, before, **variables)
        output, errors = process.communicate(timeout=240)
        assert process.returncode == 0, errors
        return output, errors

    return run


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """Puts a shell script in the program's place, for faults that the real one does not have."""

    def replace(script):
        path = tmp_path / "stand-in"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("JOULEPOD_PROGRAM", str(path))

    return replace
