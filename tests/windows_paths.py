"""Lists the longest paths in the Windows wheels of the backend's own requirements, for test_windows_paths.py.

After a change of torch's version, run: python tests/windows_paths.py > tests/windows_paths.json
"""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path, PurePosixPath

from marionette_fights.backend.torch_builds import TORCH

REQUIREMENTS = Path(__file__).parents[1] / "backend" / "requirements.txt"


def written(name):
    """pip compiles each module too."""
    path = PurePosixPath(name)
    return str(path.parent / "__pycache__" / f"{path.stem}.cpython-311.pyc") if path.suffix == ".py" else name


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for_windows = ["--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:", "--no-deps"]
        command = [sys.executable, "-m", "pip", "download", "-d", folder, *for_windows, TORCH, "-r", REQUIREMENTS]
        subprocess.run(command, check=True, stdout=sys.stderr)
        wheels = sorted(Path(folder).glob("*.whl"))
        longest = {wheel.name: max(map(written, zipfile.ZipFile(wheel).namelist()), key=len) for wheel in wheels}
    print(json.dumps(longest, indent=1))
