"""Makes the manual's screenshots from the window tests: `BLENDER=... .venv/bin/python docs/images/screenshots.py`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve().parent
TESTS = "test_the_tutorial or test_notes_are_dragged or test_six_of_eight"
SHOTS = {
    "1_blocked": "tutorial_1",
    "2_first_note": "tutorial_2",
    "3_second_note": "tutorial_3",
    "4_camera": "tutorial_4",
    "1_notes": "notes",
    "1_crowd": "crowd",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tests = HERE.parents[1] / "tests" / "blender" / "window"
        subprocess.run(
            [sys.executable, "-m", "pytest", "-q", tests, "-k", TESTS, f"--basetemp={folder}"],
            env=os.environ | {"MARIONETTE_TEST_LONG": "1"},
            check=True,
        )
        for shot, name in SHOTS.items():
            if not (path := next(Path(folder).glob(f"*/{shot}.png"), None)):
                sys.exit("the window tests did not run; set BLENDER to a Blender that can open a window")
            Image.open(path).convert("RGB").save(HERE / f"{name}.jpg", quality=80, optimize=True)


if __name__ == "__main__":
    main()
