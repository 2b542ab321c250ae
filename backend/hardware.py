"""What can be said of this computer's devices and threads without torch, which takes seconds to import."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from threadpoolctl import ThreadpoolController

AUTO, CPU = "auto", "cpu"  # the two names of devices that work on every computer
_DRIVER_FILES = ("/dev/nvidiactl", "/dev/nvmap", "/dev/kfd", "/dev/dxg")  # of NVIDIA, Jetson, AMD and WSL


def is_surely_cpu(device: str) -> bool:
    """Tell whether this name of a device means the CPU. If not, only torch can say which device it means."""
    if device == AUTO:
        return not _may_have_card()
    return device == CPU


def _may_have_card() -> bool:
    if sys.platform == "darwin" or shutil.which("nvidia-smi"):
        return True
    return any(Path(file).exists() for file in _DRIVER_FILES)


@contextmanager
def one_numpy_thread() -> Iterator[int]:
    """Keep numpy's matrix products to one thread, and yield how many they had before.

    Handing small products to other threads costs more than it saves, and their spinning slows Blender down.
    """
    pools = _thread_pools().select(user_api="blas")
    before = max((pool["num_threads"] for pool in pools.info()), default=os.cpu_count() or 1)
    with pools.limit(limits=1):
        yield before


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
