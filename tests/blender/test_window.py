import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.mark.skipif("BLENDER" not in os.environ, reason="set BLENDER to a Blender that can open an X11 window")
def test_the_animators_path_in_a_real_window(extension_zip, shared, tmp_path):
    script, terrain = Path(__file__).with_name("window_script.py"), shared("terrain/recast_undulating.obj")
    command = [os.environ["BLENDER"], "--enable-event-simulate", "-P", script, "--", extension_zip, terrain, tmp_path]
    (tmp_path / "profile").mkdir()
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "profile")}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400, check=False)
    assert run.returncode == 0 and "Traceback" not in run.stdout + run.stderr, run.stdout + run.stderr

    result = json.loads((tmp_path / "result.json").read_text())
    assert result["turns"] > 3 and result["kept"] and not result["torch"] and "died" in result["error"]
    assert (tmp_path / "fight.glb").read_bytes().startswith(b"glTF")

    painted, marked = (
        np.array(Image.open(tmp_path / name).convert("RGB"), int).T for name in ("4_painted.png", "5_penetrations.png")
    )
    grass = [((g > r + 10) & (g > b + 25)).sum() for r, g, b in (painted, marked)]
    magenta = [((r > 230) & (g < 120) & (b > 160)).sum() for r, g, b in (painted, marked)]
    assert grass[0] > grass[1] + 10_000 and magenta[1] > magenta[0] + 200
