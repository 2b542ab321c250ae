"""What is promised bit for bit holds whichever kernels numpy picks for the processor."""

import os
import platform
import subprocess
import sys

import pytest

PROMISES = (
    "tests/backend/simulation/test_revisions.py::test_from_a_snapshot_a_partial_run_equals_a_full_one",
    "tests/backend/world/geometry/test_geometry.py::test_a_poses_result_does_not_depend_on_the_poses_beside_it",
)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="these are kernels for x86-64")
def test_partial_runs_are_exact_on_a_processor_that_openblas_does_not_know(root):
    """It then takes its oldest kernels, whose sums depend on where an array lies in memory."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *PROMISES]
    environment = {**os.environ, "OPENBLAS_CORETYPE": "Prescott"}
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
