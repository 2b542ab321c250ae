"""The choice of torch by the driver alone."""

from ..backend.errors import BackendError
from ..backend.torch_builds import Computer, Driver, TorchBuild, choose_build, platform_problem


def torch_build(system: str, machine: str, cuda: int | None) -> TorchBuild:
    """`cuda` is the major version that the NVIDIA driver supports."""
    computer = Computer(system, machine)
    if system == "Darwin" and machine != "arm64":
        raise BackendError(platform_problem(computer))
    return choose_build(computer, Driver(cuda) if cuda else None)
