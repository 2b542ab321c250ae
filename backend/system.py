"""What the backend needs from the operating system: libraries that pip cannot install, and its parent's death."""

import ctypes
import os
import shutil
import sys
import threading

from .errors import MarionetteError

_INSTALLERS = {"apt-get": "apt-get install -y", "dnf": "dnf install -y", "pacman": "pacman -S --needed"}

# Library: its packages for each installer above.
GRAPHICS_LIBRARIES = {
    "libEGL.so.1": ("libegl1 libegl-mesa0 libgl1-mesa-dri", "mesa-libEGL mesa-dri-drivers", "libglvnd mesa"),
    "libGL.so.1": ("libgl1", "mesa-libGL", "libglvnd"),
}
BLENDER_LIBRARIES = {
    "libGL.so.1": GRAPHICS_LIBRARIES["libGL.so.1"],
    "libX11.so.6": ("libx11-6", "libX11", "libx11"),
    "libXi.so.6": ("libxi6", "libXi", "libxi"),
    "libXfixes.so.3": ("libxfixes3", "libXfixes", "libxfixes"),
    "libXrender.so.1": ("libxrender1", "libXrender", "libxrender"),
    "libXxf86vm.so.1": ("libxxf86vm1", "libXxf86vm", "libxxf86vm"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libSM.so.6": ("libsm6", "libSM", "libsm"),
}
Libraries = dict[str, tuple[str, str, str]]


def require_libraries(libraries: Libraries) -> None:
    """Raises an error that names those of `libraries` that Linux cannot load, and the command that installs them."""
    missing = {name: packages for name, packages in libraries.items() if sys.platform == "linux" and not _loads(name)}
    if missing:
        raise MarionetteError(f"missing system libraries: {', '.join(missing)}; install with: {_command(missing)}")


def graphics_error(cause: Exception) -> MarionetteError:
    remedy = f"install it with: {_command(GRAPHICS_LIBRARIES)}" if sys.platform == "linux" else "update its driver"
    return MarionetteError(f"OpenGL 3.3 did not start ({cause}); {remedy}")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _command(libraries: Libraries) -> str:
    column = next((index for index, name in enumerate(_INSTALLERS) if shutil.which(name)), 0)
    return " ".join(["sudo", list(_INSTALLERS.values())[column], *(row[column] for row in libraries.values())])


def exit_with_parent() -> None:
    """Exit when standard input closes, which it does however the process that holds its other end dies."""
    # A read that is pending on standard input itself would block the loading of libraries on Windows.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        while os.read(pipe, 1024):
            pass
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
