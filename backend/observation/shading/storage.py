"""A painter's folder in version 2: the network's weights, and a JSON file for each look."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
import torch

from ...errors import PackError
from ...files import read_bytes, write_bytes
from ...world.shots.looks import Look, look_from_json
from ..style import LOOKS_FOLDER
from .network import LightNetwork

VERSION = 2
_SETTINGS_FILE, _WEIGHTS_FILE = "painter.json", "light.safetensors"
_WIDEST = 1024


def painter_version(folder: Path) -> int:
    if not (folder / _SETTINGS_FILE).is_file():
        raise PackError(f"the pack {folder.parent} has no painter; train one with: marionette train --only painter")
    try:
        version = int(json.loads(read_bytes(folder / _SETTINGS_FILE, "painter", PackError))["version"])
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise _damaged(folder) from error
    if version > VERSION:
        raise PackError(f"the painter in {folder} is newer than this release; update Marionette Fights")
    return version


def save_painter(network: LightNetwork, looks: Mapping[str, Look], folder: Path) -> None:
    weights = {name: tensor.detach().cpu().half().contiguous() for name, tensor in network.state_dict().items()}
    write_bytes(folder / _WEIGHTS_FILE, safetensors.torch.save(weights))
    for name, look in looks.items():
        write_bytes(folder / LOOKS_FOLDER / f"{name}.json", json.dumps(asdict(look)).encode() + b"\n")
    write_bytes(folder / _SETTINGS_FILE, json.dumps({"version": VERSION, "widths": network.widths}).encode() + b"\n")


def load_network(folder: Path, device: torch.device) -> LightNetwork:
    try:
        widths = json.loads(read_bytes(folder / _SETTINGS_FILE, "painter", PackError))["widths"]
        if not all(0 < each <= _WIDEST for each in widths):
            raise ValueError("a width is out of range")
        network = LightNetwork(widths)
        network.load_state_dict(safetensors.torch.load(read_bytes(folder / _WEIGHTS_FILE, "painter", PackError)))
    except (safetensors.SafetensorError, RuntimeError, ValueError, KeyError, TypeError) as error:
        raise _damaged(folder) from error
    return network.to(device).eval()


def load_look(file: Path) -> Look:
    try:
        return look_from_json(json.loads(read_bytes(file, "look", PackError)))
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise PackError(f"the look {file} is damaged ({error!r}); correct it, or copy the pack again") from error


def _damaged(folder: Path) -> PackError:
    return PackError(f"the painter in {folder} is damaged; copy or train the pack again")
