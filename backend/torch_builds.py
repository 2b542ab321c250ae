"""Which build of torch suits this computer, for Install Backend and for run.py.

run.py imports this before anything is installed, with whatever Python started it. So it uses only the standard
library, and nothing else of the project's.
"""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import PurePath, PureWindowsPath

TORCH = "torch==2.13.0"
INDEX_VARIABLE = "MARIONETTE_TORCH_INDEX"  # for a studio's mirror; empty for pip's own index
SUPPORTED = (
    "Windows on x86-64, Linux on x86-64 or ARM64 with glibc 2.28 or later, and macOS 14 or later on Apple silicon"
)
LONGEST_IN_WHEELS = 167  # characters, of a licence in torch's wheel; tests/windows_paths.py measures it
LONGEST_ON_WINDOWS = 259

_INDEX = "https://download.pytorch.org/whl/"
_BYTES_WITH_CUDA, _BYTES_WITHOUT = 7e9, 1.6e9  # on disk, roughly
_DRIVER_SECONDS = 10.0  # after which nvidia-smi counts as hung
# By system and processor, the oldest macOS or glibc that torch and MuJoCo have wheels for.
_OLDEST: dict[tuple[str, str], tuple[int, ...]] = {
    ("Windows", "AMD64"): (),
    ("Linux", "x86_64"): (2, 28),
    ("Linux", "aarch64"): (2, 28),
    ("Darwin", "arm64"): (14,),
}
_OLDEST_CARD_ON_ARM = 8.0  # compute capability; the ARM builds leave the earlier ones out


@dataclass(frozen=True)
class Computer:
    system: str  # as `platform` names it
    machine: str
    version: str = ""  # of macOS or of glibc


@dataclass(frozen=True)
class Driver:
    """What NVIDIA's driver reports."""

    cuda: int  # the newest major version that it runs
    cards: tuple[float, ...] = ()  # their compute capabilities; none if it does not say


@dataclass(frozen=True)
class TorchBuild:
    name: str
    index: str  # empty for PyPI
    note: str = field(default="", compare=False)  # why an NVIDIA card will not be used

    @property
    def has_cuda(self) -> bool:
        return "CUDA" in self.name

    @property
    def size(self) -> float:
        return _BYTES_WITH_CUDA if self.has_cuda else _BYTES_WITHOUT


@dataclass(frozen=True)
class _CudaBuild:
    tag: str
    cuda: int  # the major version that the driver must run
    driver: int  # the first of NVIDIA's driver series that does
    oldest: float  # compute capability
    newest: float  # kernels for N.0 also run on the later cards of series N

    def runs_on(self, card: float, computer: Computer) -> bool:
        oldest = _OLDEST_CARD_ON_ARM if computer.machine == "aarch64" else self.oldest
        return oldest <= card < self.newest + 1


# From the support matrix in PyTorch's RELEASE.md, the newest first. Check it whenever TORCH changes.
_CUDA_BUILDS = (
    _CudaBuild("cu130", cuda=13, driver=580, oldest=7.5, newest=12.0),
    _CudaBuild("cu126", cuda=12, driver=528, oldest=5.0, newest=9.0),
)


def this_computer() -> Computer:
    system = platform.system()
    if system == "Linux":
        library, version = platform.libc_ver()
        return Computer(system, platform.machine(), version if library == "glibc" else "")
    return Computer(system, platform.machine(), platform.mac_ver()[0])


def platform_problem(computer: Computer) -> str:
    """Why torch cannot be installed on it; empty if it can."""
    oldest = _OLDEST.get((computer.system, computer.machine))
    if oldest is not None and tuple(map(int, re.findall(r"\d+", computer.version))) >= oldest:
        return ""
    system = {
        "Darwin": f"macOS {computer.version}".strip(),
        "Linux": f"Linux with glibc {computer.version}" if computer.version else "Linux without glibc",
    }.get(computer.system, computer.system)
    return (
        f"torch does not run on {system} ({computer.machine}). It runs on {SUPPORTED}; "
        "use `marionette serve` on one of those"
    )


def longest_path(environment: PurePath) -> int:
    """The characters of the longest path that installing into that environment writes on Windows."""
    return len(str(PureWindowsPath(environment, "Lib", "site-packages"))) + 1 + LONGEST_IN_WHEELS


def path_problem(computer: Computer, environment: PurePath) -> str:
    """Why the packages would not fit into that folder; empty if they would."""
    excess = longest_path(environment) - LONGEST_ON_WINDOWS
    if computer.system != "Windows" or excess <= 0 or _has_long_paths():
        return ""
    return (
        f"the path {environment} is {excess} characters too long for torch's files, as Windows is set up; "
        "have long paths turned on (LongPathsEnabled)"
    )


def _has_long_paths() -> bool:
    if sys.platform != "win32":
        return False
    import winreg

    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem") as key:
            return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    except OSError:
        return False


def nvidia_driver() -> Driver | None:
    """None if there is none, or if it does not answer."""
    cuda = re.search(r"CUDA (?:UMD )?Version *: *(\d+)", _nvidia_smi())
    if not cuda:
        return None
    listed = _nvidia_smi("--query-gpu=compute_cap", "--format=csv,noheader")
    return Driver(int(cuda[1]), tuple(map(float, re.findall(r"^\s*(\d+\.\d)\s*$", listed, re.MULTILINE))))


def choose_build(computer: Computer, driver: Driver | None) -> TorchBuild:
    """PyPI's torch has no CUDA on Windows, and on Linux always brings several gigabytes of it."""
    if computer.system == "Darwin":
        return TorchBuild("Apple silicon", "")
    cpu_index = "" if computer.system == "Windows" else _INDEX + "cpu"
    if driver is None:
        return TorchBuild("CPU", cpu_index)
    cards = sorted(driver.cards, reverse=True)

    def served(build: _CudaBuild) -> list[bool]:
        """Lists compare from the front, so the newest card counts most."""
        return [build.runs_on(card, computer) for card in cards]

    for_cards = [build for build in _CUDA_BUILDS if not cards or any(served(build))]
    for_driver = [build for build in for_cards if build.cuda <= driver.cuda]
    if for_driver:
        best = max(for_driver, key=served)
        return TorchBuild(f"CUDA {best.cuda}", _INDEX + best.tag)
    if for_cards:
        cause = f"its driver runs only CUDA {driver.cuda}; update the driver to {for_cards[-1].driver} or later"
    else:
        cause = f"torch has no build for its compute capability, {cards[0]}"
    return TorchBuild("CPU", cpu_index, f"the NVIDIA card will not be used, because {cause}")


def pip_arguments(build: TorchBuild) -> list[str]:
    """What follows `pip install`."""
    index = os.environ.get(INDEX_VARIABLE, build.index)
    # With its tag in the version, a CUDA build replaces another build that is already installed.
    tag = "+" + index.rpartition("/")[2] if build.has_cuda and index == build.index else ""
    return [TORCH + tag, f"--index-url={index}"] if index else [TORCH]


def _nvidia_smi(*options: str) -> str:
    tool = shutil.which("nvidia-smi")
    if not tool:
        return ""
    no_window = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    try:
        ran = subprocess.run(
            [tool, *options], capture_output=True, timeout=_DRIVER_SECONDS, check=False, creationflags=no_window
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return ran.stdout.decode(errors="replace")
