"""Eight fake H100s, which a test reads through NVML, as the agent does."""

import ctypes
import fcntl
import mmap
import re
import shutil
from pathlib import Path

LIBRARY = "libnvidia-ml.so.1"
COUNT = 8
BASELINE_W = 700
MAX_Q_W = 655


class BoardTail(ctypes.Structure):
    """The members of fake::Board from its name to its slices."""

    _fields_ = (
        ("name", ctypes.c_char * 64),
        ("minor", ctypes.c_int),
        ("architecture", ctypes.c_uint),
        ("overheated", ctypes.c_double),
        ("flags", ctypes.c_bool * 4),
        ("slices", ctypes.c_int * 7),
    )


class FakeGpus:
    def __init__(self, build: Path, folder: Path):
        folder.mkdir(parents=True)
        self.folder = folder
        shutil.copy(build / "fake-nvml" / LIBRARY, folder)
        self.nvml = ctypes.CDLL(str(folder / LIBRARY))
        self._call("nvmlInit_v2")
        self.boards = [
            self._read("nvmlDeviceGetHandleByIndex_v2", ctypes.c_void_p(), gpu)
            for gpu in range(COUNT)
        ]
        self.uuids = [self._uuid(board) for board in self.boards]

    def _call(self, function, *arguments):
        if code := getattr(self.nvml, function)(*arguments):
            raise RuntimeError(f"{function} returns {code}")

    def _read(self, function, value, *arguments):
        self._call(function, *arguments, ctypes.byref(value))
        return value

    def _uuid(self, device):
        text = ctypes.create_string_buffer(96)
        self._call("nvmlDeviceGetUUID", device, text, len(text))
        return text.value.decode()

    def install_in(self, folder: Path):
        """Puts the driver of these same GPUs in a folder."""
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.folder / LIBRARY, folder)
        # The agent's container shares the node's processes, and none of its files.
        (folder / "gpus.state").symlink_to(f"/proc/1/root{self.folder}/gpus.state")

    def limits(self):
        function = "nvmlDeviceGetPowerManagementLimit"
        return [self._read(function, ctypes.c_uint(), b).value // 1000 for b in self.boards]

    def joules(self, gpu):
        function = "nvmlDeviceGetTotalEnergyConsumption"
        return self._read(function, ctypes.c_ulonglong(), self.boards[gpu]).value / 1000

    def partition(self, gpu, sevenths):
        """Gives a board MIG slices of these sizes, and returns their UUIDs."""
        with (self.folder / "gpus.state").open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            state = mmap.mmap(file.fileno(), 0)
            offsets = [found.start() for found in re.finditer(b"NVIDIA H100", state)]
            board = BoardTail.from_buffer(state, offsets[gpu])
            if board.minor != gpu or any(board.slices):
                raise RuntimeError("BoardTail no longer matches fake::Board")
            board.slices[: len(sevenths)] = sevenths
            fcntl.flock(file, fcntl.LOCK_UN)
        function = "nvmlDeviceGetMigDeviceHandleByIndex"
        return [
            self._uuid(self._read(function, ctypes.c_void_p(), self.boards[gpu], index))
            for index in range(len(sevenths))
        ]
