"""A stand-in for NVIDIA's driver, which the computers that run these tests lack."""

import os

import pytest

NEEDS_SHELL = pytest.mark.skipif(os.name == "nt", reason="the stand-in for nvidia-smi is a shell script")


def install_driver(folder, monkeypatch, cuda, cards):
    """Puts an `nvidia-smi` first on the PATH. `cards` is its answer when asked for compute capabilities."""
    banner = f"| NVIDIA-SMI 570.133.07     Driver Version: 570.133.07     CUDA Version: {cuda}     |"
    tool = folder / "nvidia-smi"
    tool.write_text(
        f"#!/bin/sh\nif [ \"$1\" = --query-gpu=compute_cap ]; then echo '{cards}'; else echo '{banner}'; fi\n"
    )
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
