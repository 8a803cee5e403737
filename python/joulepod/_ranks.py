"""This process's place among a job's ranks, and which rank on a node counts a GPU."""

from __future__ import annotations

import hashlib
import math
import os
import stat
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any


def torch_distributed() -> Any:
    """That module, if the caller has set up its ranks. This package never imports PyTorch."""
    module = sys.modules.get("torch.distributed")
    return module if module and module.is_available() and module.is_initialized() else None


def _first_number(*variables: str) -> int | None:
    values = (os.environ.get(variable, "") for variable in variables)
    return next((int(value) for value in values if value.isdecimal()), None)


def own_rank() -> int:
    # torchrun's come first, since all its workers inherit one number from srun or mpirun.
    if group := torch_distributed():
        return int(group.get_rank())
    names = ("RANK", "LOCAL_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
    return _first_number(*names) or 0


def meters_whole_job(gpu_count: int) -> bool:
    """Whether a meter over this many GPUs of this node is sure to cover all the ranks."""
    ranks = _first_number("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
    if group := torch_distributed():
        ranks = group.get_world_size()
    if ranks is None or ranks == 1:
        return True
    ranks_here = _first_number("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE")
    is_on_one_node = ranks_here == ranks or _first_number("SLURM_STEP_NUM_NODES") == 1
    return is_on_one_node and gpu_count >= ranks


class RankRegister:
    """Lets the lowest of the ranks that measure one block on the same GPUs count them.

    Each rank has a small file, with its process id and the time at which it left the block. No
    rank waits for another, so it is safe for only some of them to measure.
    """

    def __init__(self, block: Iterable[str], rank: int) -> None:
        self._folder = _private_folder()
        self._block = hashlib.sha256(repr(sorted(block)).encode()).hexdigest()[:32]
        self._rank = rank
        self._entered = time.time()
        self._lowest: int | None = None
        self._write(math.inf)
        self.lower_rank()

    def lower_rank(self) -> int | None:
        """The lowest rank below this one that has been in the block since this one entered."""
        for path in self._folder.glob(f"{self._block}.*"):
            # A file that is gone or unreadable, or whose writer died in the block, is no claim.
            with suppress(OSError, ValueError):
                rank = int(path.suffix[1:])
                process, left = path.read_text().split()
                if float(left) == math.inf:
                    os.kill(int(process), 0)
                lowest = self._rank if self._lowest is None else self._lowest
                if rank < lowest and float(left) >= self._entered:
                    self._lowest = rank
        return self._lowest

    def leave(self) -> None:
        with suppress(OSError):
            self._write(time.time())

    def _write(self, left: float) -> None:
        with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as file:
            file.write(f"{os.getpid()} {left}\n")
        os.replace(file.name, self._folder / f"{self._block}.{self._rank}")


def _private_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"joulepod-ranks-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
        raise PermissionError(f"{folder} is not this user's own folder")
    return folder
